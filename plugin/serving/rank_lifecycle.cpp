// How a request enters and leaves the scheduler, and what transfers do to it in between.
#include <algorithm>

#include "plugin/serving/rank_scheduler.hpp"

namespace kernelsight {

void RankScheduler::add(Job job) {
  if (spare_.empty()) {
    spare_.push_back(&storage_.emplace_back());
  }
  Sequence& sequence = *spare_.back();
  spare_.pop_back();
  sequence = {.prompt = job.request.input_tokens,
              .output_limit = job.prefill_only ? 1 : job.request.output_tokens,
              .holds = job.prefill_only ? 1 : 0,
              .table = std::move(sequence.table),
              .priority = engine_.scheduling_policy == SchedulingPolicy::kPriority ? job.request.priority : 0,
              .ticket = ++tickets_,
              .job = std::move(job)};
  by_serial_[sequence.job.serial] = &sequence;
  waiting_.insert(waiting_.end(), &sequence);
  ++unfinished_;
}

Sequence* RankScheduler::abort(std::int64_t serial) {
  const auto found = by_serial_.find(serial);
  if (found == by_serial_.end() || found->second->state == SequenceState::kEnded) {
    return nullptr;
  }
  Sequence& sequence = *found->second;
  sequence.holds -= sequence.job.prefill_only ? 1 : 0;  // no decode pool will come for it
  end(sequence);
  return &sequence;
}

std::int64_t RankScheduler::blocks_to_reach(int blocks, int computed, int known, int tokens) const {
  const std::int64_t whole = cache_.shortfall(blocks, tokens);
  if (!cache_.has_window() || whole == 0) {
    return whole;
  }
  const int chunk = std::clamp(known - computed, 1, engine_.max_num_batched_tokens);
  const std::int64_t positions = ceil_div(tokens, engine_.block_size) - blocks;
  const std::int64_t windowed = ceil_div(std::max(0, groups_.window - computed) + chunk, engine_.block_size) + 1;
  return whole - groups_.windowed * std::max<std::int64_t>(0, positions - windowed);
}

std::int64_t RankScheduler::blocks_to_load(int reachable) const {
  return blocks_to_reach(hit_.blocks, hit_.blocks * engine_.block_size, reachable, reachable) + hit_.idle;
}

void RankScheduler::hold_tokens(Sequence& sequence, int tokens) {
  while (cache_.has_window() && sequence.computed < tokens - 1) {
    sequence.computed = std::min(sequence.computed + engine_.max_num_batched_tokens, tokens - 1);
    cache_.grow(sequence, sequence.computed);
    cache_.slide(sequence);
  }
  cache_.grow(sequence, tokens);
}

int RankScheduler::reachable_tokens(const Sequence& sequence) {
  const int local = hit_.blocks * engine_.block_size;
  return connector_ != nullptr && !sequence.load_failed ? connector_->reachable_tokens(sequence, local) : local;
}

void RankScheduler::defer(Sequence& sequence) {
  waiting_.erase(&sequence);
  sequence.state = SequenceState::kDeferred;
  deferred_.push_back(&sequence);
}

void RankScheduler::adopt_hit(Sequence& sequence) {
  waiting_.erase(&sequence);
  cache_.adopt(sequence, hit_);
  if (!sequence.looked_up) {
    open().first_hits.push_back({&sequence, sequence.computed});
  }
}

void RankScheduler::start_load(Sequence& sequence, int reachable) {
  adopt_hit(sequence);
  const int local = sequence.computed;
  hold_tokens(sequence, reachable);
  sequence.computed = std::min(reachable, sequence.known() - 1);
  sequence.state = SequenceState::kLoading;
  ++sequence.holds;
  set_aside_.push_back(&sequence);
  connector_->start_load(sequence, local, reachable);
  sequence.looked_up = true;
}

void RankScheduler::start_prompt(Sequence& sequence, int tokens) {
  adopt_hit(sequence);
  sequence.looked_up = true;
  start_running(sequence);
  run_chunk(sequence, tokens);
}

void RankScheduler::start_running(Sequence& sequence) {
  sequence.state = SequenceState::kRunning;
  running_.push_back(&sequence);
  open().only_decodes = false;
}

void RankScheduler::requeue(Sequence& sequence, bool at_front) {
  cache_.release(sequence, true);
  sequence.computed = 0;
  sequence.state = SequenceState::kWaiting;
  if (engine_.scheduling_policy != SchedulingPolicy::kPriority) {
    sequence.ticket = at_front ? -++tickets_ : ++tickets_;
  }
  waiting_.insert(&sequence);
  ++departures_;
}

Sequence& RankScheduler::finish_load(std::int64_t serial, bool succeeded) {
  Sequence& sequence = *by_serial_.at(serial);
  if (sequence.state == SequenceState::kLoading && !succeeded) {
    sequence.load_failed = true;
    std::erase(set_aside_, &sequence);
    requeue(sequence);
  } else if (sequence.state == SequenceState::kLoading) {
    sequence.state = SequenceState::kLoaded;
    cache_.publish(sequence, std::min(sequence.blocks * engine_.block_size, sequence.computed + 1));
  }
  release_hold(serial);
  for (Sequence* other : deferred_) {
    other->state = SequenceState::kWaiting;
    waiting_.insert(other);
  }
  deferred_.clear();
  return sequence;
}

void RankScheduler::release_hold(std::int64_t serial) {
  Sequence& sequence = *by_serial_.at(serial);
  --sequence.holds;
  if (sequence.state == SequenceState::kEnded) {
    retire_if_unused(sequence);
  }
}

void RankScheduler::end(Sequence& sequence) {
  if (sequence.state == SequenceState::kWaiting) {
    waiting_.erase(&sequence);
  } else if (sequence.state == SequenceState::kLoading || sequence.state == SequenceState::kLoaded) {
    set_aside_.erase(std::find(set_aside_.begin(), set_aside_.end(), &sequence));
  } else {
    std::erase(sequence.state == SequenceState::kRunning ? running_ : deferred_, &sequence);
  }
  sequence.state = SequenceState::kEnded;
  --unfinished_;
  ended_since_schedule_ = true;
  retire_if_unused(sequence);
}

void RankScheduler::retire_if_unused(Sequence& sequence) {
  ++departures_;
  if (sequence.holds > 0) {
    return;
  }
  cache_.release(sequence, false);
  if (sequence.in_batches == 0) {
    by_serial_.erase(sequence.job.serial);
    spare_.push_back(&sequence);
  }
}

bool RankScheduler::awaits_transfer() const {
  return by_serial_.size() > static_cast<std::size_t>(unfinished_) ||
         std::any_of(set_aside_.begin(), set_aside_.end(),
                     [](const Sequence* sequence) { return sequence->state == SequenceState::kLoading; });
}

std::vector<const Sequence*> RankScheduler::unfinished_sequences() const {
  std::vector<const Sequence*> all(waiting_.begin(), waiting_.end());
  all.insert(all.end(), running_.begin(), running_.end());
  all.insert(all.end(), set_aside_.begin(), set_aside_.end());
  all.insert(all.end(), deferred_.begin(), deferred_.end());
  std::sort(all.begin(), all.end(), [](const Sequence* a, const Sequence* b) { return a->job.serial < b->job.serial; });
  return all;
}

}  // namespace kernelsight
