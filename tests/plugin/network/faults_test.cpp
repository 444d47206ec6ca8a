// Faults that overlap: the latest in force holds, and an end undoes only its own fault.
#include <fmt/core.h>

#include <array>
#include <simgrid/s4u/Link.hpp>

#include "support/random.hpp"
#include "tests/plugin/network/network_rig.hpp"

namespace kernelsight::testing {
namespace {

namespace s4u = simgrid::s4u;
using SpeedChanges = std::vector<std::pair<Seconds, double>>;

const std::string kTwoLeaves = "platform: {device: h100-sxm, nodes: 2, fabric: {type: leaf-spine, spines: 2}}\n";

double bandwidth_of(const std::string& name) {
  const s4u::Link* link = s4u::Link::by_name(name);
  return link->is_on() ? link->get_bandwidth() : 0;
}

/// Random faults on whole seconds, so that many begin or end together, and what the rule makes of them.
class OverlappingFaults {
 public:
  explicit OverlappingFaults(int seed) {
    Random random(seed, "faults");
    for (int index = 0; index < 10; ++index) {
      const auto at = static_cast<double>(random.integer(1, 8));
      const Seconds end = random.uniform() < 0.2 ? kNever : at + static_cast<double>(random.integer(1, 5));
      const double factor = std::array{0.0, 0.0, 0.25, 0.5, 1.0}[random.integer(0, 4)];
      faults_.push_back({static_cast<std::size_t>(random.integer(0, 3)), at, end, factor});
    }
  }

  std::string keys() const {
    std::string list;
    for (const Entry& fault : faults_) {
      const std::string effect = fault.factor == 0   ? "type: fail"
                                 : fault.factor == 1 ? "type: recover"
                                                     : fmt::format("factor: {}", fault.factor);
      list += fmt::format("{{{}, at: {}s, {}{}}}, ", kTargets[fault.target], fault.at, effect,
                          fault.end < kNever ? fmt::format(", until: {}s", fault.end) : "");
    }
    return "faults: [" + list + "]";
  }

  /// Of the part that the targets `first` to `last` cover.
  double factor_at(Seconds time, std::size_t first, std::size_t last) const {
    Entry latest{.factor = 1};
    for (const Entry& fault : faults_) {
      if (fault.target >= first && fault.target <= last && fault.at < time && time < fault.end &&
          fault.at >= latest.at) {
        latest = fault;
      }
    }
    return latest.factor;
  }

 private:
  static constexpr std::array kTargets = {"gpu: node0-gpu0", "node: node0", "link: leaf0-spine0", "link: '*-spine0'"};
  struct Entry {
    std::size_t target = 0;
    Seconds at = 0;
    Seconds end = 0;
    double factor = 0;
  };
  std::vector<Entry> faults_;
};

TEST(Faults, TheLatestInForceHoldsOnGpusNodesLinksAndSwitches) {
  for (int seed = 0; seed < 25; ++seed) {
    const OverlappingFaults faults(seed);
    SCOPED_TRACE(faults.keys());
    in_fork([&] {
      Rig rig(kTwoLeaves + faults.keys());
      const double full = bandwidth_of("leaf0-spine0-up");
      rig.run({[&] {
        for (int second = 0; second < 15; ++second) {
          const Seconds time = second + 0.5;
          s4u::this_actor::sleep_until(time);
          EXPECT_EQ(rig.speeds.empty() ? 1 : rig.speeds.back().second, faults.factor_at(time, 0, 1)) << time;
          EXPECT_EQ(bandwidth_of("leaf0-spine0-down"), full * faults.factor_at(time, 2, 3)) << time;
          EXPECT_EQ(bandwidth_of("leaf1-spine0-up"), full * faults.factor_at(time, 3, 3)) << time;
        }
      }});
    });
  }
}

TEST(Faults, AnEarlierFaultDoesNotShowBetweenTwoThatTouchOrEndTogether) {
  in_fork([] {
    Rig rig(kTwoLeaves +
            "faults: [{gpu: node0-gpu0, at: 1s, until: 4s}, {gpu: node0-gpu0, at: 2s, until: 3s, factor: 0.5},\n"
            "  {gpu: node0-gpu0, at: 3s, until: 4s, factor: 0.25}]");
    rig.run({[] { s4u::this_actor::sleep_for(5); }});
    EXPECT_EQ(rig.speeds, (SpeedChanges{{1, 0}, {2, 0.5}, {3, 0.25}, {4, 1}}));
  });
}

TEST(Faults, AnEndLeavesWhatTheEmbeddingProgramChanged) {
  in_fork([] {
    Rig rig(kTwoLeaves + "faults: [{link: node0-nic0, at: 1s, until: 2s}, {gpu: node0-gpu0, at: 1s, until: 2s}]");
    rig.run({[&] {
      s4u::Link::by_name("node0-nic0-up")->set_bandwidth(1e9);
      s4u::this_actor::sleep_until(1.5);
      Rig::host("node0-gpu0")->turn_off();
      s4u::this_actor::sleep_until(3);
      EXPECT_EQ(bandwidth_of("node0-nic0-up"), 1e9);
      EXPECT_EQ(rig.speeds.back().second, 0);
    }});
  });
}

TEST(Faults, DeploymentsOfOneEngineShareTheirFaultsWhichOutlastThem) {
  in_fork([] {
    Rig brief(kTwoLeaves +
              "faults: [{node: node0, at: 1s, until: 6s, factor: 0.5}, {link: node1-nic0, at: 1s, until: 1h}]");
    Rig other(kTwoLeaves + "faults: [{gpu: node0-gpu1, at: 2s, until: 3s}, {gpu: node0-gpu1, at: 5s, until: 7s}]");
    brief.network->start([](auto...) {}, [](Seconds) {});
    SpeedChanges seen_by_late;
    other.run({[&] {
      s4u::this_actor::sleep_until(4);
      brief.network->finish(4, brief.warnings);
      Rig late(kTwoLeaves);
      late.network->start([&](auto, double speed, Seconds time) { seen_by_late.emplace_back(time, speed); },
                          [](Seconds) {});
      s4u::this_actor::sleep_until(8);
      EXPECT_EQ(bandwidth_of("node1-nic0-up"), 0);
    }});
    EXPECT_EQ(other.speeds, (SpeedChanges{{1, 0.5}, {2, 0}, {3, 0.5}, {5, 0}, {7, 1}}));
    EXPECT_EQ(seen_by_late, (SpeedChanges{{0, 0.5}, {2, 1}}));
    EXPECT_EQ(Rig::now(), 8);
    EXPECT_EQ(bandwidth_of("node1-nic0-up"), 50e9);
  });
}

}  // namespace
}  // namespace kernelsight::testing
