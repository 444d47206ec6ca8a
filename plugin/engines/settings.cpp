#include "plugin/engines/settings.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <type_traits>
#include <variant>

#include "plugin/workload/workload_spec.hpp"
#include "predictors/model/model.hpp"
#include "support/text.hpp"
#include "support/value_place.hpp"

namespace kernelsight {
namespace {

struct Setting {
  std::string_view name;
  std::variant<bool*, int*, std::int64_t*, double*, std::string*> field;
  double least = 1;
  double most = kMostSequences;
};

std::vector<Setting> settings_of(EngineSettings& e) {
  constexpr double kMostBlocks = 1e8;
  constexpr double kMostPoolTokens = 1e12;
  return {
      {"tensor_parallel_size", &e.tensor_parallel_size, 1, kMostParallelSize},
      {"pipeline_parallel_size", &e.pipeline_parallel_size, 1, kMostParallelSize},
      {"data_parallel_size", &e.data_parallel_size, 1, kMostParallelSize},
      {"decode_context_parallel_size", &e.decode_context_parallel_size, 1, kMostParallelSize},
      {"enable_expert_parallel", &e.enable_expert_parallel},
      {"expert_skew", &e.expert_skew, 0, 10},
      {"enable_eplb", &e.experts.balanced},
      {"num_redundant_experts", &e.experts.redundant, 0, kMostParallelSize},
      {"low_precision_combine", &e.experts.low_precision_combine},
      {"moe_backend", &e.experts.backend},
      {"attention_backend", &e.attention_backend},
      {"max_num_batched_tokens", &e.max_num_batched_tokens, 1, kMostTokens},
      {"max_num_seqs", &e.max_num_seqs},
      {"max_model_len", &e.max_model_len, 1, kMostTokens},
      {"block_size", &e.block_size, 1, 4096},
      {"gpu_memory_utilization", &e.gpu_memory_utilization, 0.001, 1},
      {"kv_cache_memory_bytes", &e.kv_cache_memory_bytes, 1, kMostCacheBytes},
      {"num_gpu_blocks_override", &e.num_gpu_blocks_override, 1, kMostBlocks},
      {"max_kv_tokens", &e.max_kv_tokens, 1, kMostPoolTokens},
      {"enable_prefix_caching", &e.enable_prefix_caching},
      {"enable_chunked_prefill", &e.enable_chunked_prefill},
      {"long_prefill_token_threshold", &e.long_prefill_token_threshold, 0, kMostTokens},
      {"scheduler_reserve_full_isl", &e.scheduler_reserve_full_isl},
      {"async_scheduling", &e.async_scheduling},
      {"watermark", &e.vllm.watermark, 0, 0.99},
      {"prefill_schedule_interval", &e.vllm.prefill_interval},
      {"max_prefill_tokens", &e.sglang.max_prefill_tokens, 1, kMostTokens},
      {"enable_mixed_chunk", &e.sglang.mixed_chunks},
      {"recv_interval", &e.sglang.receive_interval},
      {"num_reserved_decode_tokens", &e.sglang.reserved_decode_tokens, 0, kMostTokens},
      {"dp_balance", &e.trtllm.balances_ranks},
      {"dp_balance_iters", &e.trtllm.balance_timeout_steps, 0},
      {"dp_balance_wait_iters", &e.trtllm.balance_wait_steps, 0},
      {"batch_wait_iters", &e.trtllm.batch_wait_steps, 0},
      {"batch_wait_token_ratio", &e.trtllm.batch_wait_token_ratio, 0, 1},
      {"api_server_count", &e.front_end.api_servers, 1, kMostParallelSize},
      {"stream_interval", &e.front_end.stream_interval},
      {"max_num_queued_reqs", &e.front_end.max_queued_requests, 1, kMostTokens},
      {"max_num_queued_tokens", &e.front_end.max_queued_tokens, 1, kMostPoolTokens},
      {"enforce_eager", &e.enforce_eager},
      {"max_cudagraph_capture_size", &e.max_cudagraph_capture_size},
      {"fuse_allreduce_rms", &e.fuse_allreduce_rms},
      {"disable_custom_all_reduce", &e.custom_all_reduce},
      {"language_model_only", &e.language_model_only},
      {"skip_mm_profiling", &e.skip_mm_profiling},
      {"mamba_full_memory_ratio", &e.state_pool.memory_ratio, 0.001, 1000},
      {"peer_to_peer", &e.peer_to_peer},
      {"disable_hybrid_kv_cache_manager", &e.hybrid_kv_cache},
  };
}

const Setting& setting_of(const Argument& argument, const std::vector<Setting>& settings) {
  const std::string_view name = argument.setting.substr(argument.setting.starts_with('!') ? 1 : 0);
  return *std::find_if(settings.begin(), settings.end(), [&](const Setting& s) { return s.name == name; });
}

/// A setting that is named for what it turns off has a field that says the opposite.
bool is_negated(const Argument& argument, const Setting& setting) {
  return argument.setting.starts_with('!') != setting.name.starts_with("disable_");
}

/// vLLM's short form of a count: "32k" is 32,000 and "32K" is 32,768. Nothing for any other text.
std::optional<double> suffixed_count(const std::string& text) {
  const std::size_t suffix = text.empty() ? std::string_view::npos : std::string_view("kKmMgG").find(text.back());
  const std::optional<double> number =
      suffix != std::string_view::npos ? parse_number(text.substr(0, text.size() - 1)) : std::nullopt;
  const std::size_t power = suffix / 2 + 1;
  return number ? std::optional(std::floor(*number * std::pow(suffix % 2 == 0 ? 1000 : 1024, power))) : std::nullopt;
}

std::int64_t read_count(const Value& value, double least, double most) {
  const std::optional<double> count = suffixed_count(value.text());
  return count && *count >= least && *count <= most
             ? static_cast<std::int64_t>(*count)
             : value.integer(static_cast<std::int64_t>(least), static_cast<std::int64_t>(most));
}

/// The unit is in the key's name, so a bare number is taken.
Bytes read_kv_bytes(const Value& value) {
  const bool count = value.kind() == Value::Kind::kNumber || parse_number(value.text()) || suffixed_count(value.text());
  const Bytes bytes = count ? static_cast<double>(read_count(value, 1, kMostCacheBytes))
                            : std::floor(value.positive_quantity(Dimension::kSize));
  if (bytes < 1 || bytes > kMostCacheBytes) {
    value.fail("expected a size from 1 B to " + format_quantity(kMostCacheBytes, Dimension::kSize));
  }
  return bytes;
}

std::string plain_word(std::string_view text) {
  std::string word = lower(trim(text));
  std::replace(word.begin(), word.end(), '-', '_');
  return word;
}

void apply_setting(const Setting& setting, const Value& value, bool negated) {
  if (setting.name == "max_model_len" && (value.text() == "-1" || value.text() == "auto")) {
    return;
  }
  std::visit(
      [&]<typename Field>(Field* field) {
        if constexpr (std::is_same_v<Field, bool>) {
          *field = value.boolean() != negated;
        } else if constexpr (std::is_same_v<Field, std::string>) {
          *field = plain_word(value.text()) == "auto" ? "" : plain_word(value.text());
        } else if constexpr (std::is_same_v<Field, double>) {
          *field = setting.name.ends_with("_bytes") ? read_kv_bytes(value) : value.number(setting.least, setting.most);
        } else {
          *field = static_cast<Field>(read_count(value, setting.least, setting.most));
        }
      },
      setting.field);
}

Value setting_value(const Setting& setting, bool negated) {
  return std::visit(
      [&]<typename Field>(Field* field) -> Value {
        if constexpr (std::is_same_v<Field, bool>) {
          return *field != negated;
        } else if constexpr (std::is_same_v<Field, std::string>) {
          return field->empty() ? Value() : Value(*field);
        } else {
          return static_cast<double>(*field) < setting.least ? Value() : Value(*field);
        }
      },
      setting.field);
}

}  // namespace

void apply_settings(const EngineProfile& profile, const Value& arguments, EngineSettings& engine) {
  const std::vector<Setting> settings = settings_of(engine);
  for (const Argument& argument : profile.arguments) {
    if (const Value* value = argument.setting.empty() ? nullptr : arguments.find(argument.name)) {
      const Setting& setting = setting_of(argument, settings);
      apply_setting(setting, *value, is_negated(argument, setting));
    }
  }
}

Value argument_value(const Argument& argument, EngineSettings engine) {
  const std::vector<Setting> settings = settings_of(engine);
  const Setting& setting = setting_of(argument, settings);
  return setting_value(setting, is_negated(argument, setting));
}

Value settings_value(EngineSettings engine) {
  Value values = Value::map();
  for (const Setting& setting : settings_of(engine)) {
    values.set(setting.name, setting_value(setting, is_negated({}, setting)));
  }
  return values;
}

bool switch_or(const Value& arguments, std::string_view name, bool fallback) {
  return arguments.find(name) != nullptr ? arguments.at(name).boolean() : fallback;
}

int count_or(const Value& arguments, std::string_view name, int fallback, int least, int most) {
  return arguments.find(name) != nullptr ? static_cast<int>(read_count(arguments.at(name), least, most)) : fallback;
}

double real_or(const Value& arguments, std::string_view name, double fallback, double least, double most) {
  return arguments.find(name) != nullptr ? arguments.at(name).number(least, most) : fallback;
}

std::string word_or(const Value& arguments, std::string_view name, std::string_view fallback) {
  return plain_word(arguments.find(name) != nullptr ? arguments.at(name).text() : fallback);
}

Value translated(const Value& value, const NamePairs& words) {
  for (const auto& [from, to] : words) {
    if (fits_any(from, plain_word(value.text()))) {
      return placed_at(value, to);
    }
  }
  return value;
}

Value largest_size(const Value& sizes) {
  std::int64_t largest = 1;
  for (const Value& item : sizes.is_list() ? sizes.items() : std::vector{sizes}) {
    std::string text = item.text();
    std::replace_if(text.begin(), text.end(), [](char c) { return c == '[' || c == ']' || c == ','; }, ' ');
    for (const std::string& size : split(text, ' ')) {
      largest = size.empty() ? largest : std::max(largest, placed_at(item, size).integer(1, kMostSequences));
    }
  }
  return placed_at(sizes, largest);
}

void rename_group(Value& arguments, std::string_view from, std::string_view to) {
  const Value before = arguments;
  for (const auto& [key, value] : before.entries()) {
    if (key.starts_with(std::string(from) + ".")) {
      arguments.erase(key);
      arguments.set(std::string(to) + key.substr(from.size()), value);
    }
  }
}

void settle_expert_ranks(Value& arguments, std::string_view gpus, std::string_view ranks) {
  const int given = count_or(arguments, ranks, 1, -1, kMostParallelSize);
  if (!switch_or(arguments, "enable_expert_parallel", given > 1)) {
    arguments.erase(ranks);
  } else if (given < 2) {
    arguments.set(ranks, count_or(arguments, gpus, 1, 1, kMostParallelSize));
  }
  arguments.erase("enable_expert_parallel");
}

void set_expert_ranks(const Value& arguments, std::string_view ranks, bool all, EngineSettings& engine) {
  const int gpus = engine.tensor_parallel_size * engine.data_parallel_size;
  const int dealt = all ? gpus : std::max(1, count_or(arguments, ranks, 1, -1, kMostParallelSize));
  if (gpus % dealt != 0) {
    arguments.at(ranks).fail("must divide the " + std::to_string(gpus) + " GPUs of a pipeline stage");
  }
  engine.enable_expert_parallel = dealt > 1;
  engine.experts.parallel_size = dealt == gpus || dealt == 1 ? 0 : dealt;
}

void note_other_backends(std::string_view attention, std::string_view experts, EngineDraft& draft) {
  const EngineSettings& engine = draft.engine;
  if (!engine.attention_backend.empty() && !fits_any(attention, engine.attention_backend)) {
    draft.not_modelled.push_back("the attention backend " + in_quotes(engine.attention_backend));
  }
  if (!engine.experts.backend.empty() && !fits_any(experts, engine.experts.backend)) {
    draft.not_modelled.push_back("the expert backend " + in_quotes(engine.experts.backend));
  }
}

Value parse_inner_document(const Value& text) {
  Value document;
  try {
    document = parse_yaml(text.text(), "");
  } catch (const InputError& error) {
    text.fail(error.what());
  }
  return placed_at(text, std::move(document));
}

bool has_sparse_attention(const Model& model) {
  return std::any_of(model.layer_kinds.begin(), model.layer_kinds.end(),
                     [](const Layer& layer) { return std::holds_alternative<SparseLatentAttention>(layer.mixer); });
}

}  // namespace kernelsight
