// SGLang's scheduler. A step is all prefill or all decode, and prefill goes first.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "plugin/serving/phased_rank.hpp"
#include "plugin/serving/scheduler.hpp"

namespace kernelsight {

/// The look ahead of the path that benchmarks take: whether, at the moment that each request ends, the free tokens
/// exceed the number still alive. Each request is its remaining output, then the tokens that it holds.
bool outlasts_every_request(std::vector<std::pair<double, double>> requests, double free_tokens);

class SglangRank final : public PhasedRank {
 public:
  using PhasedRank::PhasedRank;

  /// Into the open batch. Returns whether there are any.
  bool add_prompts();
  /// Adds the decodes, unless they must stall, and closes the batch.
  void finish_batch(bool decodes_stall);
  void advance(int steps) override;

 private:
  int steps_without_admission() const override;
  void evict() override;
  void receive();
  /// The share of their remaining output that is reserved for the running requests.
  double reserve_ratio() const;

  // admission.cpp
  void continue_prompts();
  void admit();
  Sequence* next_in_queue();
  bool admit_prefilled(Sequence& sequence);
  bool has_memory_for(const Sequence& sequence, double reserved) const;
  int chunk_of(int owed) const;
  double free_tokens(std::int64_t taken_blocks) const;

  const bool benchmark_path_ = !engine_.enable_prefix_caching;
  const double first_ratio_ = std::min(1.0, 0.7 * engine_.sglang.conservativeness);
  double ratio_ = first_ratio_;
  std::int64_t decode_steps_ = 0;  // since ratio_ was set
  int steps_unreceived_ = 0;       // decode steps since new requests were last looked at
  bool last_was_decode_ = false;
  std::int64_t received_ = 0;  // the last ticket seen
  std::int64_t full_at_ = -1;  // `departures_` when an admission last failed for slots or memory
  int prefill_tokens_ = 0;     // what is left of max_prefill_tokens
  bool may_have_prompts_ = false;
};

class SglangScheduler final : public Scheduler {
 public:
  explicit SglangScheduler(const SchedulerSetup& setup) : drafts_(setup.engine.speculation.draft_tokens > 0) {
    make_ranks(setup, ranks_);
  }

  void schedule() override;

 private:
  bool drafts_;
  std::deque<SglangRank> ranks_;
};

}  // namespace kernelsight
