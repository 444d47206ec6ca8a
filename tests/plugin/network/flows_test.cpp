// Transfers, competing traffic, faults and disks against closed forms.
#include <fmt/core.h>

#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Link.hpp>

#include "plugin/deployment/network_spec.hpp"
#include "plugin/network/engine_platform.hpp"
#include "plugin/platform/graph.hpp"
#include "support/files.hpp"
#include "support/random.hpp"
#include "tests/plugin/network/network_rig.hpp"

namespace kernelsight::testing {
namespace {

namespace s4u = simgrid::s4u;
using namespace std::string_literals;

constexpr Seconds kNicRoute = 2.5e-6;
constexpr Seconds kClose = 2e-9;
constexpr Seconds kBarLatency = 2e-5;
const std::string kFourNodes = "platform: {device: h100-sxm, nodes: 4}\n";

std::function<void()> wait_for(Seconds time) {
  return [time] { s4u::this_actor::sleep_for(time); };
}

TEST(Flows, ALoneTransferTakesLatencyPlusBytesOverBandwidth) {
  for (const std::string fidelity : {"analytic", "auto", "flows", "expanded"}) {
    in_fork([&] {
      Rig rig("platform: {device: h100-sxm, nodes: 2, nvlink_latency: 2.5us}\nnetwork: {fidelity: " + fidelity + "}");
      rig.run({[&] {
        const Seconds first = rig.send("node0-gpu0", "node0-gpu1", 1e6).time;
        EXPECT_NEAR(first, 5e-6 + 1e6 / 450e9, kClose);
        EXPECT_NEAR(rig.send("node0-gpu0", "node1-gpu0", 1e9).time - first, kNicRoute + 0.02, kClose);
      }});
      EXPECT_NEAR(rig.bytes_on("node0-nic0-up"), 1e9, 1);
      EXPECT_EQ(rig.bytes_on("node0-nic0-down"), 0);
    });
  }
}

TEST(Flows, UsersSeeTheTrueLatencyAndTheDevice) {
  in_fork([] {
    Rig rig(kFourNodes);
    EXPECT_EQ(device_of_host(Rig::host("node1-gpu3"))->id, "h100-sxm");
    EXPECT_EQ(device_of_host(Rig::host("node1-cpu")), nullptr);
    rig.run({[&] {
      std::vector<s4u::Link*> links;
      double latency = 0;
      Rig::host("node0-gpu0")->route_to(Rig::host("node0-gpu1"), links, &latency);
      EXPECT_DOUBLE_EQ(latency, 1e-6);
      s4u::Comm::sendto(Rig::host("node0-gpu0"), Rig::host("node0-gpu1"), 450'000'000);
      EXPECT_NEAR(Rig::now(), 1e-6 + 1e-3, kClose);
    }});
  });
}

TEST(Flows, RoutesOfDifferentLengthsShareByMaxMin) {
  in_fork([] {
    // Three flows share node1's NIC until the two short ones end; the fourth has what `long` leaves of node0's.
    Rig rig(
        "platform: {device: h100-sxm, nodes: 4, fabric: {type: leaf-spine, nodes_per_leaf: 2}}\n"
        "traffic: [{name: long, from: node0-gpu0, to: node1-gpu0, size: 100GB},\n"
        "  {name: short, type: incast, from: [node2-gpu0, node3-cpu], to: node1-gpu0, size: 50GB},\n"
        "  {name: beside, from: node0-gpu0, to: node2-gpu0, size: 50GB}]");
    rig.run({wait_for(5)});
    const std::vector<Seconds> ends = {4, 3, 3, 1.5};
    ASSERT_EQ(rig.result.traffic.size(), ends.size());
    for (std::size_t flow = 0; flow < ends.size(); ++flow) {
      EXPECT_NEAR(rig.result.traffic[flow].end, ends[flow], kBarLatency);
    }
    for (const LinkResult& link : rig.result.links) {
      for (const Bytes bytes : link.bytes_by_interval) {
        EXPECT_LE(bytes, 1.0001 * link.bandwidth * rig.result.interval) << link.name;
      }
    }
  });
}

TEST(Flows, SimGridAgreesWithTheClosedFormOnRandomTransfers) {
  const auto end_of = [](int seed, const std::string& fidelity) {
    return numbers_from_fork([&] {
      Rig rig(
          "platform: {device: l40s, nodes: 6, fabric: {type: fat-tree, spines: 2, cores: 4, oversubscription: 2}}\n"
          "network: " +
          fidelity);
      Random random(seed, "transfers");
      const auto gpu = [&] {
        return Rig::host(fmt::format("node{}-gpu{}", random.integer(0, 5), random.integer(0, 7)));
      };
      std::vector<Transfer> transfers(60);
      for (Transfer& transfer : transfers) {
        transfer = {gpu(), gpu(), 1e10 * (0.1 + random.uniform())};
      }
      std::vector<Seconds> end;
      rig.run({[&] { end = {Rig::await([&](WorkDone done) { rig.network->send("", transfers, done); }).time}; }});
      return end;
    });
  };
  for (int seed = 0; seed < 8; ++seed) {
    EXPECT_NEAR(end_of(seed, "flows").at(0), end_of(seed, "analytic").at(0), kBarLatency);
  }
}

TEST(Graph, ACutIsAsWideAsItsNarrowestPlace) {
  const Deployment deployment = deployment_of(
      "platform: {device: h100-sxm, nodes: 2, fabric: {type: leaf-spine, spines: 4, oversubscription: 2}}");
  const Topology& topology = *deployment.network->topology();
  EXPECT_DOUBLE_EQ(cut_bandwidth(topology, topology.nodes()[0].gpus, topology.nodes()[1].gpus), 200e9);
  EXPECT_NE(to_graphviz(topology).find("leaf1-spine3-up"), std::string::npos);
  EXPECT_DOUBLE_EQ(deployment.network->in_use.switch_ports, 8 + 2 * 4);
}

TEST(Flows, AnOversubscribedLeafIsTheBottleneck) {
  in_fork([] {
    Rig rig(
        "platform: {device: h100-sxm, nodes: 2, fabric: {type: leaf-spine, oversubscription: 4}}\n"
        "traffic: [{from: node0, to: node1, size: 50GB}]");
    rig.run({wait_for(5)});
    EXPECT_NEAR(rig.result.traffic.back().end, 4, kBarLatency);
  });
}

TEST(Flows, TrafficRepeatsAndNeverKeepsTheEngineRunning) {
  in_fork([] {
    Rig rig(
        kFourNodes +
        "traffic: [{name: a, type: periodic, from: node0-gpu0, to: node1-gpu0, size: 1GB, period: 1s, start: 0.5s},\n"
        "  {name: b, type: poisson, from: node2-gpu0, to: node3-gpu0, size: 10MB, load: 0.2},\n"
        "  {name: c, type: all-reduce, hosts: [node2-gpu1, node3-gpu1], size: 1GB, period: 1s},\n"
        "  {name: d, from: node0-gpu2, to: node1-gpu2, size: 1000TB}, {from: node0, to: node1, size: 1GB, start: 1h}]");
    rig.run({wait_for(3)});
    EXPECT_NEAR(Rig::now(), 3, kClose);
    std::map<std::string, int> counts;
    for (const FlowResult& flow : rig.result.traffic) {
      ++counts[flow.name];
      if (flow.name == "a" || (flow.name == "c" && flow.end < kNever)) {
        EXPECT_NEAR(flow.end - flow.start, flow.idle_time, 10 * kClose);
      }
    }
    EXPECT_EQ(counts["a"], 3);
    EXPECT_NEAR(counts["b"], 3000, 200);
    EXPECT_GE(counts["c"], 3);
    EXPECT_NEAR(rig.bytes_on("node0-nic2-up"), 150e9, 1e6);
    EXPECT_EQ(rig.warnings.at(0).code, "traffic_never_started");
  });
}

TEST(Flows, ATrainingJobComputesBetweenItsAllReduces) {
  in_fork([] {
    Rig rig(kFourNodes + "traffic: [{type: all-reduce, hosts: [node2, node3], size: 1GB, compute: 0.5s, count: 3}]");
    rig.run({wait_for(3)});
    const std::vector<FlowResult>& rounds = rig.result.traffic;
    ASSERT_EQ(rounds.size(), 3);
    EXPECT_NEAR(rounds[1].start, rounds[0].end + 0.5, kClose);
    EXPECT_NEAR(rounds[2].start, rounds[1].end + 0.5, kClose);
  });
}

TEST(Faults, AFlowFailsWhenItsReceiverDies) {
  in_fork([] {
    Rig rig(kFourNodes + "faults: [{at: 1s, gpu: node1-gpu0}]");
    rig.run({[&] {
      const Rig::Ended ended = rig.send("node0-gpu0", "node1-gpu0", 100e9);
      EXPECT_FALSE(ended.succeeded);
      EXPECT_NEAR(ended.time, 1, kClose);
    }});
    EXPECT_NEAR(rig.bytes_on("node1-nic0-down"), 50e9, 1e6);
  });
}

TEST(Faults, AFlowSlowsWithItsLinkAndSpeedsUpAgain) {
  for (const std::string start : {"0s", "1s", "2s"}) {
    in_fork([&] {
      Rig rig(kFourNodes + "traffic: [{from: node0-gpu0, to: node1-gpu0, size: 100GB, start: " + start +
              "}]\nfaults: [{at: 0.5s, link: node0-nic0, factor: 0.2, until: 2s}]");
      rig.run({wait_for(5)});
      EXPECT_NEAR(rig.result.traffic[0].end, start == "0s" ? 3.2 : start == "1s" ? 3.8 : 4, kBarLatency);
    });
  }
}

TEST(Faults, AFlowGoesRoundAFailedLinkOrFails) {
  in_fork([] {
    Rig rig(
        kFourNodes +
        "traffic: [{from: node0-gpu0, to: node1-gpu0, size: 100GB}, {from: node2-gpu0, to: node3-gpu0, size: 1TB},\n"
        "  {from: node1-gpu5, to: node0-gpu5, size: 1TB}]\nengine: {tensor_parallel_size: 8}\n"
        "faults: [{at: 0.5s, link: node0-nic0}, {at: 1s, link: 'node2-nic*', duration: 1s},\n"
        "  {at: 1s, gpu: node0-gpu5, slowdown: 2}, {at: 3s, gpu: node0-gpu5, type: die}]");
    rig.run({wait_for(5)});
    EXPECT_NEAR(rig.result.traffic[0].end, 2, kBarLatency);
    EXPECT_NEAR(rig.bytes_on("node0-nic0-up"), 25e9, 1e6);
    EXPECT_NEAR(rig.bytes_on("node0-nic1-up"), 75e9, 1e6);
    EXPECT_TRUE(rig.result.traffic[1].failed);
    EXPECT_TRUE(rig.result.traffic[2].failed);
    EXPECT_EQ(rig.recoveries.at(0), 2);
    EXPECT_EQ(rig.speeds, (std::vector<std::pair<Seconds, double>>{{1, 0.5}, {3, 0}}));
  });
}

TEST(Stores, TheSlowerOfDiskAndLinksSetsTheTime) {
  in_fork([] {
    Rig rig("platform: {device: h100-sxm, storage: [{name: store, bandwidth: 1GB/s}]}");
    const CacheTierSpec disk{.kind = TierKind::kDisk, .read_bandwidth = 4e9, .write_bandwidth = 2e9, .latency = 0.1};
    CacheTierSpec shared = disk;
    shared.kind = TierKind::kShared;
    shared.host = "store";
    const std::vector gpus = {Rig::host("node0-gpu0"), Rig::host("node0-gpu1")};
    rig.run({[&] {
      Store& local = rig.network->store(0, disk, gpus[0]);
      EXPECT_NEAR(Rig::await([&](WorkDone done) { local.read(gpus, 2e9, done); }).time, 1.1, kClose);
      EXPECT_NEAR(Rig::await([&](WorkDone done) { local.write(gpus, 2e9, done); }).time, 3.2, kClose);
      Store& remote = rig.network->store(0, shared, gpus[0]);
      EXPECT_NEAR(Rig::await([&](WorkDone done) { remote.read(gpus, 2e9, done); }).time, 7.3, kBarLatency);
      local.read(gpus, 1e15, [](Seconds, bool) { ADD_FAILURE() << "called after the end"; });
      s4u::this_actor::sleep_for(1);
    }});
    EXPECT_NEAR(Rig::now(), 8.3, kBarLatency);
  });
}

TEST(Embedding, TwoDeploymentsShareThePlatformButNoGpu) {
  in_fork([] {
    const std::string keys = "platform: {device: h100-sxm}\nengine: {tensor_parallel_size: 4}";
    const Rig first(keys);
    const Rig second(keys);
    EXPECT_EQ(second.network->gpus(0, 0).front(), Rig::host("node0-gpu4"));
    EXPECT_NE(error_of([&] { Rig third(keys); }).find("impossible placement"), std::string::npos);
  });
}

TEST(Embedding, HooksChoosePlacesAndPaths) {
  in_fork([] {
    Rig rig("platform: {device: h100-sxm, nodes: 2, fabric: {type: leaf-spine, spines: 4}}",
            {[](const std::string&, int, int) { return std::vector<std::string>{"node1-gpu6"}; },
             [](const std::string&, const std::string&, int paths) { return paths - 1; }});
    EXPECT_EQ(rig.network->gpus(0, 0).front(), Rig::host("node1-gpu6"));
    rig.run({[&] { rig.send("node0-gpu0", "node1-gpu0", 1e9); }});
    EXPECT_NEAR(rig.bytes_on("leaf0-spine3-up"), 1e9, 1);
  });
}

TEST(Embedding, APajeTraceShowsTheCollectives) {
  const std::string path = scratch_file("paje.trace", "");
  in_fork([&] {
    const s4u::Engine engine("test");
    for (const std::string& option : {"tracing:yes"s, "tracing/uncategorized:yes"s, "tracing/filename:" + path}) {
      s4u::Engine::set_config(option);
    }
    Rig rig(kFourNodes + "engine: {tensor_parallel_size: 16}");
    const StepTraffic traffic{0, {{{CollectiveOp::kAllReduce, RankGroup::kTensor, 64 * kMiB, 4}}}};
    rig.run({[&] { rig.step(0, traffic, 1, [](int) { return 1e-3; }); }});
  });
  const std::string trace = read_text(path, 1 << 24);
  EXPECT_NE(trace.find("node0-nic0-up"), std::string::npos);
  EXPECT_NE(trace.find("\n9 0.00"), std::string::npos) << "no link's use rises";  // 9 is PajeAddVariable
}

TEST(Embedding, AnotherNetworkModelIsKeptAndWarnedOf) {
  in_fork([] {
    new s4u::Engine("test");
    s4u::Engine::set_config("network/model:LV08");
    Rig rig(kFourNodes + "engine: {tensor_parallel_size: 2}");
    EXPECT_FALSE(rig.network->connect(0, 0, 0, 1)->try_claim([] {}));
    rig.run({[&] { EXPECT_GT(rig.send("node0-gpu0", "node1-gpu0", 1e3).time, 13 * kNicRoute); }});
    EXPECT_EQ(rig.warnings.at(0).code, "network_model");
  });
}

}  // namespace
}  // namespace kernelsight::testing
