// The scheduler's second pass: from the queue into the batch. Nothing overtakes a blocked head, except that a request
// waiting for a transfer steps aside.
#include <algorithm>

#include "plugin/serving/scheduler.hpp"
#include "predictors/model/engine_rules.hpp"

namespace kernelsight {

bool fits_in_pool(const EngineSettings& engine, const MemoryPlan& memory, int prompt_tokens, int output_tokens) {
  return pool_holds(memory, engine, std::int64_t{prompt_tokens} + output_tokens - 1);  // the last is never fed back
}

bool Scheduler::has_slot() const {
  return budget_ > 0 && static_cast<int>(running_.size()) < engine_.max_num_seqs;
}

void Scheduler::admit(Batch& batch) {
  for (std::size_t i = 0; i < set_aside_.size() && has_slot();) {
    if (set_aside_[i]->state != SequenceState::kLoaded) {
      ++i;
    } else if (!admit_loaded(batch, *set_aside_[i])) {
      return;
    }
  }
  while (!waiting_.empty() && has_slot() && admit_head(batch)) {
  }
}

// The tokens of a request's first batch, or 0 if it must wait for a batch with more budget.
int Scheduler::first_chunk(int computed, int known) const {
  const int owed = known - computed;
  const int tokens =
      engine_.long_prefill_token_threshold > 0 ? std::min(owed, engine_.long_prefill_token_threshold) : owed;
  if (!engine_.enable_chunked_prefill) {
    return tokens <= budget_ ? tokens : 0;
  }
  return cache_.aligned_chunk(computed, known, std::min(tokens, budget_));
}

// The gate only tests that the whole prompt would fit; nothing is set aside for later chunks.
bool Scheduler::passes_gate(const Sequence& sequence, int blocks, std::int64_t idle_hits, int tokens) const {
  // It charges windowed groups for tokens that they never hold at once, which must not bar a request from an idle pool.
  const bool waived = cache_.has_window() && running_.empty();
  const int tested = engine_.scheduler_reserve_full_isl && !waived ? sequence.known() : tokens;
  return cache_.shortfall(blocks, tested) + idle_hits <= cache_.pool().free();
}

void Scheduler::start_running(Batch& batch, Sequence& sequence, int tokens) {
  cache_.grow(sequence, sequence.computed + tokens);
  cache_.publish(sequence, sequence.computed + tokens);
  sequence.state = SequenceState::kRunning;
  running_.push_back(&sequence);
  batch.entries.push_back({&sequence, tokens, sequence.computed});
  batch.only_decodes = false;
  budget_ -= tokens;
}

bool Scheduler::admit_head(Batch& batch) {
  Sequence& sequence = **waiting_.begin();
  cache_.look_up(sequence.job, sequence.known(), hit_);
  const int local = hit_.blocks * engine_.block_size;
  if (!passes_gate(sequence, hit_.blocks, hit_.idle, local + 1)) {
    return false;  // whatever a load could bring
  }
  const int reachable =
      connector_ != nullptr && !sequence.load_failed ? connector_->reachable_tokens(sequence, local) : local;
  if (reachable == KvConnector::kAskLater) {
    waiting_.erase(waiting_.begin());
    sequence.state = SequenceState::kDeferred;
    deferred_.push_back(&sequence);
    return true;
  }
  const bool loads = reachable > local;
  const int tokens = loads ? reachable - local : first_chunk(local, sequence.known());
  if (tokens == 0 || !passes_gate(sequence, hit_.blocks, hit_.idle, local + tokens)) {
    return false;
  }

  waiting_.erase(waiting_.begin());
  cache_.adopt(sequence, hit_);
  if (loads) {
    cache_.grow(sequence, reachable);
    sequence.computed = std::min(reachable, sequence.known() - 1);
    sequence.state = SequenceState::kLoading;
    ++sequence.holds;
    set_aside_.push_back(&sequence);
    connector_->start_load(sequence, local, reachable);
  } else {
    start_running(batch, sequence, tokens);
  }
  if (!sequence.looked_up) {
    sequence.looked_up = true;
    batch.first_hits.push_back({&sequence, local});
  }
  return true;
}

bool Scheduler::admit_loaded(Batch& batch, Sequence& sequence) {
  const int tokens = first_chunk(sequence.computed, sequence.known());
  if (tokens == 0) {
    return false;
  }
  while (!passes_gate(sequence, sequence.blocks, 0, sequence.computed + tokens)) {
    // With nothing running, loaded requests could wait for each other's blocks for ever: the last one gives way.
    const auto last = std::find_if(set_aside_.rbegin(), set_aside_.rend(),
                                   [](const Sequence* other) { return other->state == SequenceState::kLoaded; });
    if (!running_.empty() || *last == &sequence) {
      return false;
    }
    Sequence& victim = **last;
    std::erase(set_aside_, &victim);
    requeue(victim);
    batch.preempted.push_back(&victim);
  }
  // It is near the front of what may be a long queue.
  set_aside_.erase(std::find(set_aside_.begin(), set_aside_.end(), &sequence));
  start_running(batch, sequence, tokens);
  return true;
}

}  // namespace kernelsight
