// One rank's two passes: which requests the KV pool has room for, and which of those fit in the step's tokens.
#include <algorithm>
#include <limits>

#include "plugin/serving/trtllm/trtllm_scheduler.hpp"

namespace kernelsight {

int TrtllmRank::begin_batch() {
  const Batch& batch = open_batch();
  join_loaded();
  add_decodes();
  decodes_ = static_cast<int>(batch.entries.size());
  const int tokens = batch.preempted.empty() ? walk_prompts(false) : 0;
  holds_prompts_ = tokens > 0;
  return tokens;
}

void TrtllmRank::finish_batch(bool takes_prompts) {
  if (takes_prompts && holds_prompts_) {
    walk_prompts(true);
  }
  close_batch();
}

std::int64_t TrtllmRank::prompt_tokens() const {
  std::int64_t tokens = 0;
  const auto add = [&](const auto& sequences) {
    for (const Sequence* sequence : sequences) {
      tokens += sequence->prompt;
    }
  };
  add(running_);
  add(set_aside_);
  add(waiting_);
  return tokens;
}

// Decoding takes only blocks that were promised, or uses them up, so a head that was blocked stays so.
int TrtllmRank::steps_without_admission() const {
  const bool tier_may_help =
      connector_ != nullptr && !waiting_.empty() && !(*waiting_.begin())->job.prefilled_elsewhere;
  return holds_prompts_ || (tier_may_help && has_free_slot()) ? 0 : std::numeric_limits<int>::max();
}

void TrtllmRank::evict() {
  preempt(*running_.back(), true);
}

// A paused request may have grown past what a step holds, so it comes back in chunks in any case.
int TrtllmRank::chunk_of(int owed, int budget) const {
  if (owed <= budget) {
    return owed;
  }
  if (!engine_.enable_chunked_prefill && owed <= engine_.max_num_batched_tokens) {
    return 0;
  }
  const int unit = engine_.block_size <= engine_.max_num_batched_tokens ? engine_.block_size : 1;
  return std::max(0, budget / unit * unit);
}

std::int64_t TrtllmRank::promised_blocks() const {
  std::int64_t blocks = 0;
  const auto add = [&](const auto& sequences) {
    for (const Sequence* sequence : sequences) {
      const int goal = engine_.trtllm.reserves_output ? final_tokens(*sequence) : sequence->known();
      blocks += blocks_to_reach(sequence->blocks, sequence->computed, sequence->known(), goal);
    }
  };
  add(running_);
  add(set_aside_);
  return blocks;
}

// Loads take no tokens of the step, so they start in the trial walk already.
int TrtllmRank::walk_prompts(bool commit) {
  const int before = budget_;
  int budget = budget_;
  for (std::size_t i = 0; decodes_ < std::ssize(running_) && i < running_.size(); ++i) {
    Sequence& sequence = *running_[i];
    const int tokens = has_prompt(sequence) ? chunk_of(sequence.owed(), budget) : 0;
    if (tokens > 0 && !has_room(sequence, tokens)) {
      preempt(sequence, true);
      return before - budget;
    }
    if (tokens > 0 && commit) {
      run_chunk(sequence, tokens);
    }
    budget -= tokens;
  }

  std::int64_t slots = engine_.max_num_seqs - std::ssize(running_) - std::ssize(set_aside_);
  std::int64_t room = slots > 0 && !waiting_.empty() ? cache_.pool().free() - promised_blocks() : 0;
  bool alone = is_empty();
  for (auto next = waiting_.begin(); next != waiting_.end() && slots > 0;) {
    Sequence& sequence = **next++;
    cache_.look_up(sequence.job, sequence.known(), hit_);
    const int local = hit_.blocks * engine_.block_size;
    const int goal = engine_.trtllm.reserves_output ? final_tokens(sequence) : sequence.known();
    const std::int64_t blocks = blocks_to_reach(hit_.blocks, local, sequence.known(), goal) + hit_.idle;
    if (blocks > room && !alone) {
      break;
    }
    const int reachable = reachable_tokens(sequence);
    const int owed = sequence.known() + sequence.pending - local;
    const int tokens = chunk_of(owed, budget);
    if (reachable == KvConnector::kAskLater) {
      defer(sequence);
      continue;
    }
    if (reachable > local && blocks_to_load(reachable) <= cache_.pool().free()) {
      start_load(sequence, reachable);
    } else if (tokens == 0 || cache_.shortfall(hit_.blocks, local + tokens) + hit_.idle > cache_.pool().free() ||
               (sequence.job.source != nullptr && !alone)) {
      break;
    } else {
      budget -= tokens;
      if (commit) {
        start_prompt(sequence, tokens);
      }
    }
    room -= blocks;
    --slots;
    alone = false;
  }
  return before - budget;
}

}  // namespace kernelsight
