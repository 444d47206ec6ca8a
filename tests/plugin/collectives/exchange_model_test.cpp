#include "plugin/collectives/exchange_model.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "tests/plugin/collectives/group_rig.hpp"

namespace kernelsight {
namespace {

constexpr Bytes kFp8Token = 7392;

/// DeepSeek-V3's dispatch, without its router's groups.
CollectiveCall dispatch_of(Exchange method, double tokens) {
  return {.op = CollectiveOp::kAllToAll,
          .exchange = {.phase = ExchangePhase::kDispatch,
                       .method = method,
                       .tokens = tokens,
                       .mean_tokens = tokens,
                       .hidden = 7168,
                       .token_bytes = kFp8Token,
                       .top_k = 8,
                       .experts = 256}};
}

TEST(Exchange, ATokenReachesAsManyRanksAsADrawnOneDoes) {
  constexpr int kDraws = 2000;
  std::mt19937 random(1);
  for (const auto& [groups, picked] : {std::pair{1, 1}, {8, 4}}) {
    TokenExchange exchange = dispatch_of(Exchange::kDeepEpNormal, 1).exchange;
    exchange.groups = groups;
    exchange.groups_per_token = picked;
    for (const int targets : {2, 4, 8, 32}) {
      double hit = 0;
      std::vector<int> order(groups);
      std::iota(order.begin(), order.end(), 0);
      for (int draw = 0; draw < kDraws; ++draw) {
        std::shuffle(order.begin(), order.end(), random);
        std::set<int> experts;
        std::set<int> reached;
        while (experts.size() < 8) {
          const int expert = order[random() % picked] * (256 / groups) + static_cast<int>(random() % (256 / groups));
          experts.insert(expert);
          reached.insert(expert * targets / 256);
        }
        hit += static_cast<double>(reached.size()) / kDraws;
      }
      EXPECT_NEAR(targets_hit(exchange, targets), hit, 0.02 * hit) << groups << " groups, " << targets;
    }
  }
}

TEST(Exchange, LowLatencySendsACopyForEachExpertAndNormalOneForEachNode) {
  const Group nodes("device: h100-sxm", 16);
  const Bytes one_copy = 8 * 128 * kFp8Token;
  EXPECT_NEAR(nodes.sent_off_node(nodes.model.plan(dispatch_of(Exchange::kDeepEpLowLatency, 128))), 4 * one_copy, 1);
  EXPECT_NEAR(nodes.sent_off_node(nodes.model.plan(dispatch_of(Exchange::kDeepEpNormal, 128))) / one_copy, 1, 0.01);
}

TEST(Exchange, TheFittedClosedFormIsTheTimeOfTheEdges) {
  const auto constants = load_collective_constants(nullptr, false);
  for (const auto& [platform, gpus] :
       {std::pair{"device: h100-sxm", 8}, {"device: h100-sxm", 32}, {"device: b300", 16}, {"device: gb300", 72}}) {
    const Group group(platform, gpus);
    const CollectiveGroup ranks(*group.spec.topology(), group.first(gpus));
    for (const Exchange method : {Exchange::kDeepEpNormal, Exchange::kDeepEpLowLatency}) {
      Seconds before = 0;
      for (const double tokens : {1, 16, 256, 8192}) {
        const CollectiveCall call = dispatch_of(method, tokens);
        const Seconds closed = exchange_load(ranks, call.exchange, ExpertSpread::kRandom)
                                   .time(constants->find_exchange(ranks.device(), method, ExchangeOp::kDispatch).first);
        EXPECT_NEAR(group.time(call), closed, 1e-9 * closed) << platform << " " << tokens;
        EXPECT_GT(closed, before);
        before = closed;
        for (const CollectiveEdge& edge : group.model.plan(call).edges) {
          EXPECT_GE(edge.bytes, edge.payload);
        }
      }
    }
  }
}

TEST(Exchange, ARackHasOneEdgeAGpuAndBeatsInfiniBand) {
  const CollectiveCall call = dispatch_of(Exchange::kDeepEpLowLatency, 128);
  const Group rack("device: gb200", 32);
  EXPECT_EQ(rack.model.plan(call).edges.size(), 32U);
  EXPECT_LT(3 * rack.time(call), Group("device: b200", 32).time(call));
}

TEST(Exchange, ANearRelativeTakesTheConstantsAtItsOwnLinks) {
  const CollectiveCall in_rack = dispatch_of(Exchange::kNvlinkTwoSided, 128);
  const Group measured("device: gb200", 32);
  const Group relative("device: gb300", 32);
  EXPECT_EQ(relative.time(in_rack), measured.time(in_rack));
  EXPECT_EQ(measured.model.basis(in_rack), "fitted");
  EXPECT_EQ(relative.model.basis(in_rack), "datasheet");
  const CollectiveCall across = dispatch_of(Exchange::kDeepEpLowLatency, 4096);
  EXPECT_NEAR(Group("device: b200", 32).time(across) / Group("device: b300", 32).time(across), 2, 0.05);
}

TEST(Exchange, TheFullestRankOrTheBusiestExpertsSetThePace) {
  const Group rack("device: gb200", 32);
  const CollectiveCall even = dispatch_of(Exchange::kDeepEpLowLatency, 8192);
  CollectiveCall one_prompt = even;
  one_prompt.exchange.mean_tokens = 256;
  EXPECT_EQ(rack.time(one_prompt), rack.time(even));
  EXPECT_DOUBLE_EQ(32 * rack.model.plan(one_prompt).edges[0].payload, rack.model.plan(even).edges[0].payload);
  CollectiveCall skewed = dispatch_of(Exchange::kDeepEpLowLatency, 4096);
  skewed.exchange.imbalance = 2;
  EXPECT_EQ(rack.time(skewed), rack.time(even));
}

}  // namespace
}  // namespace kernelsight
