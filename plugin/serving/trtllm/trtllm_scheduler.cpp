// What TensorRT-LLM decides for all ranks: which of them gets a request, and when prompts are held back.
#include "plugin/serving/trtllm/trtllm_scheduler.hpp"

#include <algorithm>
#include <vector>

namespace kernelsight {

// A decode costs 1 + drafts of a step's tokens, so those bound the batch too.
TrtllmScheduler::TrtllmScheduler(const SchedulerSetup& setup) : engine_(setup.engine) {
  const int most_decodes = engine_.max_num_batched_tokens / (1 + engine_.speculation.draft_tokens);
  engine_.max_num_seqs = std::clamp(most_decodes, 1, engine_.max_num_seqs);
  make_ranks({engine_, setup.memory, setup.seed, setup.connectors}, ranks_);
}

void TrtllmScheduler::add(int rank, Job job) {
  if (ranks_.size() == 1) {
    Scheduler::add(rank, std::move(job));
  } else {
    undealt_.push_back(std::move(job));
  }
}

// Longest first, each to the rank with the fewest prompt tokens among those that have less than their share.
void TrtllmScheduler::deal() {
  std::int64_t active = 0;
  std::int64_t fullest = 0;
  for (const TrtllmRank& rank : ranks_) {
    active += rank.unfinished();
    fullest = std::max<std::int64_t>(fullest, rank.unfinished());
  }
  const std::int64_t count = std::min(std::ssize(undealt_), std::ssize(ranks_) * engine_.max_num_seqs - active);
  if (count <= 0) {
    return;
  }
  const std::int64_t share = std::max(fullest, ceil_div(active + count, std::ssize(ranks_)));
  std::vector<std::int64_t> tokens;
  for (const TrtllmRank& rank : ranks_) {
    tokens.push_back(rank.unfinished() < share ? rank.prompt_tokens() : 0);
  }
  std::sort(undealt_.begin(), undealt_.begin() + count, [](const Job& a, const Job& b) {
    return std::pair(-a.request.input_tokens, a.serial) < std::pair(-b.request.input_tokens, b.serial);
  });
  for (std::int64_t dealt = 0; dealt < count; ++dealt) {
    std::size_t best = ranks_.size();
    for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
      if (ranks_[rank].unfinished() < share && (best == ranks_.size() || tokens[rank] < tokens[best])) {
        best = rank;
      }
    }
    tokens[best] += undealt_.front().request.input_tokens;
    ranks_[best].add(std::move(undealt_.front()));
    undealt_.pop_front();
  }
}

// One prompt stalls every rank, so while all decode, prompts wait until each rank has one.
bool TrtllmScheduler::balancing_holds(bool all_have_prompts) {
  const TrtllmScheduling& rules = engine_.trtllm;
  const bool all_decode = std::all_of(ranks_.begin(), ranks_.end(), [](auto& rank) { return rank.decodes() > 0; });
  if (all_have_prompts) {
    steps_unbalanced_ = 0;
    steps_held_ = all_decode && steps_held_ < rules.balance_wait_steps ? steps_held_ + 1 : 0;
    return steps_held_ > 0;
  }
  steps_unbalanced_ = all_decode ? (steps_unbalanced_ + 1) % std::max(1, rules.balance_timeout_steps) : 0;
  return steps_unbalanced_ > 0;
}

bool TrtllmScheduler::batching_holds(int prompt_tokens) {
  const TrtllmScheduling& rules = engine_.trtllm;
  const TrtllmRank& rank = ranks_.front();
  if (prompt_tokens == 0 || rank.decodes() == 0) {
    return false;
  }
  const bool worth_a_step =
      rank.decode_tokens() + prompt_tokens >= rules.batch_wait_token_ratio * engine_.max_num_batched_tokens;
  steps_held_ = !worth_a_step && steps_held_ < rules.batch_wait_steps ? steps_held_ + 1 : 0;
  return steps_held_ > 0;
}

void TrtllmScheduler::schedule() {
  if (!undealt_.empty()) {
    deal();
  }
  int fewest_tokens = engine_.max_num_batched_tokens;
  for (TrtllmRank& rank : ranks_) {
    fewest_tokens = std::min(fewest_tokens, rank.begin_batch());
  }
  const bool holds = ranks_.size() == 1 ? batching_holds(fewest_tokens)
                                        : engine_.trtllm.balances_ranks && balancing_holds(fewest_tokens > 0);
  for (TrtllmRank& rank : ranks_) {
    rank.finish_batch(!holds);
  }
}

void TrtllmScheduler::advance(int steps) {
  Scheduler::advance(steps);
  if (engine_.trtllm.balances_ranks &&
      std::all_of(ranks_.begin(), ranks_.end(), [](auto& rank) { return rank.decodes() > 0; })) {
    steps_unbalanced_ = (steps_unbalanced_ + steps) % std::max(1, engine_.trtllm.balance_timeout_steps);
  }
}

}  // namespace kernelsight
