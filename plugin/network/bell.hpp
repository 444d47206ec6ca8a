// How one actor wakes another. A mailbox would be a network flow, with a simulated cost.
#pragma once

#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Semaphore.hpp>
#include <utility>

#include "support/units.hpp"

namespace kernelsight {

/// Has one listener. Rings that come before a wait, however many, end that wait at once.
class Bell {
 public:
  /// From any actor, or from SimGrid's kernel. Other actors may run before it returns.
  void ring() {
    const bool wakes = listening_ && !rung_;
    rung_ = true;
    if (wakes) {
      semaphore_->release();
    }
  }

  /// Waits for a ring or until the Engine's clock reads `deadline`. Returns whether it rang.
  bool wait_until(Seconds deadline) {
    const Seconds span = deadline - simgrid::s4u::Engine::get_clock();
    if (!rung_ && span > 0) {
      listening_ = true;
      bool timed_out = false;
      try {
        if (deadline == kNever) {
          semaphore_->acquire();
        } else {
          timed_out = semaphore_->acquire_timeout(span);
        }
      } catch (...) {
        listening_ = false;  // the listener is being killed
        throw;
      }
      listening_ = false;
      if (timed_out && rung_) {
        semaphore_->acquire();  // the ring coincided with the timeout: take its token
      }
    }
    return std::exchange(rung_, false);
  }

 private:
  simgrid::s4u::SemaphorePtr semaphore_ = simgrid::s4u::Semaphore::create(0);
  bool listening_ = false;
  bool rung_ = false;
};

}  // namespace kernelsight
