#include "plugin/serving/sglang/sglang_scheduler.hpp"

#include <algorithm>
#include <limits>

namespace kernelsight {
namespace {

constexpr double kRatioDecaySteps = 600;
constexpr double kLeastRatioShare = 0.14;
constexpr int kStepsAfterRetraction = 20;  // that the ratio then leaves room for

}  // namespace

double SglangRank::reserve_ratio() const {
  const double least = kLeastRatioShare * first_ratio_;
  return std::max(least, ratio_ - (first_ratio_ - least) * static_cast<double>(decode_steps_) / kRatioDecaySteps);
}

void SglangRank::receive() {
  if (!last_was_decode_ || ++steps_unreceived_ >= engine_.sglang.receive_interval || running_.empty()) {
    steps_unreceived_ = 0;
    received_ = tickets_;
  }
}

bool SglangRank::add_prompts() {
  if (running_.empty()) {
    ratio_ = first_ratio_;
    decode_steps_ = 0;
  }
  receive();
  if (!engine_.enable_chunked_prefill) {
    budget_ = std::numeric_limits<int>::max();
  } else if (engine_.sglang.mixed_chunks) {
    budget_ = std::max(1, budget_ - static_cast<int>(running_.size()));
  }
  prefill_tokens_ = engine_.sglang.max_prefill_tokens;
  join_loaded();
  continue_prompts();
  admit();
  return !open().entries.empty();
}

void SglangRank::finish_batch(bool decodes_stall) {
  last_was_decode_ = open().entries.empty() && !decodes_stall;
  if (last_was_decode_ || (engine_.sglang.mixed_chunks && !decodes_stall)) {
    ++decode_steps_;
    add_decodes();
  }
  open().only_decodes = open().only_decodes && last_was_decode_;
  close_batch();
}

// Fewest outputs first, then the longest prompt; with drafts, the newest.
void SglangRank::evict() {
  const auto goes_before = [](const Sequence* a, const Sequence* b) {
    return std::pair(a->out, -a->prompt) < std::pair(b->out, -b->prompt);
  };
  preempt(engine_.speculation.draft_tokens > 0 ? *running_.back()
                                               : **std::min_element(running_.rbegin(), running_.rend(), goes_before),
          running_.front()->job.prefilled_elsewhere);
  received_ = std::max(received_, open().preempted.back()->ticket);
  double outputs = 0;
  double limits = 0;
  for (const Sequence* sequence : running_) {
    outputs += sequence->out + kStepsAfterRetraction;
    limits += sequence->output_limit;
  }
  ratio_ = std::min(1.0, outputs / limits);
  decode_steps_ = 0;
}

int SglangRank::steps_without_admission() const {
  if (may_have_prompts_) {
    return 0;
  }
  if (waiting_.empty() || full_at_ == departures_) {
    return std::numeric_limits<int>::max();
  }
  return (*waiting_.begin())->ticket > received_ ? engine_.sglang.receive_interval - 1 - steps_unreceived_ : 0;
}

void SglangRank::advance(int steps) {
  PhasedRank::advance(steps);
  decode_steps_ += steps;
  if (running_.empty() || steps_unreceived_ + steps >= engine_.sglang.receive_interval) {
    received_ = tickets_;
  }
  steps_unreceived_ = running_.empty() ? 0 : (steps_unreceived_ + steps) % engine_.sglang.receive_interval;
}

// Beside one rank's prefill the others decode, unless they would have to draft.
void SglangScheduler::schedule() {
  bool prefills = false;
  for (SglangRank& rank : ranks_) {
    rank.open_batch();
    prefills = rank.add_prompts() || prefills;
  }
  for (SglangRank& rank : ranks_) {
    rank.finish_batch(prefills && drafts_);
  }
}

}  // namespace kernelsight
