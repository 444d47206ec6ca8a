// The weights and cache of each kind of layer, of drafters and of vision towers.
#include <gmock/gmock.h>

#include "predictors/hardware/device.hpp"
#include "predictors/model/engine_rules.hpp"
#include "predictors/model/model.hpp"
#include "predictors/model/weights.hpp"
#include "tests/helpers.hpp"

namespace kernelsight::testing {
namespace {

using ::testing::HasSubstr;

struct Served {
  explicit Served(const std::string& name, int tp = 1) : model(find_model(name)), engine(default_engine(model)) {
    engine.tensor_parallel_size = tp;
    engine.enable_prefix_caching = false;
  }
  Served& drafting(Drafter drafter, int tokens) {
    engine.speculation = {.draft_tokens = tokens, .drafter = drafter};
    return *this;
  }
  MemoryPlan start(const std::string& device = "b200") {
    return resolve_engine(engine, model, find_device(device), warnings);
  }
  Bytes weights() const { return weight_bytes(model, engine, {0, model.layers}); }
  Bytes token() const { return kv_bytes_per_token(model, engine, 0); }
  Bytes state() const { return state_bytes_per_request(model, engine, 0); }

  Model model;
  EngineSettings engine;
  Warnings warnings;
};

TEST(LayerMemory, StatesHaveTheSizesThatTheEnginesAllocate) {
  Served qwen("Qwen3.5-397B-A17B");
  EXPECT_NEAR(qwen.state() / kMiB, 183, 0.5);
  EXPECT_EQ(qwen.token(), 30'720);
  qwen.engine.state = Precision::kBf16;
  EXPECT_NEAR(qwen.state() / kMiB, 93, 0.5);
  EXPECT_NEAR(Served("Nemotron-3-Nano-30B-A3B").state() / kMiB, 46.8, 0.05);
  EXPECT_EQ(Served("Qwen3.5-397B-A17B", 4).state(), Served("Qwen3.5-397B-A17B").state() / 4);
  Served next("Qwen3-Next-80B-A3B");
  const Bytes in_dtype = next.state();
  next.engine.kind = EngineKind::kSglang;
  EXPECT_GT(next.state(), 1.9 * in_dtype);
}

TEST(LayerMemory, VllmRaisesItsBlockToHoldAState) {
  Served qwen("Qwen3.5-35B-A3B");
  const MemoryPlan plan = qwen.start();
  EXPECT_EQ(qwen.state(), 30 * 2'146'304);
  EXPECT_EQ(qwen.engine.block_size, 1056);
  EXPECT_EQ(plan.groups.full, 1);
  EXPECT_EQ(plan.groups.state_blocks(), 3);
  EXPECT_EQ(block_bytes(qwen.model, qwen.engine, {0, 40}), 10 * 1056 * 2048);
  EXPECT_EQ(plan.kv_tokens, plan.kv_blocks / 4 * 1056);
  EXPECT_TRUE(pool_holds(plan, qwen.engine, (plan.kv_blocks - 4) * 1056));
  EXPECT_FALSE(pool_holds(plan, qwen.engine, (plan.kv_blocks - 4) * 1056 + 1));

  Served drafted("Qwen3.5-35B-A3B");
  EXPECT_EQ(drafted.drafting(Drafter::kMtp, 2).start().groups.state_blocks(), 9);
  EXPECT_EQ(drafted.engine.block_size, 1072);  // the convolution keeps two more tokens

  Served cached("Qwen3.5-35B-A3B");
  cached.engine.enable_prefix_caching = true;
  cached.engine.max_num_batched_tokens = 1024;
  EXPECT_THAT(error_of([&] { cached.start(); }), HasSubstr("raised to 1056"));
}

TEST(LayerMemory, CachingEveryMambaBlockMakesStatesGrowWithLength) {
  Served nemotron("Nemotron-3-Nano-30B-A3B");
  nemotron.engine.enable_prefix_caching = true;
  const MemoryPlan plan = nemotron.start();
  EXPECT_EQ(nemotron.engine.block_size, 2176);  // 2,084 tokens hold a state, and the scan's chunk is 128
  EXPECT_EQ(plan.groups.full, 5);
  EXPECT_EQ(plan.groups.state_blocks(), 0);
}

TEST(LayerMemory, SglangsStatePoolBoundsTheRunningRequests) {
  const auto sglang = [] {
    Served served("Qwen3.5-35B-A3B");
    served.engine.kind = EngineKind::kSglang;
    served.engine.max_num_seqs = 4096;
    return served;
  };
  for (const bool radix : {false, true}) {
    Served shared = sglang();
    shared.engine.enable_prefix_caching = radix;
    const MemoryPlan plan = shared.start();
    EXPECT_NEAR(plan.state_room / plan.kv_room, 0.9, 0.01);
    EXPECT_EQ(shared.engine.max_num_seqs, plan.groups.state_slots / (radix ? 3 : 1));
    EXPECT_EQ(shared.engine.block_size, 16);
    EXPECT_EQ(shared.warnings.at(0).code, "state_pool_limits_requests");
  }
  Served slots = sglang();
  slots.engine.max_num_seqs = slots.engine.state_pool.slots = 48;
  EXPECT_EQ(slots.drafting(Drafter::kMtp, 3).start().state_room, 48 * (1 + 4) * slots.state());
  Served too_many = sglang();
  too_many.engine.state_pool.slots = 4096;
  EXPECT_THAT(error_of([&] { too_many.start(); }), HasSubstr("4096 recurrent states"));
}

TEST(LayerMemory, SparseAttentionAddsItsIndexToTheCache) {
  Served sparse("DeepSeek-V3.2", 8);
  EXPECT_EQ(sparse.token(), 61 * (2 * 576 + 132));
  sparse.engine.kv_cache = Precision::kFp8;
  EXPECT_EQ(sparse.token(), 61 * (656 + 132));
  sparse.engine.kind = EngineKind::kTrtllm;
  EXPECT_EQ(sparse.token(), 61 * (576 + 132));
  EXPECT_EQ(Served("GLM-5.2", 8).token(), 78 * 2 * 576 + 21 * 132);
}

TEST(LayerMemory, TheNewestAttentionsKeepWhatTheirDescriptionsSay) {
  EXPECT_EQ(Served("MiniMax-M3", 8).token(), 60 * 2 * 128 * 2 + 57 * 128 * 2);
  Served pooled("DeepSeek-V4-Flash", 4);
  EXPECT_EQ(pooled.token(), 21 * (584 + 132) / 4.0 + 20 * 584 / 128.0);
  EXPECT_EQ(pooled.state(), 43 * 128 * 584 + 20 * 128 * 1024 * 4 + 21 * 8 * 2560 * 4);
  EXPECT_NEAR(pooled.start().groups.state_blocks(), pooled.state() / (16 * pooled.token()), 1);
  // Its checkpoint has 159.6 GB, with the draft module.
  EXPECT_NEAR(Served("DeepSeek-V4-Flash").drafting(Drafter::kMtp, 1).weights(), 159.6e9, 0.02 * 159.6e9);
}

// A server logged 37,392 tokens, and room for 1.53 requests of 262,144, with chunks of 2,048.
TEST(LayerMemory, LayersOfTwoSizesShareOnePageSize) {
  Served gemma("gemma-4-31B");
  EXPECT_EQ(gemma.token(), 81'920 + 50 * 16'384);
  gemma.engine.max_num_batched_tokens = 2048;
  gemma.engine.num_gpu_blocks_override = 14'022;
  const MemoryPlan plan = gemma.start();
  EXPECT_EQ(plan.kv_tokens, 37'392);
  EXPECT_EQ(gemma.engine.max_model_len, 262'144);
  const double blocks = plan.groups.full * 262'144.0 / gemma.engine.block_size +
                        plan.groups.windowed * ((1024.0 + 2048) / gemma.engine.block_size + 1);
  EXPECT_NEAR(static_cast<double>(plan.kv_blocks) / blocks, 1.53, 0.005);
  EXPECT_EQ(Served("Llama-3.3-Nemotron-Super-49B-v1").token(), 49 * 4096);
}

TEST(LayerMemory, AWindowedModelsLengthIsLoweredOnlyAsFarAsItMust) {
  Served served("gpt-oss-120b");
  served.engine.kv_cache_memory_bytes = 4.4 * kGiB;
  served.start("h200");
  EXPECT_NEAR(served.engine.max_model_len, 119'800, 100);
}

TEST(LayerMemory, ADrafterHasWeightsAndACache) {
  Served plain("DeepSeek-R1");
  Served drafted("DeepSeek-R1");
  drafted.drafting(Drafter::kMtp, 3);
  EXPECT_NEAR(drafted.weights() - plain.weights(), 11.7e9, 0.1e9);  // 11.5 billion in fp8, and the joining projection
  EXPECT_EQ(drafted.token(), plain.token() / 61 * 62);
  plain.engine.weights = drafted.engine.weights = Precision::kNvfp4;
  EXPECT_NEAR(drafted.weights() - plain.weights(), 23.2e9, 0.1e9);  // that build keeps it in 16 bits

  Served llama("Llama-3.1-70B");
  const Bytes alone = llama.weights();
  EXPECT_NEAR(llama.drafting(Drafter::kEagle, 3).weights() - alone, 2 * 0.99e9, 0.01e9);
  EXPECT_EQ(llama.token(), 81 * 4096);
  EXPECT_EQ(llama.drafting(Drafter::kByCost, 3).weights(), alone);
  EXPECT_THAT(error_of([&] { llama.drafting(Drafter::kMtp, 1).start(); }), HasSubstr("multi-token prediction"));
}

TEST(LayerMemory, RedundantExpertsTakeSlots) {
  Served served("DeepSeek-R1");
  served.engine.data_parallel_size = 32;
  served.engine.enable_expert_parallel = true;
  const Bytes eight_each = served.weights();
  served.engine.experts.redundant = 32;
  EXPECT_NEAR(served.weights() - eight_each, 58.0 * 3 * 7168 * 2048, 1e6);
}

TEST(LayerMemory, ContextParallelismMultipliesTheCapacityButNotTheStates) {
  Served whole("Kimi-K2", 8);
  Served dealt("Kimi-K2", 8);
  dealt.engine.decode_context_parallel_size = 8;
  EXPECT_NEAR(static_cast<double>(dealt.start().kv_tokens) / static_cast<double>(whole.start().kv_tokens), 8, 0.001);
  Served hybrid("Qwen3.5-397B-A17B", 8);
  const Bytes state = hybrid.state();
  hybrid.engine.decode_context_parallel_size = 4;
  EXPECT_EQ(hybrid.state(), state);
}

// vLLM logged 16.64, 51.45 and 53.12 GiB of weights for these, and 64.38 and 65.97 for gpt-oss by its kernels.
TEST(LayerMemory, WeightsIncludeVisionTowersAndPadding) {
  Served vision("Qwen3-VL-8B");
  EXPECT_NEAR(vision.weights() / kGiB, 16.64, 0.3);
  EXPECT_NEAR(Served("gemma-3-27b").weights() / kGiB, 51.45, 0.4);
  EXPECT_NEAR(Served("Llama-4-Scout", 4).weights() / kGiB, 53.12, 0.2);
  vision.engine.max_num_seqs = 64;
  const MemoryPlan encoding = vision.start();
  vision.engine.skip_mm_profiling = true;
  EXPECT_LT(vision.start().activations, encoding.activations - kGiB);
  vision.engine.language_model_only = true;
  EXPECT_NEAR(encoding.weights - vision.weights(), 2 * 0.576e9, 0.01e9);

  Served padded("gpt-oss-120b");
  EXPECT_NEAR(padded.weights() / kGiB, 64.38, 0.2);
  padded.engine.experts.backend = "marlin";
  EXPECT_NEAR(padded.weights() / kGiB, 65.97, 0.2);
}

}  // namespace
}  // namespace kernelsight::testing
