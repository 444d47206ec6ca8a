// Settings in terms that fit every engine, which are also the columns of published tables of runs.
#include <algorithm>
#include <optional>

#include "plugin/engines/argument_reader.hpp"
#include "plugin/engines/engine.hpp"
#include "plugin/engines/settings.hpp"
#include "support/text.hpp"
#include "support/value_place.hpp"

namespace kernelsight {
namespace {

/// A term, and its neutral name as an argument if that differs.
constexpr std::pair<std::string_view, std::string_view> kPlainTerms[] = {
    {"pp", "pipeline_parallel_size"},
    {"weight_dtype", "quantization"},
    {"kv_dtype", "kv_cache_dtype"},
    {"state_dtype", ""},
    {"max_num_batched_tokens", ""},
    {"max_num_seqs", ""},
    {"max_model_len", ""},
    {"max_prefill_tokens", ""},
    {"max_kv_tokens", ""},
    {"prefix_caching", "enable_prefix_caching"},
    {"chunked_prefill", "enable_chunked_prefill"},
    {"overlap_scheduler", "async_scheduling"},
    {"all_to_all", ""},
    {"comm_overlap", ""},
    {"moe_backend", ""},
    {"attention_backend", ""},
    {"eplb", "enable_eplb"},
    {"redundant_experts", "num_redundant_experts"},
    {"low_precision_combine", ""},
    {"fused_all_reduce", "fuse_allreduce_rms"},
    {"stream_interval", ""},
    {"api_servers", "api_server_count"},
    {"dp_balance_iters", ""},
    {"dp_balance_wait_iters", ""},
    {"batch_wait_iters", ""},
    {"batch_wait_token_ratio", ""},
};

Value given_terms(const Value& terms, std::string_view prefix) {
  Value given = Value::map();
  for (const bool prefixed : {false, true}) {
    for (const auto& [name, value] : terms.entries()) {
      const bool is_empty = value.is_null() || (value.kind() == Value::Kind::kText && trim(value.text()).empty());
      if (!is_empty && (!prefixed || name.starts_with(prefix))) {
        given.set(name.substr(prefixed ? prefix.size() : 0), value);
      }
    }
  }
  return given;
}

/// Published runs of TensorRT-LLM under Dynamo carry Dynamo's number, which is below any of the engine's own.
void take_version(const Value& version, ArgumentReader& reader) {
  const std::optional<Release> release = parse_release(version.text());
  if (reader.profile().kind != EngineKind::kTrtllm || !release || (*release)[0] > 0) {
    reader.put("version", version);
  }
}

void take_graphs_and_drafts(const Value& given, ArgumentReader& reader) {
  const int drafts = count_or(given, "draft_tokens", 0, 0, kMostDraftTokens);
  if (drafts > 0) {
    reader.put("speculative.method", "mtp");
    reader.put("speculative.draft_tokens", drafts);
  }
  if (const int largest = count_or(given, "cuda_graph_max_batch", -1, 0, kMostSequences); largest == 0) {
    reader.take("enforce_eager", true);
  } else if (largest > 0) {
    reader.take("max_cudagraph_capture_size", largest * (1 + drafts));
  }
}

}  // namespace

Value engine_arguments(EngineKind kind, const Value& terms, std::string_view prefix) {
  const EngineProfile& profile = engine_profile(kind);
  const Value given = given_terms(terms, prefix);
  ArgumentReader reader(profile, terms);
  reader.start_layer(true);
  if (const Value* version = given.find("engine_version")) {
    take_version(*version, reader);
  }
  const auto size = [&](std::string_view term) { return count_or(given, term, 1, 1, kMostParallelSize); };
  if (given.find("tp") != nullptr || given.find("attention_dp") != nullptr || given.find("moe_ep") != nullptr) {
    profile.write_layout(size("tp"), size("attention_dp"), size("moe_ep"), reader);
  }
  for (const auto& [term, neutral] : kPlainTerms) {
    if (const Value* value = given.find(term)) {
      reader.take(neutral.empty() ? term : neutral, *value);
    }
  }
  for (const Argument& argument : profile.arguments) {
    for (const std::string_view term : {"gpu_memory_utilization", "kv_free_fraction"}) {
      if (argument.setting == "gpu_memory_utilization" && given.find(term) != nullptr) {
        reader.put(argument.name, given.at(term));
      }
    }
  }
  if (given.find("dp_balance_iters") != nullptr) {
    reader.take("dp_balance", true);
  }
  if (const Value* interval = given.find("recv_interval"); interval != nullptr && size("attention_dp") == 1) {
    reader.take("recv_interval", *interval);
  }
  take_graphs_and_drafts(given, reader);
  return reader.finish();
}

}  // namespace kernelsight
