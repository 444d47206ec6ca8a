#include "plugin/network/fault_schedule.hpp"

#include <algorithm>
#include <simgrid/s4u/Actor.hpp>

#include "plugin/network/simgrid_shim.hpp"

namespace kernelsight {

void FaultSchedule::start() {
  schedule_next();
}

void FaultSchedule::schedule_next() {
  const Seconds next =
      std::min(begun_ < faults_.size() ? faults_[begun_].time : kNever, ends_.empty() ? kNever : ends_.begin()->first);
  if (next < kNever) {
    transport_.at(transport_.origin() + next, [this, next] { apply(next); });
  }
}

/// All of one instant together, before any flow looks for another route. Beginnings come first, so that a target on
/// which one fault ends as the next begins is never in a third state.
void FaultSchedule::apply(Seconds time) {
  LivePlatform& platform = transport_.platform();
  for (; begun_ < faults_.size() && faults_[begun_].time == time; ++begun_) {
    const Fault& fault = faults_[begun_];
    if (const std::int64_t id = platform.begin_fault(fault); fault.end < kNever) {
      ends_.emplace(fault.end, id);
    }
  }
  for (; !ends_.empty() && ends_.begin()->first == time; ends_.erase(ends_.begin())) {
    platform.end_fault(ends_.begin()->second);
  }
  schedule_next();
}

void FaultSchedule::finish(simgrid::s4u::Host* actor_host) {
  if (ends_.empty()) {
    return;
  }
  // A daemon waits for them, as an Alarm would keep the Engine running.
  const auto body = [transport = transport_.shared_from_this(), ends = std::exchange(ends_, {})] {
    simgrid::s4u::this_actor::on_exit([transport, ends](bool /*killed*/) {
      for (const auto& [time, id] : ends) {
        transport->platform().end_fault_soon(id);
      }
    });
    simgrid::s4u::Actor::self()->daemonize();
    for (const auto& [time, id] : ends) {
      simgrid::s4u::this_actor::sleep_until(transport->origin() + time);
      transport->platform().end_fault_soon(id);
    }
  };
  add_actor("kernelsight-faults", actor_host, body, kOwnStack);
}

}  // namespace kernelsight
