// Sharding, memory and vLLM's rules at start-up.
#include <gmock/gmock.h>

#include "predictors/hardware/device.hpp"
#include "predictors/model/engine_rules.hpp"
#include "predictors/model/model.hpp"
#include "predictors/model/sharding.hpp"
#include "tests/helpers.hpp"

namespace kernelsight::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct Server {
  Server(const std::string& name, int tp = 1, int pp = 1) : model(find_model(name)), engine(default_engine(model)) {
    engine.tensor_parallel_size = tp;
    engine.pipeline_parallel_size = pp;
  }
  MemoryPlan start(const std::string& device = "h100") {
    return resolve_engine(engine, model, find_device(device), warnings);
  }
  std::string refusal() {
    return error_of([&] { start(); });
  }

  Model model;
  EngineSettings engine;
  Warnings warnings;
};

std::vector<int> stage_sizes(int layers, int stages) {
  std::vector<int> sizes;
  for (const LayerRange range : pipeline_stages(layers, stages))
    sizes.push_back(range.count);
  return sizes;
}

TEST(Memory, KvBytesFollowHeadsLayersAndRanks) {
  EXPECT_EQ(Server("Qwen3-32B").start("h200").kv_bytes_per_token, 262'144);
  EXPECT_EQ(Server("Qwen3-30B-A3B", 4).start().kv_bytes_per_token, 24'576);
  EXPECT_EQ(Server("Qwen3-30B-A3B", 8).start().kv_bytes_per_token, 24'576);
  EXPECT_EQ(Server("Llama-3.1-70B", 1, 4).start().kv_bytes_per_token, 81'920);
  EXPECT_EQ(Server("DeepSeek-V3", 8).start("h200").kv_bytes_per_token, 70'272);
}

TEST(Memory, TheTwoPrecisionsAreIndependent) {
  Server cache("Llama-3.1-8B");
  set_precisions(cache.engine, cache.model, "auto", "", "fp8_e4m3");
  Server weights("Llama-3.1-8B");
  set_precisions(weights.engine, weights.model, "bfloat16", "fp8", "auto");
  EXPECT_EQ(cache.start().kv_bytes_per_token, 65'536);
  EXPECT_EQ(weights.start().kv_bytes_per_token, 131'072);
  EXPECT_NEAR(weights.start().weights / cache.start().weights, 0.566, 0.001);  // the embeddings stay in bf16
  EXPECT_THAT(error_of([&] { set_precisions(cache.engine, cache.model, "", "gguf", ""); }), HasSubstr("gguf"));
}

TEST(Memory, AGivenKvRoomIsPerGpu) {
  Server server("Llama-3.1-70B", 4);
  server.engine.kv_cache_memory_bytes = 10 * kGiB;
  EXPECT_EQ(server.start().kv_blocks, 8192);
  server.engine.kv_cache_memory_bytes = 60 * kGiB;
  EXPECT_THAT(server.refusal(), HasSubstr("kv_cache_memory_bytes asks for 60.00 GiB"));
}

TEST(Memory, WindowedLayersFormGroups) {
  Server hybrid("gpt-oss-120b", 2);
  const MemoryPlan grouped = hybrid.start();
  EXPECT_EQ(grouped.groups.full, 1);
  EXPECT_EQ(grouped.groups.windowed, 1);
  hybrid.engine.hybrid_kv_cache = false;
  EXPECT_EQ(hybrid.start().kv_blocks, grouped.kv_blocks / 2);
  EXPECT_EQ(Server("Llama-4-Scout", 8).start().groups.windowed, 3);
}

TEST(Memory, AModelTooLargeIsRefusedWithTheArithmeticAndACure) {
  EXPECT_THAT(Server("Llama-3.1-70B").refusal(),
              AllOf(HasSubstr("131.45 GiB of weights"), HasSubstr("would fit with tensor_parallel_size 4")));
  EXPECT_THAT(Server("Llama-3.1-405B", 8).refusal(), HasSubstr("pipeline_parallel_size 2"));
}

TEST(Sharding, TheRemainderGoesBackwardsFromTheSecondLastStage) {
  EXPECT_THAT(stage_sizes(32, 3), ElementsAre(11, 11, 10));
  EXPECT_THAT(stage_sizes(32, 5), ElementsAre(6, 6, 7, 7, 6));
  EXPECT_THAT(stage_sizes(36, 8), ElementsAre(4, 4, 4, 5, 5, 5, 5, 4));
  for (int stages = 1; stages <= 32; ++stages) {
    const LayerRange last = pipeline_stages(32, stages).back();
    EXPECT_EQ(last.first + last.count, 32);
    EXPECT_EQ(Server("Llama-3.1-8B", 1, stages).refusal(), "");
  }
}

TEST(Sharding, ImpossibleSplitsAreRefusedByName) {
  EXPECT_THAT(Server("Llama-3.1-8B", 1, 33).refusal(), HasSubstr("pipeline_parallel_size 33"));
  EXPECT_THAT(Server("Llama-3.1-8B", 3).refusal(), HasSubstr("32 attention heads"));
  EXPECT_THAT(Server("phi-4", 4).refusal(), HasSubstr("10 KV heads"));
  for (const auto& [name, cause] : {std::pair{"Mixtral-8x7B", "not divisible"}, {"Llama-3.1-8B", "no experts"}}) {
    Server server(name);
    server.engine.data_parallel_size = 3;
    server.engine.enable_expert_parallel = true;
    EXPECT_THAT(server.refusal(), HasSubstr(cause));
  }
}

TEST(EngineRules, WithoutChunksTheBudgetHoldsTheLongestPrompt) {
  Server unchunked("Qwen3-8B");
  unchunked.engine.enable_chunked_prefill = false;
  unchunked.start();
  EXPECT_EQ(unchunked.engine.max_num_batched_tokens, 40960);
}

TEST(EngineRules, TheLengthIsLoweredOnlyIfItWasNotGiven) {
  Server server("Llama-3.1-8B");
  server.engine.num_gpu_blocks_override = 51;
  Server given = server;
  server.start();
  EXPECT_EQ(server.engine.max_model_len, 800);
  EXPECT_EQ(server.warnings.at(0).code, "max_model_len_lowered");
  given.engine.max_model_len = 801;
  EXPECT_THAT(given.refusal(), HasSubstr("max_model_len 801 does not fit"));
}

TEST(EngineRules, WhatVllmRefusesIsRefused) {
  Server server("Qwen3-8B");
  server.engine.max_model_len = 50'000;
  EXPECT_THAT(server.refusal(), HasSubstr("exceeds the 40960"));
  server.engine.max_model_len = 4096;
  server.engine.max_num_batched_tokens = 64;
  server.engine.max_num_seqs = 128;
  EXPECT_THAT(server.refusal(), HasSubstr("at least max_num_seqs"));
  server.engine.max_num_seqs = 8;
  server.engine.enable_chunked_prefill = false;
  EXPECT_THAT(server.refusal(), HasSubstr("enable_chunked_prefill"));
}

}  // namespace
}  // namespace kernelsight::testing
