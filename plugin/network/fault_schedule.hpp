// The entries of `faults`, at work.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "plugin/network/transport.hpp"
#include "plugin/platform/traffic.hpp"

namespace kernelsight {

class FaultSchedule {
 public:
  /// `faults` are in order of time.
  FaultSchedule(Transport& transport, std::vector<Fault> faults) : transport_(transport), faults_(std::move(faults)) {}

  void start();
  /// From an actor, once the transport has stopped. Others may share the platform, so the faults in force still end
  /// when they are due, or else when the Engine's last actor does.
  void finish(simgrid::s4u::Host* actor_host);

 private:
  void schedule_next();
  void apply(Seconds time);

  Transport& transport_;
  std::vector<Fault> faults_;
  std::size_t begun_ = 0;
  std::multimap<Seconds, std::int64_t> ends_;  // the platform's ids; of those that end together, the oldest is first
};

}  // namespace kernelsight
