// SGLang's and TensorRT-LLM's arguments, defaults and memory rules, and the terms that fit all engines.
#include "plugin/engines/engine.hpp"
#include "tests/plugin/engines/engine_rig.hpp"

namespace kernelsight::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

Started sglang(const std::string& keys, const std::string& model = kSmallDense,
               const std::string& device = "h100-sxm") {
  return Started("{name: sglang, " + keys + "}", model, device);
}

Started trtllm(const std::string& keys, const std::string& model = kSmallDense) {
  return Started("{name: trtllm, " + keys + "}", model);
}

TEST(Sglang, DefaultsFollowTheGpu) {
  for (const auto& [device, tp, chunk, graph, page] : {std::tuple{"l40s", 1, 4096, 32, 1},
                                                       {"h100-sxm", 1, 8192, 256, 1},
                                                       {"h100-sxm", 4, 8192, 512, 1},
                                                       {"b200", 1, 16384, 512, 64}}) {
    const Started engine = sglang("tp_size: " + std::to_string(tp), kSmallDense, device);
    EXPECT_EQ(std::tuple(engine->max_num_batched_tokens, engine->max_cudagraph_capture_size, engine->block_size),
              std::tuple(chunk, graph, page));
    EXPECT_TRUE(engine->async_scheduling && engine->enable_prefix_caching && !engine->graphs.piecewise);
  }
}

TEST(Sglang, DataParallelAttentionSharesOutTheWorker) {
  const std::string sizes = "tp_size: 8, dp_size: 4, chunked_prefill_size: 32768, max_running_requests: 256";
  const Started shared = sglang(sizes + ", enable_dp_attention: true, ep_size: 2", kSmallExperts);
  EXPECT_EQ(shared.deployment.gpus(), 8);
  EXPECT_EQ(std::tuple(shared->tensor_parallel_size, shared->data_parallel_size, shared->experts.parallel_size),
            std::tuple(2, 4, 2));
  EXPECT_EQ(std::pair(shared->max_num_batched_tokens, shared->max_num_seqs), std::pair(8192, 64));
  EXPECT_EQ(shared->sglang.conservativeness, 0.3);

  const Started copies = sglang(sizes, kSmallExperts);
  EXPECT_EQ(std::tuple(copies.deployment.gpus(), copies.pool().replicas, copies->data_parallel_size),
            std::tuple(32, 4, 1));
  EXPECT_EQ(std::pair(copies->max_num_batched_tokens, copies->max_num_seqs), std::pair(32768, 256));
  EXPECT_EQ(check_deployment(copies.deployment.resolved).gpus(), 32);
}

TEST(Sglang, TheFractionCoversOnlyWeightsAndCache) {
  const Started usual = sglang("");
  const double mib = usual.pool().device.memory / kMiB;
  EXPECT_NEAR(usual->gpu_memory_utilization, 1 - (512 + 1.5 * 8192 + 2 * 256 + 128) / mib, 0.0005);
  const MemoryPlan half = sglang("mem_fraction_static: 0.5").pool().memory;
  EXPECT_NEAR(half.kv_room + half.weights, mib * kMiB / 2, 0.5 * kGiB);
  EXPECT_EQ(sglang("mem_fraction_static: 0.5, chunked_prefill_size: 65536").pool().memory.kv_tokens, half.kv_tokens);
  EXPECT_EQ(sglang("max_total_tokens: 3000").pool().memory.kv_tokens, 3000);
  EXPECT_THAT(engine_refusal("{name: sglang}", "Llama-3.1-70B"),
              AllOf(HasSubstr("mem_fraction_static"), Not(HasSubstr("vLLM"))));
}

TEST(Sglang, DraftsTurnTheOverlapSchedulerOffUntilItsSecondForm) {
  const auto mtp = [](const std::string& version) {
    return sglang("tp: 8, speculative_algorithm: EAGLE, speculative_num_draft_tokens: 3, version: " + version,
                  "DeepSeek-R1", "b200");
  };
  const Started old = mtp("0.5.9");
  EXPECT_EQ(std::tuple(old->speculation.drafter, old->speculation.draft_tokens, old->max_num_seqs),
            std::tuple(Drafter::kMtp, 2, 48));
  EXPECT_FALSE(old->async_scheduling);
  EXPECT_TRUE(mtp("0.5.10.post1")->async_scheduling);
}

TEST(Trtllm, OptionsComeFromKeysOrFromAFileThatOverridesTheFlags) {
  const std::string options =
      "enable_attention_dp: true\nmax_batch_size: 32\ncuda_graph_config: {enable_padding: true, batch_sizes: [1, 48]}\n"
      "kv_cache_config: {dtype: fp8, enable_block_reuse: false, free_gpu_memory_fraction: 0.7}\n"
      "attention_dp_config: {enable_balance: true, timeout_iters: 60}\nstream_interval: 10\nprint_iter_log: true\n"
      "moe_config: {backend: WIDEEP, load_balancer: {num_slots: 136, layer_updates_per_iter: 1}}\n"
      "scheduler_config: {capacity_scheduler_policy: MAX_UTILIZATION}\n";
  scratch_file("options.yml", options);
  const std::string line = "trtllm-serve Qwen/Qwen3-30B-A3B --tp_size 4 --ep_size 4 --max_batch_size 8 --config ";
  for (const Started& engine :
       {Started("{command: " + line + "options.yml}"),
        Started("cat > ./written.yml << 'EOF'\n" + options + "EOF\n" + line + "written.yml"),
        trtllm("tp_size: 4, ep_size: 4, " +
                   to_json(parse_yaml(options, ""), -1).substr(1, to_json(parse_yaml(options, ""), -1).size() - 2),
               kSmallExperts)}) {
    EXPECT_EQ(std::tuple(engine->tensor_parallel_size, engine->data_parallel_size, engine->max_num_seqs,
                         engine->max_cudagraph_capture_size, engine->front_end.stream_interval),
              std::tuple(1, 4, 32, 48, 10));
    EXPECT_EQ(std::tuple(engine->kv_cache, engine->gpu_memory_utilization, engine->enable_prefix_caching),
              std::tuple(Precision::kFp8, 0.7, false));
    EXPECT_EQ(std::tuple(engine->experts.backend, engine->experts.redundant, engine->experts.balanced),
              std::tuple("wideep", 8, true));
    EXPECT_TRUE(engine->trtllm.balances_ranks && !engine->trtllm.reserves_output);
    EXPECT_EQ(engine.warning("arguments_not_modelled"), "");
  }
  EXPECT_THAT(Started(line + "absent.yml").warning("arguments_not_modelled"), HasSubstr("'absent.yml' (not found)"));
  EXPECT_TRUE(trtllm("cuda_graph_config: null")->enforce_eager);
}

TEST(Trtllm, TheFractionIsOfWhatIsFree) {
  const Started usual = trtllm("");
  EXPECT_EQ(std::tuple(usual->block_size, usual->enable_chunked_prefill, usual->max_num_batched_tokens),
            std::tuple(32, false, 8192));
  EXPECT_NEAR(trtllm("free_gpu_memory_fraction: 0.3").pool().memory.kv_room * 3, usual.pool().memory.kv_room, 4);
}

TEST(Engines, PoolsOfOtherEnginesMayDifferInBlockSize) {
  const std::string pools = "pools: [{role: prefill}, {role: decode, engine: {block_size: 128}}]";
  const Started both("{name: trtllm}", kSmallDense, "h100-sxm", pools);
  EXPECT_FALSE(both->async_scheduling);
  EXPECT_TRUE(both.service().pools.back().engine.async_scheduling);
  EXPECT_THAT(error_of([&] { const Started s("{}", kSmallDense, "h100-sxm", pools); }), HasSubstr("block_size"));
}

TEST(Engines, NeutralNamesAreTakenWhereTheyAreNotAmbiguous) {
  for (const std::string name : {"vllm", "SGLang", "TensorRT-LLM"}) {
    const Started engine("{name: " + name +
                             ", tensor_parallel_size: 2, max_num_seqs: 7, max_num_batched_tokens: 4096, max_model_len: "
                             "2K, enable_prefix_caching: false, enable_expert_parallel: true, kv_cache_dtype: fp8, "
                             "expert_skew: 1, speculative: {draft_tokens: 2, acceptance_rate: 0.5}}",
                         kSmallExperts);
    EXPECT_EQ(std::tuple(engine->max_num_seqs, engine->max_num_batched_tokens, engine->max_model_len,
                         engine->speculation.draft_tokens),
              std::tuple(7, 4096, 2048, 2));
    EXPECT_TRUE(engine->enable_expert_parallel && !engine->enable_prefix_caching) << name;
  }
  for (const auto& [keys, message] :
       {std::pair{"{name: sglang, gpu_memory_utilization: 0.9}", "SGLang has mem_fraction_static in its place"},
        {"{name: trtllm, data_parallel_size: 2}", "enable_attention_dp"},
        {"{mem_fraction_static: 0.8}", "one of engine.name: sglang"},
        {"{name: sglang, max_num_seqs: 1, max_running_requests: 2}", "not both"},
        {"{name: sglang, tp_size: 1, tp: 2}", "given twice"},
        {"{name: sglang, tp_size: 2, dp_size: 4, enable_dp_attention: true}", "must divide tp_size"},
        {"{name: sglang, command: vllm serve x}", "the command starts vLLM"},
        {"{name: sglamg}", "Did you mean 'sglang'?"}}) {
    EXPECT_THAT(engine_refusal(keys, kSmallDense), HasSubstr(message));
  }
}

TEST(Engines, TheSameTermsGiveTheSameRanksInEveryEngine) {
  const Value terms = parse_yaml(
      "{tp: '', decode_tp: 1, decode_attention_dp: 8, decode_moe_ep: 8, prefill_tp: 4, decode_max_num_seqs: 32, "
      "decode_max_num_batched_tokens: 512, decode_cuda_graph_max_batch: 16, decode_all_to_all: deepep_low_latency, "
      "decode_eplb: 'on', decode_redundant_experts: 8, prefix_caching: 'off', stream_interval: 20, ttft_ms: 5}",
      "");
  for (const EngineProfile& profile : engine_profiles()) {
    const Started engine(to_json(engine_arguments(profile.kind, terms, "decode_"), -1), kSmallExperts);
    EXPECT_EQ(engine->kind, profile.kind);
    EXPECT_EQ(std::tuple(engine->tensor_parallel_size, engine->data_parallel_size, engine->max_num_seqs,
                         engine->max_num_batched_tokens, engine->max_cudagraph_capture_size,
                         engine->front_end.stream_interval),
              std::tuple(1, 8, 32, 512, 16, 20));
    EXPECT_EQ(std::tuple(engine->experts.exchange, engine->experts.balanced, engine->experts.redundant),
              std::tuple(Exchange::kDeepEpLowLatency, true, 8));
    EXPECT_EQ(engine.warning("arguments_not_modelled"), "");
  }
}

}  // namespace
}  // namespace kernelsight::testing
