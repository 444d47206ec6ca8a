#include "predictors/step/step_traffic.hpp"

#include <gtest/gtest.h>

#include <set>

#include "predictors/hardware/device.hpp"

namespace kernelsight {
namespace {

constexpr int kExpertLayers = 58;
constexpr Bytes kBf16Token = 2 * 7168;

/// DeepSeek-R1 on 32 data-parallel ranks.
struct WideEngine {
  explicit WideEngine(Exchange exchange, EngineKind kind = EngineKind::kSglang) {
    engine.kind = kind;
    engine.weights = Precision::kFp8Block;
    engine.data_parallel_size = 32;
    engine.enable_expert_parallel = true;
    engine.experts.exchange = exchange;
  }

  StepPlan decodes(int each) const {
    const int tokens = each * (1 + engine.speculation.draft_tokens);
    return {.tokens = tokens,
            .padded_tokens = tokens,
            .fewest_tokens = tokens,
            .expert_tokens = tokens * engine.data_parallel_size,
            .sequences = each,
            .logit_rows = tokens,
            .decodes = each};
  }

  /// One rank has a prompt, and the others 64 decodes.
  StepPlan one_prompt(int tokens) const {
    StepPlan plan = decodes(64);
    plan.mode = GraphMode::kEager;
    plan.tokens = plan.padded_tokens = tokens;
    plan.expert_tokens += tokens - 64;
    plan.has_prefills = true;
    return plan;
  }

  std::vector<CollectiveCall> calls(const StepPlan& plan) const {
    return TrafficBook(sharded).traffic(plan).stages.back();
  }

  ShardedModel sharded{.model = find_model("DeepSeek-R1"), .device = find_device("gb200")};
  EngineSettings& engine = sharded.engine;
};

TEST(Traffic, AnAllToAllDispatchesInTheExpertsPrecisionAndCombinesInSixteenBits) {
  WideEngine wide(Exchange::kDeepEpAuto);
  std::vector<CollectiveCall> calls = wide.calls(wide.decodes(128));
  ASSERT_EQ(calls.size(), 2U);
  EXPECT_EQ(calls[0].exchange.method, Exchange::kDeepEpLowLatency);
  EXPECT_EQ(calls[0].count, kExpertLayers);
  EXPECT_EQ(calls[0].bytes, 128 * (7168 + 56 * 4));
  EXPECT_EQ(calls[1].bytes, 128 * kBf16Token);
  wide.engine.weights = Precision::kNvfp4;
  wide.engine.experts.low_precision_combine = true;
  calls = wide.calls(wide.one_prompt(8192));
  EXPECT_EQ(calls[0].exchange.method, Exchange::kDeepEpNormal);
  EXPECT_EQ(calls[0].exchange.tokens, 8192);
  EXPECT_NEAR(calls[0].exchange.mean_tokens, (8192 + 31 * 64) / 32.0, 20);
  EXPECT_EQ(calls[0].exchange.token_bytes, 7168 * 0.5625);
  EXPECT_EQ(calls[1].exchange.token_bytes, 7168 * 0.5625);
}

TEST(Traffic, EachEngineGathersItsOwnWay) {
  const auto gathered = [](EngineKind kind) {
    WideEngine wide(Exchange::kGatherScatter, kind);
    wide.engine.weights = Precision::kNvfp4;
    return wide.calls(wide.decodes(8)).at(0).bytes / (8 * 32);
  };
  EXPECT_EQ(gathered(EngineKind::kVllm), kBf16Token + 2 * 256);
  EXPECT_EQ(gathered(EngineKind::kSglang), kBf16Token);
  EXPECT_EQ(gathered(EngineKind::kTrtllm), 7168 * 0.5625 + 8 * 8);
  const WideEngine sglang(Exchange::kGatherScatter);
  EXPECT_EQ(sglang.calls(sglang.one_prompt(8192)).at(0).op, CollectiveOp::kAllReduce);
}

TEST(Traffic, ExpertsThatAreCutOverGpusNeedEveryToken) {
  WideEngine wide(Exchange::kNvlinkOneSided, EngineKind::kTrtllm);
  wide.engine.experts.parallel_size = 8;
  EXPECT_EQ(wide.calls(wide.decodes(8)).at(0).op, CollectiveOp::kAllGather);
}

TEST(Traffic, SkewLoadsTheBusiestRankUnlessTheExpertsAreBalanced) {
  WideEngine wide(Exchange::kDeepEpLowLatency);
  const auto imbalance = [&](double skew) {
    wide.engine.expert_skew = skew;
    return wide.calls(wide.decodes(64)).at(0).exchange.imbalance;
  };
  EXPECT_EQ(imbalance(0), 1);  // only a stated skew loads the links unevenly
  EXPECT_NEAR(imbalance(0.001), 1, 0.01);
  EXPECT_GT(imbalance(1), imbalance(0.5));
  EXPECT_GT(imbalance(0.5), 1.1);
  EXPECT_LE(imbalance(10), 32);
  wide.engine.experts.balanced = true;
  EXPECT_NEAR(imbalance(0), 1, 0.01);
  EXPECT_GT(imbalance(1), 2);  // one expert is too much for a rank, until it has copies
  wide.engine.experts.redundant = 32;
  EXPECT_NEAR(imbalance(1), 1, 0.05);
}

TEST(Traffic, TwoBatchesSendTwoHalvesAndOneBatchHidesOnlyItsCombine) {
  WideEngine wide(Exchange::kDeepEpLowLatency);
  StepPlan plan = wide.decodes(128);
  plan.two_batches = true;
  for (const CollectiveCall& call : wide.calls(plan)) {
    EXPECT_TRUE(call.overlapped);
    EXPECT_EQ(call.count, 2 * kExpertLayers);
    EXPECT_EQ(call.exchange.tokens, 64);
  }
  wide.engine.experts.overlap = ExchangeOverlap::kSingleBatch;
  const std::vector<CollectiveCall> calls = wide.calls(wide.decodes(128));
  EXPECT_FALSE(calls.at(0).overlapped);
  EXPECT_TRUE(calls.at(1).overlapped);
}

TEST(Traffic, ADraftersPassesHaveTheirOwnCalls) {
  WideEngine wide(Exchange::kDeepEpLowLatency);
  wide.sharded.model.draft = {1, {wide.sharded.model.layer_kinds.back()}};
  wide.engine.speculation = {.draft_tokens = 3, .drafter = Drafter::kMtp};
  const auto drafting = [&] {
    std::vector<std::pair<Bytes, int>> found;
    for (const CollectiveCall& call : wide.calls(wide.decodes(16))) {
      if (call.drafts && call.exchange.phase != ExchangePhase::kDispatch) {
        found.emplace_back(call.bytes, call.count);
      }
    }
    return found;
  };
  EXPECT_EQ(drafting(), (std::vector<std::pair<Bytes, int>>{{64 * kBf16Token, 1}, {16 * kBf16Token, 2}}));
  wide.engine.data_parallel_size = 1;
  wide.engine.tensor_parallel_size = 8;
  wide.engine.experts.exchange = Exchange::kGatherScatter;
  const Bytes logits = 16 * 2.0 * wide.sharded.model.vocabulary;
  EXPECT_EQ(drafting(),
            (std::vector<std::pair<Bytes, int>>{{64 * kBf16Token, 3}, {logits, 1}, {16 * kBf16Token, 6}, {logits, 2}}));
  wide.engine.speculation.drafter = Drafter::kByCost;
  EXPECT_TRUE(drafting().empty());
}

TEST(Traffic, ASharedContextGathersQueriesAndScattersOutputs) {
  WideEngine wide(Exchange::kGatherScatter, EngineKind::kVllm);
  wide.engine.data_parallel_size = 1;
  wide.engine.tensor_parallel_size = 8;
  wide.engine.decode_context_parallel_size = 4;
  std::vector<CollectiveCall> calls = wide.calls(wide.decodes(16));
  std::erase_if(calls, [](const CollectiveCall& call) { return call.group != RankGroup::kContext; });
  ASSERT_EQ(calls.size(), 3U);
  EXPECT_EQ(calls[0].bytes, 16 * 64 * 576 * 2);
  EXPECT_EQ(calls[2].bytes, 16 * 64 * 512 * 2);
  EXPECT_EQ(calls[2].count, 61);
}

TEST(Traffic, WideStepsHaveFewDistinctTraffics) {
  const WideEngine wide(Exchange::kDeepEpAuto);
  TrafficBook book(wide.sharded);
  std::set<std::size_t> ids;
  for (int tokens = 512; tokens <= 16384; ++tokens) {
    ids.insert(book.traffic(wide.one_prompt(tokens)).id);
  }
  EXPECT_LT(ids.size(), 250U);
}

}  // namespace
}  // namespace kernelsight
