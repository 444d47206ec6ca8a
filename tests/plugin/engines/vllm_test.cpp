// vLLM's defaults, by release.
#include "tests/plugin/engines/engine_rig.hpp"

namespace kernelsight::testing {
namespace {

using ::testing::HasSubstr;

Started vllm(const std::string& version, const std::string& keys = "", const std::string& model = kSmallDense,
             const std::string& device = "h100-sxm", const std::string& more_keys = "") {
  return Started("{version: " + version + (keys.empty() ? "" : ", " + keys) + "}", model, device, more_keys);
}

TEST(VllmReleases, AreNamedByNumberOrAsTheLatest) {
  EXPECT_EQ(Started("{}", kSmallDense)->version, "0.19.0");
  EXPECT_EQ(vllm("latest")->version, "0.34.0");
  for (const char* version : {"0.8.5", "v0.10.2", "0.19.0rc1", "0.34.1"}) {
    EXPECT_EQ(vllm(version).warning("engine_version"), "") << version;
  }
  EXPECT_THAT(vllm("0.35.0").warning("engine_version"), HasSubstr("0.8 to 0.34.0"));
  EXPECT_THAT(vllm("0.6.3").warning("engine_version"), HasSubstr("outside"));
  EXPECT_THAT(engine_refusal("{version: newest}", kSmallDense), HasSubstr("'newest' is not a release of vLLM"));
}

TEST(VllmReleases, PipelinesFollowTheModelRunner) {
  const auto rule = [](const std::string& version, const std::string& model = kSmallDense) {
    return vllm(version, "pipeline_parallel_size: 4", model)->pipeline_rule;
  };
  EXPECT_FALSE(vllm("0.14.0", "pipeline_parallel_size: 4")->async_scheduling);
  EXPECT_EQ(rule("0.15.0"), PipelineRule::kOverlapped);
  EXPECT_EQ(rule("0.16.0"), PipelineRule::kSerial);
  EXPECT_EQ(rule("0.19.0"), PipelineRule::kSerial);
  EXPECT_EQ(rule("0.21.0"), PipelineRule::kChunksOverlap);
  EXPECT_EQ(rule("0.23.0"), PipelineRule::kCohorts);
  EXPECT_EQ(rule("0.23.0", "microsoft/phi-4"), PipelineRule::kChunksOverlap);
  EXPECT_EQ(rule("0.25.0", "microsoft/phi-4"), PipelineRule::kCohorts);
  EXPECT_EQ(rule("0.28.0", kSmallExperts), PipelineRule::kChunksOverlap);
  EXPECT_EQ(rule("0.29.0", kSmallExperts), PipelineRule::kCohorts);
}

TEST(VllmReleases, SomeDraftsAndRayTurnAsyncSchedulingOff) {
  const auto async = [](const std::string& version, const std::string& method) {
    return vllm(version, "speculative: {draft_tokens: 3, acceptance_rate: 0.5, method: " + method + "}")
        ->async_scheduling;
  };
  EXPECT_FALSE(vllm("0.13.0")->async_scheduling);
  EXPECT_FALSE(async("0.19.0", "ngram"));
  EXPECT_FALSE(async("0.19.0", "draft_model"));
  EXPECT_TRUE(async("0.28.0", "draft_model"));
  EXPECT_TRUE(async("0.19.0", "eagle3"));
  EXPECT_FALSE(vllm("0.19.0", "distributed_executor_backend: ray")->async_scheduling);
  EXPECT_TRUE(vllm("0.25.0", "distributed_executor_backend: ray")->async_scheduling);
}

TEST(VllmReleases, WindowsFreeTheirBlocksUnlessSomethingForbidsIt) {
  EXPECT_FALSE(vllm("0.19.0", "tp: 4, max_model_len: 64K", "Llama-4-Scout-17B-16E-Instruct")->hybrid_kv_cache);
  EXPECT_TRUE(vllm("0.10.0", "tp: 4, max_model_len: 64K", "Llama-4-Scout-17B-16E-Instruct")->hybrid_kv_cache);
  const auto with_tier = [](const std::string& version, const std::string& keys) {
    return vllm(version, keys, "gpt-oss-120b", "h200-sxm", "cache: {host: 100GiB}")->hybrid_kv_cache;
  };
  EXPECT_FALSE(with_tier("0.19.0", ""));
  EXPECT_TRUE(with_tier("0.19.0", "disable_hybrid_kv_cache_manager: false"));
  EXPECT_TRUE(with_tier("0.23.0", ""));
}

TEST(VllmReleases, FusionCameLaterWithDataAndPipelineParallelism) {
  EXPECT_FALSE(vllm("0.16.0", "tp: 2")->fuse_allreduce_rms);
  EXPECT_TRUE(vllm("0.17.0", "tp: 2")->fuse_allreduce_rms);
  EXPECT_FALSE(vllm("0.19.0", "tp: 4, dp: 2")->fuse_allreduce_rms);
  EXPECT_TRUE(vllm("0.25.0", "tp: 4, dp: 2")->fuse_allreduce_rms);
  EXPECT_FALSE(vllm("0.23.0", "tp: 4, pp: 2")->fuse_allreduce_rms);
  EXPECT_TRUE(vllm("0.25.0", "tp: 4, pp: 2")->fuse_allreduce_rms);
}

TEST(VllmReleases, AdmissionAndFailedLoadsChanged) {
  EXPECT_FALSE(vllm("0.13.0")->scheduler_reserve_full_isl);
  EXPECT_TRUE(vllm("0.19.0")->scheduler_reserve_full_isl);
  EXPECT_TRUE(vllm("0.16.0")->recomputes_failed_loads);
  EXPECT_FALSE(vllm("0.17.0")->recomputes_failed_loads);
  EXPECT_TRUE(vllm("0.17.0", "kv_transfer_config: {kv_load_failure_policy: recompute}")->recomputes_failed_loads);
}

TEST(VllmReleases, LimitsFollowTheGpu) {
  const auto limits = [](const Started& s) { return std::pair(s->max_num_batched_tokens, s->max_num_seqs); };
  EXPECT_EQ(limits(vllm("0.19.0")), std::pair(8192, 1024));
  EXPECT_EQ(limits(vllm("0.19.0", "", kSmallDense, "a100")), std::pair(2048, 256));
  EXPECT_EQ(limits(vllm("0.19.0", "", kSmallDense, "l40s")), std::pair(2048, 256));
  EXPECT_EQ(limits(vllm("0.19.0", "performance_mode: throughput, max_num_seqs: 8")), std::pair(16384, 8));
  const Started blackwell = vllm("0.28.0", "", kSmallDense, "b200");
  EXPECT_EQ(limits(blackwell), std::pair(16384, 1024));
  EXPECT_EQ(blackwell->graphs.usual_largest, 1024);
  EXPECT_FALSE(vllm("0.10.2")->graphs.full);
}

TEST(VllmReleases, ThePoolGrowsWithTheBudgetAndShrinksByItsGraphs) {
  const auto pool = [](const std::string& version) {
    return vllm(version, "tp: 2, max_model_len: 8192", "Llama-3.1-70B").pool().memory;
  };
  const MemoryPlan old = pool("0.19.0");
  EXPECT_NEAR(pool("0.25.0").kv_room - old.kv_room, old.budget * 0.02 / 0.9, 1);
  EXPECT_LT(pool("0.29.0").kv_room, pool("0.25.0").kv_room);
  EXPECT_GT(pool("0.34.0").kv_room, pool("0.25.0").kv_room + 4 * kGiB);
  EXPECT_EQ(vllm("0.34.0")->block_size, 64);
  EXPECT_EQ(vllm("0.34.0", "enable_extensible_kv_cache: false")->gpu_memory_utilization, 0.92);
}

TEST(VllmExperts, TheBackendMattersOnlyWithDataAndExpertParallelism) {
  const std::string wide = "vllm serve Qwen/Qwen3-30B-A3B -dp 8 -ep --all2all-backend ";
  const Started decode(wide +
                       R"(deepep_low_latency --enable-dbo --enable-eplb --eplb-config '{"num_redundant_experts":8}')");
  EXPECT_EQ(decode->experts.exchange, Exchange::kDeepEpLowLatency);
  EXPECT_EQ(decode->experts.overlap, ExchangeOverlap::kTwoBatch);
  EXPECT_TRUE(decode->experts.balanced);
  EXPECT_EQ(decode->experts.redundant, 8);
  EXPECT_EQ(decode->front_end.api_servers, 8);
  const Started prefill(wide + "deepep_high_throughput");
  EXPECT_FALSE(prefill->graphs.full || prefill->graphs.piecewise);
  EXPECT_EQ(Started(wide + "deepep_low_latency -dp 1 -tp 2")->experts.exchange, Exchange::kGatherScatter);
  EXPECT_THAT(engine_refusal(wide + "allgather_reducescatter --enable-dbo"), HasSubstr("DeepEP"));
}

TEST(Speculation, TheMethodPicksTheDrafterAndItsAssumptions) {
  const auto drafts = [](const std::string& keys) {
    return vllm("0.19.0", "speculative: {draft_tokens: 2, " + keys + "}");
  };
  EXPECT_EQ(drafts("acceptance_rate: 0.6")->speculation.draft_cost, 0.1);
  EXPECT_EQ(drafts("acceptance_rate: 0.6, method: ngram")->speculation.draft_cost, 0);
  EXPECT_EQ(drafts("acceptance_rate: 0.6, method: eagle, draft_cost: 0.2")->speculation.drafter, Drafter::kByCost);
  EXPECT_EQ(drafts("acceptance_rate: 0.6, method: eagle")->speculation.drafter, Drafter::kEagle);
  EXPECT_THAT(drafts("acceptance_rate: 0.6, method: mtp").warning("draft_cost_assumed"), HasSubstr("no module"));
  EXPECT_THAT(drafts("method: ngram").warning("acceptance_assumed"), HasSubstr("a guess"));
  const Started measured = drafts("method: eagle3, accept_length: 1.75");
  EXPECT_NEAR(measured->speculation.acceptance_rate, 0.5, 1e-12);
  EXPECT_EQ(measured.warning("acceptance_assumed"), "");
  EXPECT_THAT(error_of([&] { drafts("accept_length: 3.5"); }), HasSubstr("from 1 to 3"));

  const Started mtp("vllm serve deepseek-ai/DeepSeek-R1 -tp 8 -sc.method deepseek_mtp", "", "b200");
  EXPECT_EQ(mtp->speculation.drafter, Drafter::kMtp);
  EXPECT_EQ(mtp->speculation.draft_tokens, 1);
  EXPECT_THAT(mtp.warning("acceptance_assumed"), HasSubstr("1.78 tokens, as measured on random prompts"));
}

}  // namespace
}  // namespace kernelsight::testing
