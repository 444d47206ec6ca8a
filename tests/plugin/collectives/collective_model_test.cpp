#include "plugin/collectives/collective_model.hpp"

#include <gtest/gtest.h>

#include <map>

#include "plugin/deployment/network_spec.hpp"
#include "plugin/platform/topology.hpp"

namespace kernelsight {
namespace {

using enum CollectiveOp;
using enum CollectiveLibrary;

struct Group {
  NetworkSpec spec;
  CollectiveModel model;

  Group(const std::string& platform, int gpus, CollectiveLibrary library = kNccl)
      : spec(read(platform, gpus)),
        model(*spec.topology(), first(gpus), load_collective_constants(nullptr, false), library) {}

  static NetworkSpec read(const std::string& platform, int gpus) {
    Warnings warnings;
    return read_platform_only(parse_yaml("platform: {" + platform + "}", "test.yaml"), gpus, warnings);
  }

  std::vector<int> first(int count) const {
    std::vector<int> gpus = spec.topology()->gpus();
    gpus.resize(static_cast<std::size_t>(count));
    return gpus;
  }

  /// The payload that leaves the first node.
  Bytes sent_off_node(const CollectivePlan& plan) const {
    Bytes sent = 0;
    for (const CollectiveEdge& edge : plan.edges) {
      if (spec.topology()->vertex(edge.from).node == 0 && spec.topology()->vertex(edge.to).node != 0) {
        sent += edge.payload;
      }
    }
    return sent;
  }
};

const std::vector<std::pair<std::string, int>> kGroups = {
    {"device: h100-sxm", 2},
    {"device: h100-sxm", 3},
    {"device: h100-sxm", 8},
    {"device: h100-sxm", 12},
    {"device: h100-sxm, fabric: {type: leaf-spine, oversubscription: 4}", 40},
    {"device: h20", 8},
    {"device: b200", 4},
    {"device: gb200", 72},
    {"device: gb200", 144},
    {"device: l40s", 16},
    {"device: rtx-4090", 2},
    {"device: h200-nvl", 4},
    {"device: gb10", 3},
};

TEST(CollectiveModel, NoEdgeBeatsItsLinksAndTimeGrowsWithinAnAlgorithm) {
  for (const auto& [platform, gpus] : kGroups) {
    for (const CollectiveLibrary library : {kNccl, kVllm, kVllmFused}) {
      const Group group(platform, gpus, library);
      for (const CollectiveOp op : {kAllReduce, kAllGather, kReduceScatter, kAllToAll, kSendReceive}) {
        std::map<std::string_view, Seconds> last;
        for (Bytes bytes = 1; bytes < 8 * kGiB && (library == kNccl || op == kAllReduce); bytes *= 5) {
          SCOPED_TRACE(platform + " x" + std::to_string(gpus) + " at " + std::to_string(bytes));
          const CollectivePlan plan = group.model.plan(op, bytes);
          ASSERT_GT(plan.rounds, 0);
          for (const CollectiveEdge& edge : plan.edges) {
            ASSERT_TRUE(edge.from != edge.to && edge.payload > 0 && edge.bytes >= edge.payload);
          }
          const Seconds time = idle_time(*group.spec.topology(), plan);
          ASSERT_GE(time, last[plan.algorithm]);
          last[plan.algorithm] = time;
        }
      }
    }
  }
}

TEST(CollectiveModel, OneGpuHasNothingToSend) {
  const CollectivePlan plan = Group("device: h100-sxm", 1).model.plan(kAllReduce, kGiB);
  EXPECT_EQ(plan.latency, 0);
  EXPECT_TRUE(plan.edges.empty());
}

TEST(CollectiveModel, FollowsVllmsChoiceOfKernel) {
  const auto choice = [](const char* device, int gpus, CollectiveLibrary library, Bytes bytes) {
    return Group(std::string("device: ") + device, gpus, library).model.plan(kAllReduce, bytes).algorithm;
  };
  EXPECT_EQ(choice("h100-sxm", 8, kVllm, kMiB / 4 - 1), "one-shot");
  EXPECT_EQ(choice("h100-sxm", 8, kVllm, kMiB / 4), "symmetric-memory");
  EXPECT_EQ(choice("h100-sxm", 8, kVllm, 64 * kMiB), "nvls");
  EXPECT_EQ(choice("h100-sxm", 4, kVllm, kMiB / 2), "two-shot");
  EXPECT_EQ(choice("h100-sxm", 2, kVllm, 4 * kMiB), "one-shot");
  EXPECT_EQ(choice("h100-sxm", 4, kVllmFused, kMiB), "fused");
  EXPECT_EQ(choice("h100-sxm", 4, kVllmFused, 2 * kMiB), "two-shot");
  EXPECT_EQ(choice("b200", 4, kVllmFused, 16 * kMiB), "fused");
  EXPECT_EQ(choice("a100-80gb-sxm", 8, kVllmFused, 4 * kMiB), "two-shot");
  EXPECT_EQ(choice("a100-80gb-sxm", 8, kVllmFused, 8 * kMiB), "ring");
  EXPECT_EQ(choice("l40s", 2, kVllm, 1024), "one-shot");
  EXPECT_EQ(choice("l40s", 4, kVllm, 1024), "ring");
  EXPECT_EQ(choice("h200-nvl", 4, kVllmFused, 1024), "ring");
  EXPECT_EQ(choice("gb200", 8, kVllm, 1024), "ring");
}

TEST(CollectiveModel, SendsWhatEachAlgorithmMustAcrossNodes) {
  const Group two("device: h100-sxm", 16);
  EXPECT_NEAR(two.sent_off_node(two.model.plan(kAllReduce, kGiB)), kGiB, 1);
  EXPECT_NEAR(two.sent_off_node(two.model.plan(kAllGather, kGiB)), kGiB * 15 / 16, 1);
  EXPECT_NEAR(two.sent_off_node(two.model.plan(kAllToAll, kGiB)), 8 * kGiB / 2, 1);
  EXPECT_NEAR(two.sent_off_node(two.model.plan(kSendReceive, kGiB)), kGiB, 1);
}

TEST(CollectiveModel, LargeAllToAllKeepsItsBytesOnFewEdges) {
  const Group group("device: h100-sxm", 256);
  const CollectivePlan plan = group.model.plan(kAllToAll, kGiB);
  EXPECT_LE(plan.edges.size(), 4 * 256U);
  EXPECT_NEAR(group.sent_off_node(plan), 8 * kGiB * 248 / 256, 1);
}

TEST(CollectiveModel, AnNvlinkRackUsesNoNic) {
  const Group rack("device: gb200", 72);
  for (const CollectiveEdge& edge : rack.model.plan(kAllToAll, kGiB).edges) {
    for (const int link : rack.spec.topology()->route(edge.from, edge.to)) {
      EXPECT_EQ(rack.spec.topology()->link(link).kind, LinkKind::kNvlink);
    }
  }
}

}  // namespace
}  // namespace kernelsight
