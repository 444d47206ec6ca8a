#include "plugin/serving/phased_rank.hpp"

#include <algorithm>

namespace kernelsight {

bool PhasedRank::has_room(Sequence& sequence, int tokens) {
  if (cache_.has_window()) {
    cache_.slide(sequence);
  }
  return cache_.shortfall(sequence.blocks, sequence.computed + tokens) <= cache_.pool().free();
}

int PhasedRank::decode_end(const Sequence& sequence) const {
  return std::min(sequence.computed + 1 + engine_.speculation.draft_tokens, final_tokens(sequence));
}

bool PhasedRank::decodes_fit() {
  const std::int64_t most_each = cache_.shortfall(0, 1 + engine_.speculation.draft_tokens);
  if (most_each * std::ssize(running_) <= cache_.pool().free()) {
    return true;
  }
  std::int64_t needed = 0;
  for (Sequence* sequence : running_) {
    if (cache_.has_window()) {
      cache_.slide(*sequence);
    }
    needed += sequence->owed() == 1 ? cache_.shortfall(sequence->blocks, decode_end(*sequence)) : 0;
  }
  return needed <= cache_.pool().free();
}

void PhasedRank::preempt(Sequence& sequence, bool at_front) {
  std::erase(running_, &sequence);
  std::erase_if(open().entries, [&](const BatchEntry& entry) { return entry.sequence == &sequence; });
  requeue(sequence, at_front);
  open().preempted.push_back(&sequence);
}

void PhasedRank::add_decodes() {
  while (!decodes_fit()) {
    if (running_.size() > 1) {
      evict();
    } else {
      preempt(*running_.front(), true);
    }
  }
  std::vector<BatchEntry>& entries = open().entries;
  const int drafts = engine_.speculation.draft_tokens;
  const std::size_t prompts = entries.size();
  for (Sequence* sequence : running_) {
    // The engine learns that a request has ended only after it has launched the next step.
    const bool surplus = sequence->out + sequence->pending >= sequence->output_limit;
    const auto is_its = [&](const BatchEntry& entry) { return entry.sequence == sequence; };
    if (sequence->owed() != 1 || has_prompt(*sequence) || (surplus && sequence->job.prefill_only) ||
        (prompts > 0 && std::any_of(entries.data(), entries.data() + prompts, is_its))) {
      continue;
    }
    if (cache_.has_window()) {
      cache_.slide(*sequence);
    }
    cache_.grow(*sequence, decode_end(*sequence));
    cache_.publish(*sequence, std::min({sequence->computed + 1, sequence->known(), final_tokens(*sequence)}));
    entries.emplace_back(sequence, 1 + drafts, sequence->computed, drafts, 0, surplus);
    budget_ -= 1 + drafts;
  }
}

void PhasedRank::join_loaded() {
  for (std::size_t i = 0; i < set_aside_.size() && has_free_slot();) {
    Sequence& sequence = *set_aside_[i];
    if (sequence.state != SequenceState::kLoaded) {
      ++i;
      continue;
    }
    set_aside_.erase(set_aside_.begin() + static_cast<std::ptrdiff_t>(i));
    start_running(sequence);
    if (sequence.job.prefilled_elsewhere && sequence.out == 0) {
      sequence.computed = sequence.prompt;
      sequence.out = 1;
      open().joined.push_back({&sequence, 1});
      if (sequence.output_limit == 1) {
        end(sequence);
      }
    }
  }
}

}  // namespace kernelsight
