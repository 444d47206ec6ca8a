// A Network with stand-ins for the serving actors.
#pragma once

#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>

#include "plugin/deployment/deployment.hpp"
#include "plugin/network/bell.hpp"
#include "plugin/network/network.hpp"
#include "plugin/network/simgrid_shim.hpp"
#include "plugin/runner/runner.hpp"
#include "tests/helpers.hpp"

namespace kernelsight::testing {

inline Deployment deployment_of(const std::string& keys) {
  return check_deployment(parse_yaml(
      "model: meta-llama/Llama-3.1-8B\nworkload: {requests: 1, rate: 1, input_tokens: 8, output_tokens: 8}\n" + keys,
      "test.yaml"));
}

class Rig {
 public:
  struct Ended {
    Seconds time = 0;
    bool succeeded = false;
  };

  explicit Rig(const std::string& keys, NetworkHooks hooks = {})
      : deployment(deployment_of(keys)), network(open_network(deployment, {}, std::move(hooks))) {}

  static simgrid::s4u::Host* host(const std::string& name) { return simgrid::s4u::Host::by_name(name); }
  static Seconds now() { return simgrid::s4u::Engine::get_clock(); }

  /// Blocks the calling actor until the work that `start` begins has ended.
  static Ended await(const std::function<void(WorkDone)>& start) {
    Bell bell;
    Ended ended;
    start([&](Seconds end, bool succeeded) {
      ended = {end, succeeded};
      bell.ring();
    });
    bell.wait_until(kNever);
    return ended;
  }

  Ended send(const std::string& from, const std::string& to, Bytes bytes) {
    return await([&](WorkDone done) { network->send("test", {{host(from), host(to), bytes}}, std::move(done)); });
  }

  /// Steps as a replica does, with `compute(step)` before the collectives. Returns the end of each step that succeeds.
  std::vector<Seconds> step(int replica, const StepTraffic& traffic, int steps,
                            const std::function<Seconds(int)>& compute, Seconds cover = 0) {
    const auto links = network->connect(0, replica, 0, 1);
    std::vector<Seconds> ends;
    Bell bell;
    bool held = false;
    for (Seconds time = now(); std::ssize(ends) < steps; ends.push_back(time)) {
      const Phase phase{.compute = compute(static_cast<int>(ends.size())), .traffic = &traffic, .cover = cover};
      const Seconds idle_end = time + links->idle_segments(phase).gpu_time();
      held = held || links->try_claim([&] {
        held = false;
        bell.ring();
      });
      while (held && bell.wait_until(idle_end)) {
      }
      if (held) {
        links->count_quiet(phase, 1, time, idle_end);
        time = idle_end;
        continue;
      }
      const Ended ended = await([&](WorkDone done) { links->run(phase, time, std::move(done)); });
      if (!ended.succeeded) {
        break;
      }
      time = ended.time;
    }
    return ends;
  }

  /// Runs each body as an actor, and finishes when the last has returned.
  void run(const std::vector<std::function<void()>>& bodies) {
    network->start([this](const simgrid::s4u::Host*, double speed, Seconds time) { speeds.emplace_back(time, speed); },
                   [this](Seconds time) { recoveries.push_back(time); });
    std::size_t left = bodies.size();
    for (const std::function<void()>& body : bodies) {
      add_actor("test", network->control_host(), [&] {
        body();
        if (--left == 0) {
          result = network->finish(now(), warnings);
        }
      });
    }
    engine.run();
    EXPECT_EQ(left, 0U);
  }

  Bytes bytes_on(const std::string& name) const {
    for (const LinkResult& link : result.links) {
      if (link.name == name) {
        return link.bytes;
      }
    }
    return 0;
  }

  simgrid::s4u::Engine& engine =
      simgrid::s4u::Engine::has_instance() ? *simgrid::s4u::Engine::get_instance() : *new simgrid::s4u::Engine("test");
  Deployment deployment;
  std::unique_ptr<Network> network;
  NetworkResult result;
  Warnings warnings;
  std::vector<std::pair<Seconds, double>> speeds;
  std::vector<Seconds> recoveries;
};

/// The numbers that `body` returns in a child process.
inline std::vector<double> numbers_from_fork(const std::function<std::vector<double>()>& body) {
  std::vector<double> numbers;
  const auto job = [&](std::size_t) {
    const std::vector<double> made = body();
    return std::string(reinterpret_cast<const char*>(made.data()), made.size() * sizeof(double));
  };
  run_jobs(1, job, [&](std::size_t, const JobResult& ended) {
    ASSERT_EQ(ended.status, 0) << ended.bytes;
    numbers.resize(ended.bytes.size() / sizeof(double));
    ended.bytes.copy(reinterpret_cast<char*>(numbers.data()), ended.bytes.size());
  });
  return numbers;
}

}  // namespace kernelsight::testing
