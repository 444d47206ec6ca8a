// Runs of decode steps with an unchanging batch, taken at once. A run ends before a completion, an admission or a
// block shortage. It takes the same blocks from the free list as single steps would, and so evicts the same keys.
#include <algorithm>

#include "plugin/serving/rank_scheduler.hpp"

namespace kernelsight {

int RankScheduler::steady_steps() const {
  for (std::size_t i = 0; i < batches_.size(); ++i) {
    if (!batches_[i].only_decodes || batches_[i].entries.size() != running_.size()) {
      return 0;
    }
  }
  int steps = cache_.has_window() || engine_.speculation.draft_tokens > 0 ? 0 : steps_without_admission();
  if (steps == 0) {
    return 0;
  }

  // Under async scheduling a request leaves the batch one step before it ends.
  const int margin = engine_.async_scheduling ? 2 : 1;
  for (const Sequence* sequence : running_) {
    if (sequence->out == 0 || sequence->computed <= sequence->prompt ||
        sequence->in_batches != static_cast<int>(batches_.size())) {
      return 0;
    }
    steps = std::min(
        {steps, sequence->output_limit - sequence->out - margin, engine_.max_model_len - 1 - sequence->computed});
  }
  const auto fits = [this](int ahead) {
    std::int64_t needed = 0;
    for (const Sequence* sequence : running_) {
      needed += cache_.shortfall(sequence->blocks, sequence->computed + ahead);
    }
    return needed <= cache_.pool().free();
  };
  while (steps > 0 && !fits(steps)) {
    steps /= 2;
  }
  return std::max(steps, 0);
}

void RankScheduler::advance(int steps) {
  steps_ += steps;
  for (Sequence* sequence : running_) {
    sequence->out += steps;
    sequence->computed += steps;
    cache_.grow(*sequence, sequence->computed);
    cache_.publish(*sequence, std::min(sequence->computed, sequence->known()));
  }
  for (std::size_t i = 0; i < batches_.size(); ++i) {
    for (BatchEntry& entry : batches_[i].entries) {
      entry.computed_before += steps;
    }
  }
}

}  // namespace kernelsight
