// TensorRT-LLM's PyTorch backend. Arguments have the names of its file of options, and few of them have a flag.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <utility>

#include "plugin/engines/argument_reader.hpp"
#include "plugin/engines/settings.hpp"
#include "plugin/engines/speculation.hpp"
#include "predictors/model/model.hpp"
#include "support/text.hpp"
#include "support/value_place.hpp"

namespace kernelsight {
namespace {

using enum Argument::Trait;

constexpr std::string_view kFraction = "kv_cache_config.free_gpu_memory_fraction";
constexpr std::string_view kTokensPerBlock = "kv_cache_config.tokens_per_block";
constexpr std::string_view kWindows = "kv_cache_config.max_attention_window";
constexpr std::string_view kHostCache = "kv_cache_config.host_cache_size";
constexpr std::string_view kLargestGraph = "cuda_graph_config.max_batch_size";
constexpr std::string_view kPadding = "cuda_graph_config.enable_padding";
constexpr std::string_view kPiecewise = "torch_compile_config.enable_piecewise_cuda_graph";
constexpr std::string_view kCapacityPolicy = "scheduler_config.capacity_scheduler_policy";
constexpr std::string_view kSlots = "moe_config.load_balancer.num_slots";
constexpr std::string_view kLayerUpdates = "moe_config.load_balancer.layer_updates_per_iter";
constexpr std::string_view kExpertRanks = "moe_expert_parallel_size";
constexpr std::string_view kTransceiver = "cache_transceiver_config.backend";

constexpr Argument kTrtllmArguments[] = {
    {"tensor_parallel_size", kWritten | kStated, "", "tp", "tp_size"},
    {"pipeline_parallel_size", kWritten, "pipeline_parallel_size", "pp", "pp_size"},
    {"enable_attention_dp", kSwitch | kWritten | kInFile},
    {kExpertRanks, 0, "", "expert_parallel_size ep", "ep_size"},
    {"enable_expert_parallel", kSwitch | kStandIn, "", "", kExpertRanks},
    {"moe_tensor_parallel_size", kStandIn, "", "", kExpertRanks},
    {"max_num_tokens", kWritten | kStated, "max_num_batched_tokens"},
    {"max_batch_size", kWritten | kStated, "max_num_seqs"},
    {"max_seq_len", 0, "max_model_len"},
    {"allow_long_max_model_len", kSwitch | kVariable, "", "", "TLLM_ALLOW_LONG_MAX_MODEL_LEN"},
    {kFraction, kWritten | kOwnMeaning, "gpu_memory_utilization",
     "free_gpu_memory_fraction kv_cache_free_gpu_memory_fraction"},
    {kTokensPerBlock, kWritten, "block_size", "tokens_per_block kv_block_size"},
    {"kv_cache_config.enable_block_reuse", kSwitch | kWritten, "enable_prefix_caching", "enable_block_reuse"},
    {"kv_cache_config.max_tokens", 0, "max_kv_tokens"},
    {kWindows, kList},
    {kHostCache},
    {"kv_cache_dtype", 0, "", "", "kv_cache_config.dtype"},
    {"state_dtype", 0, "", "", "kv_cache_config.mamba_ssm_cache_dtype"},
    {"dtype", kInFile},
    {"quantization", kAssumed},
    {"enable_chunked_prefill", kSwitch | kWritten | kInFile, "enable_chunked_prefill"},
    {kCapacityPolicy, 0, "", "capacity_scheduler_policy"},
    {"disable_overlap_scheduler", kSwitch | kWritten | kInFile, "!async_scheduling"},
    {"attention_dp_config.enable_balance", kSwitch, "dp_balance"},
    {"attention_dp_config.timeout_iters", 0, "dp_balance_iters"},
    {"attention_dp_config.batching_wait_iters", 0, "dp_balance_wait_iters"},
    {"batch_wait_timeout_iters", kInFile, "batch_wait_iters"},
    {"batch_wait_max_tokens_ratio", kInFile, "batch_wait_token_ratio"},
    {"stream_interval", kInFile, "stream_interval"},
    {"num_postprocess_workers", 0, "", "api_server_count"},
    {"enforce_eager", kSwitch | kWritten, "enforce_eager", "!use_cuda_graph"},
    {kLargestGraph, kWritten, "", "cuda_graph_max_batch_size"},
    {"max_cudagraph_capture_size", kStandIn, "", "", kLargestGraph},
    {kPadding, kSwitch, "", "cuda_graph_padding_enabled"},
    {kPiecewise, kSwitch},
    {"allreduce_strategy", kInFile},
    {"fuse_allreduce_rms", kSwitch | kAssumed, "fuse_allreduce_rms"},
    {"disable_custom_all_reduce", kSwitch | kAssumed, "disable_custom_all_reduce"},
    {"attn_backend", kInFile, "attention_backend"},
    {"moe_config.backend", 0, "moe_backend"},
    {"moe_config.use_low_precision_moe_combine", kSwitch, "low_precision_combine"},
    {"all_to_all", kVariable, "", "TRTLLM_FORCE_ALLTOALL_METHOD", "TRTLLM_FORCE_COMM_METHOD"},
    {kSlots},
    {"num_redundant_experts", kStandIn, "", "", kSlots},
    {kLayerUpdates},
    {"enable_eplb", kSwitch | kStandIn, "", "", kLayerUpdates},
    {"speculative.method", 0, "", "speculative.decoding_type", "speculative_config.decoding_type"},
    {"speculative.model", 0, "", "speculative.speculative_model speculative.speculative_model_dir",
     "speculative_config.speculative_model"},
    {"speculative.draft_tokens", 0, "",
     "speculative.max_draft_len speculative.num_nextn_predict_layers speculative.num_speculative_tokens "
     "num_speculative_tokens",
     "speculative_config.max_draft_len"},
    {kTransceiver},
    {"disaggregation_mode", 0, "", "", "server_role"},
};

void take_load_balancer_file(const Value& path, ArgumentReader& reader) {
  if (std::error_code ignored; std::filesystem::is_regular_file(path.path(), ignored)) {
    const Value balancer = load_document(path.path());
    for (const auto& [key, value] : balancer.entries()) {
      reader.take("moe_config.load_balancer." + key, value);
    }
  } else {
    reader.note(fmt::format("the file {} (not found)", in_quotes(path.text())));
  }
}

bool rewrite_trtllm(std::string_view key, const Value& value, ArgumentReader& reader) {
  const bool is_text = value.kind() == Value::Kind::kText;
  if (key == "cuda_graph_config" && (value.is_null() || (is_text && fits_any("null none", lower(value.text()))))) {
    reader.put("enforce_eager", true);
  } else if (value.is_null()) {
    return false;
  } else if (fits_any("cuda_graph_config.batch_sizes cuda_graph_batch_sizes", key)) {
    reader.put(kLargestGraph, largest_size(value));
  } else if (key == "moe_config.load_balancer" && is_text && !value.text().starts_with('{')) {
    take_load_balancer_file(value, reader);
  } else if (key == "moe_config.load_balancer.initial_global_assignments") {
    reader.put("enable_eplb", true);
  } else if (key == "TRTLLM_CAN_USE_DEEP_EP") {
    if (value.boolean()) {
      reader.put("all_to_all", placed_at(value, "deepep"));
    }
  } else if (key == "data_parallel_size" && value.text() != "1") {
    value.fail(
        "TensorRT-LLM has no such size: give tensor_parallel_size with enable_attention_dp, which makes each of its "
        "GPUs a rank, or give replicas");
  } else {
    return false;
  }
  return true;
}

void settle_trtllm(Value& arguments, const Model& model) {
  if (const int slices = count_or(arguments, "moe_tensor_parallel_size", 0, -1, kMostParallelSize); slices > 0) {
    arguments.set(kExpertRanks,
                  std::max(1, count_or(arguments, "tensor_parallel_size", 1, 1, kMostParallelSize) / slices));
  }
  settle_expert_ranks(arguments, "tensor_parallel_size", kExpertRanks);
  if (const int tokens = count_or(arguments, "max_cudagraph_capture_size", 0, 1, kMostSequences); tokens > 0) {
    arguments.set(kLargestGraph, std::max(1, tokens / (1 + draft_tokens(arguments))));
  }
  if (const int redundant = count_or(arguments, "num_redundant_experts", -1, 0, kMostParallelSize); redundant >= 0) {
    arguments.set(kSlots, model.experts.count + redundant);
  }
  if (switch_or(arguments, "enable_eplb")) {
    arguments.set(kLayerUpdates, 1).set(kSlots, count_or(arguments, kSlots, model.experts.count, 0, kMostSequences));
  } else if (arguments.find("enable_eplb") != nullptr) {
    arguments.erase(kLayerUpdates);
  }
  for (const std::string_view key :
       {"moe_tensor_parallel_size", "max_cudagraph_capture_size", "num_redundant_experts", "enable_eplb"}) {
    arguments.erase(key);
  }
}

void configure_trtllm_experts(const Value& arguments, const Model& model, EngineSettings& engine) {
  using enum Exchange;
  engine.tensor_parallel_size = count_or(arguments, "tensor_parallel_size", 1, 1, kMostParallelSize);
  if (switch_or(arguments, "enable_attention_dp")) {
    engine.data_parallel_size = std::exchange(engine.tensor_parallel_size, 1);
  }
  if (!model.is_moe()) {
    return;
  }
  set_expert_ranks(arguments, kExpertRanks, false, engine);
  const Exchange exchange = choice_or(arguments, "all_to_all", kFastest,
                                      {{"gather", kGatherScatter},
                                       {"allgather", kGatherScatter},
                                       {"NotEnabled", kGatherScatter},
                                       {"deepep", kDeepEpAuto},
                                       {"deepep_normal", kDeepEpNormal},
                                       {"deepep_low_latency", kDeepEpLowLatency},
                                       {"DeepEPLowLatency", kDeepEpLowLatency},
                                       {"nvlink_one_sided", kNvlinkOneSided},
                                       {"NVLinkOneSided", kNvlinkOneSided},
                                       {"nvlink_two_sided", kNvlinkTwoSided},
                                       {"NVLinkTwoSided", kNvlinkTwoSided},
                                       {"mnnvl", kNvlinkTwoSided}});
  ExpertSettings& experts = engine.experts;
  const bool exchanges = engine.data_parallel_size > 1 && engine.enable_expert_parallel && experts.parallel_size == 0;
  experts.exchange = exchanges ? exchange : kGatherScatter;
  const int count = model.experts.count;
  experts.redundant = count_or(arguments, kSlots, count, count, count + kMostParallelSize) - count;
  experts.balanced = count_or(arguments, kLayerUpdates, 0, 0, kMostSequences) > 0;
}

void configure_trtllm_kernels(const Value& arguments, EngineDraft& draft) {
  constexpr int kUsualLargestGraph = 128;
  EngineSettings& engine = draft.engine;
  const int graph = count_or(arguments, kLargestGraph, 0, 0, kMostSequences);
  engine.max_cudagraph_capture_size = (graph > 0 ? graph : kUsualLargestGraph) * (1 + engine.speculation.draft_tokens);
  engine.graphs = {.piecewise = switch_or(arguments, kPiecewise), .sizes = GraphSizes::kTrtllm};
  if (!switch_or(arguments, kPadding, true) && !engine.enforce_eager) {
    draft.not_modelled.push_back(fmt::format("{} false (batches are padded)", kPadding));
  }
  note_other_backends("trtllm", "cutlass trtllm wideep deepgemm triton", draft);
  const std::string strategy = word_or(arguments, "allreduce_strategy", "auto");
  if (strategy == "nccl") {
    engine.custom_all_reduce = engine.fuse_allreduce_rms = false;
  } else if (!fits_any("auto mnnvl", strategy)) {
    draft.not_modelled.emplace_back("allreduce_strategy");
  }
}

void configure_trtllm(const Value& arguments, const EngineSetup& setup, EngineDraft& draft) {
  EngineSettings& engine = draft.engine;
  configure_trtllm_experts(arguments, setup.model, engine);
  configure_trtllm_kernels(arguments, draft);
  unless_given(arguments, "max_num_tokens", engine.max_num_batched_tokens, 8192);
  unless_given(arguments, "max_batch_size", engine.max_num_seqs, 2048);
  engine.max_num_seqs = std::min(engine.max_num_seqs, engine.max_num_batched_tokens);
  unless_given(arguments, kTokensPerBlock, engine.block_size, has_sparse_attention(setup.model) ? 64 : 32);
  unless_given(arguments, "enable_chunked_prefill", engine.enable_chunked_prefill, false);
  unless_given(arguments, "disable_overlap_scheduler", engine.async_scheduling, setup.role != "prefill");
  engine.enable_prefix_caching = engine.enable_prefix_caching && !has_state(setup.model);
  engine.pipeline_rule = PipelineRule::kOverlapped;
  engine.recomputes_failed_loads = false;
  engine.memory_rule = MemoryRule::kShareOfFree;
  engine.hybrid_kv_cache = arguments.find(kWindows) != nullptr || has_state(setup.model);
  engine.trtllm.reserves_output =
      choice_or(arguments, kCapacityPolicy, true, {{"GUARANTEED_NO_EVICT", true}, {"MAX_UTILIZATION", false}});
  engine.front_end.api_servers = std::max(1, count_or(arguments, "num_postprocess_workers", 0, 0, kMostParallelSize));
  if (engine.trtllm.balances_ranks && engine.data_parallel_size > 1 && !setup.model.is_moe()) {
    draft.not_modelled.emplace_back("attention_dp_config, for a model without experts");
  }
  draft.host_cache = real_or(arguments, kHostCache, 0, 0, kMostCacheBytes) * engine.gpus();
  draft.has_connector = arguments.find(kTransceiver) != nullptr;
}

void write_trtllm_defaults(const EngineSettings& engine, Value& arguments) {
  arguments.set("tensor_parallel_size", engine.tensor_parallel_size * engine.data_parallel_size)
      .set("enable_attention_dp", engine.data_parallel_size > 1)
      .set(kLargestGraph, engine.max_cudagraph_capture_size / (1 + engine.speculation.draft_tokens));
}

void word_trtllm_flags(const EngineSettings& engine, std::string_view role, Value& arguments) {
  const auto reword = [&](std::string_view name, const NamePairs& words) {
    if (const Value* value = arguments.find(name)) {
      arguments.set(name, translated(*value, words));
    }
  };
  rename_group(arguments, "hf_overrides", "model_kwargs");
  reword("speculative.method", {{"mtp *_mtp nextn", "MTP"},
                                {"eagle*", "Eagle"},
                                {"ngram* suffix", "NGram"},
                                {"draft_model standalone", "DraftTarget"}});
  reword("all_to_all", {{"gather notenabled", "ALLGATHER"},
                        {"deepep", "DEEPEP"},
                        {"deepep*latency", "DEEPEPLOWLATENCY"},
                        {"nvlink*one*", "NVLINK_ONE_SIDED"},
                        {"nvlink*two* mnnvl", "NVLINK_TWO_SIDED"}});
  for (const std::string_view name : {std::string_view("moe_config.backend"), kCapacityPolicy}) {
    std::string word = word_or(arguments, name);
    std::transform(word.begin(), word.end(), word.begin(), [](unsigned char c) { return std::toupper(c); });
    reword(name, {{"*", word}});
  }
  if (draft_method(arguments) == DraftMethod::kMtp) {
    arguments.erase("speculative.draft_tokens");
    arguments.set("speculative_config.num_nextn_predict_layers", engine.speculation.draft_tokens);
  }
  arguments.erase("enforce_eager");
  if (engine.enforce_eager) {
    arguments.erase(kLargestGraph);
    arguments.erase(kPadding);
    arguments.set("cuda_graph_config", Value());
  } else {
    arguments.set(kPadding, true);
  }
  if (role != "both") {
    arguments.set("disaggregation_mode", role == "prefill" ? "CONTEXT" : "GENERATION")
        .set("disable_overlap_scheduler", !engine.async_scheduling);
    if (arguments.find(kTransceiver) == nullptr) {
      arguments.set(kTransceiver, "DEFAULT");
    }
  }
}

void write_trtllm_layout(int attention_tp, int attention_dp, int expert_ranks, ArgumentReader& reader) {
  if (attention_tp > 1 && attention_dp > 1) {
    throw InputError("TensorRT-LLM's attention is tensor-parallel or data-parallel, not both");
  }
  reader.put("tensor_parallel_size", attention_tp * attention_dp);
  reader.put("enable_attention_dp", attention_dp > 1);
  reader.put(kExpertRanks, expert_ranks);
}

}  // namespace

EngineProfile trtllm_profile() {
  return {.kind = EngineKind::kTrtllm,
          .usual_version = "1.2.0",
          .oldest_version = "1.0",
          .newest_version = "1.3.0",
          .program = "trtllm-serve",
          .programs = {"trtllm-serve serve", "trtllm-serve", "dynamo.trtllm"},
          .images = "*tensorrt-llm/release",
          .word_separator = '_',
          .file_flags = "extra_llm_api_options config extra_engine_args",
          .file_overrides_flags = true,
          .arguments = {std::begin(kTrtllmArguments), std::end(kTrtllmArguments)},
          .renames = {{"model_kwargs", "hf_overrides"}},
          .other_flags = trtllm_other_flags(),
          .rewrite = rewrite_trtllm,
          .settle = settle_trtllm,
          .configure = configure_trtllm,
          .write_defaults = write_trtllm_defaults,
          .word_flags = word_trtllm_flags,
          .write_layout = write_trtllm_layout};
}

}  // namespace kernelsight
