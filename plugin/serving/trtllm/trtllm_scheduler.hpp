// The scheduler of TensorRT-LLM's PyTorch backend. Steps are mixed: the decodes, then the prompts that fit beside them.
#pragma once

#include <cstdint>
#include <deque>

#include "plugin/serving/phased_rank.hpp"
#include "plugin/serving/scheduler.hpp"

namespace kernelsight {

class TrtllmRank final : public PhasedRank {
 public:
  using PhasedRank::PhasedRank;

  /// Opens a batch with the decodes, and starts the loads that there is room for. Returns the tokens of the prompts
  /// that would fit beside them.
  int begin_batch();
  void finish_batch(bool takes_prompts);

  int decodes() const { return decodes_; }
  int decode_tokens() const { return engine_.max_num_batched_tokens - budget_; }
  std::int64_t prompt_tokens() const;

 private:
  int steps_without_admission() const override;
  void evict() override;
  int walk_prompts(bool commit);
  int chunk_of(int owed, int budget) const;
  std::int64_t promised_blocks() const;

  int decodes_ = 0;
  bool holds_prompts_ = false;
};

class TrtllmScheduler final : public Scheduler {
 public:
  explicit TrtllmScheduler(const SchedulerSetup& setup);

  void add(int rank, Job job) override;
  void schedule() override;
  void advance(int steps) override;

 private:
  void deal();
  bool balancing_holds(bool all_have_prompts);
  bool batching_holds(int prompt_tokens);

  EngineSettings engine_;
  std::deque<TrtllmRank> ranks_;
  int steps_unbalanced_ = 0;  // it runs on whether or not a prompt waits
  int steps_held_ = 0;
};

}  // namespace kernelsight
