// An engine's scheduler: one data-parallel rank, or several that make their batches together. It has no clock.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "plugin/serving/rank_scheduler.hpp"

namespace kernelsight {

struct SchedulerSetup {
  const EngineSettings& engine;
  const MemoryPlan& memory;
  std::uint64_t seed = 0;
  std::vector<KvConnector*> connectors = {nullptr};  // one for each rank; may be null
};

class Scheduler {
 public:
  virtual ~Scheduler() = default;

  const std::vector<RankScheduler*>& ranks() const { return all_; }

  /// `rank` is the router's choice, which an engine with one queue for all ranks overrules.
  virtual void add(int rank, Job job) { all_[rank]->add(std::move(job)); }
  /// Ends a request wherever it is and returns it, unless it has ended already.
  std::optional<Job> abort(std::int64_t serial);
  /// The requests that no rank has yet.
  const std::deque<Job>& undealt() const { return undealt_; }

  bool wants_schedule() const;
  /// Makes and queues the next batch of every rank.
  virtual void schedule() = 0;

  // As RankScheduler's, for all ranks.
  int steady_steps() const;
  virtual void advance(int steps);

 protected:
  template <typename Rank>
  void make_ranks(const SchedulerSetup& setup, std::deque<Rank>& ranks) {
    for (KvConnector* connector : setup.connectors) {
      all_.push_back(&ranks.emplace_back(setup.engine, setup.memory, setup.seed, connector));
    }
  }

  std::deque<Job> undealt_;

 private:
  std::vector<RankScheduler*> all_;
};

std::unique_ptr<Scheduler> make_scheduler(const SchedulerSetup& setup);

}  // namespace kernelsight
