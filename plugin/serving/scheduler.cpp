#include "plugin/serving/scheduler.hpp"

#include <algorithm>
#include <limits>

#include "plugin/serving/sglang/sglang_scheduler.hpp"
#include "plugin/serving/trtllm/trtllm_scheduler.hpp"
#include "plugin/serving/vllm/vllm_scheduler.hpp"

namespace kernelsight {

std::optional<Job> Scheduler::abort(std::int64_t serial) {
  for (RankScheduler* rank : all_) {
    if (Sequence* sequence = rank->abort(serial)) {
      return sequence->job;
    }
  }
  const auto queued = std::find_if(undealt_.begin(), undealt_.end(), [&](auto& job) { return job.serial == serial; });
  if (queued == undealt_.end()) {
    return std::nullopt;
  }
  Job job = std::move(*queued);
  undealt_.erase(queued);
  return job;
}

bool Scheduler::wants_schedule() const {
  return !undealt_.empty() || std::any_of(all_.begin(), all_.end(), [](auto* rank) { return rank->wants_schedule(); });
}

int Scheduler::steady_steps() const {
  int steps = std::numeric_limits<int>::max();
  for (std::size_t rank = 0; rank < all_.size() && steps > 0; ++rank) {
    steps = std::min(steps, all_[rank]->steady_steps());
  }
  return steps;
}

void Scheduler::advance(int steps) {
  for (RankScheduler* rank : all_) {
    rank->advance(steps);
  }
}

std::unique_ptr<Scheduler> make_scheduler(const SchedulerSetup& setup) {
  switch (setup.engine.kind) {
    case EngineKind::kSglang:
      return std::make_unique<SglangScheduler>(setup);
    case EngineKind::kTrtllm:
      return std::make_unique<TrtllmScheduler>(setup);
    case EngineKind::kVllm:
      break;
  }
  return std::make_unique<VllmScheduler>(setup);
}

}  // namespace kernelsight
