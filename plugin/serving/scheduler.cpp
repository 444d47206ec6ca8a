// Making and consuming batches. A "quirk" looks accidental in vLLM, and is kept because vLLM's traces show it.
#include "plugin/serving/scheduler.hpp"

#include <algorithm>

#include "support/random.hpp"

namespace kernelsight {

int batch_queue_depth(const EngineSettings& engine) {
  if (engine.pipeline_parallel_size > 1) {
    return engine.pipeline_parallel_size;
  }
  return engine.async_scheduling ? 2 : 1;
}

Scheduler::Scheduler(const EngineSettings& engine, const MemoryPlan& memory, std::uint64_t seed, KvConnector* connector)
    : engine_(engine),
      seed_(seed),
      connector_(connector),
      cache_(memory.kv_blocks, engine.block_size, engine.enable_prefix_caching, memory.groups),
      batches_(batch_queue_depth(engine)) {}

const Batch& Scheduler::schedule() {
  Batch& batch = batches_.push();
  batch.entries.clear();
  batch.preempted.clear();
  batch.first_hits.clear();
  budget_ = engine_.max_num_batched_tokens;
  ended_since_schedule_ = false;

  serve_running(batch);
  batch.only_decodes = batch.preempted.empty();
  if (batch.preempted.empty()) {
    admit(batch);
  }
  close(batch);
  return batch;
}

bool Scheduler::ends_in_flight(const Sequence& sequence) const {
  if (sequence.pending == 0) {
    return false;
  }
  if (engine_.speculation.draft_tokens > 0) {
    return sequence.out + sequence.pending >= sequence.output_limit;
  }
  // Quirk: with three or more batches in flight this comes too late, and surplus decodes are thrown away.
  return sequence.computed - sequence.pending + 2 >= sequence.prompt + sequence.output_limit;
}

void Scheduler::serve_running(Batch& batch) {
  const int cap = engine_.long_prefill_token_threshold > 0 ? engine_.long_prefill_token_threshold : budget_;
  for (std::size_t cursor = 0; cursor < running_.size() && budget_ > 0; ++cursor) {
    Sequence& sequence = *running_[cursor];
    const int owed = sequence.known() + sequence.pending - sequence.computed;
    const int room = std::min({cap, budget_, engine_.max_model_len - 1 - sequence.computed});
    if (owed <= 0 || room <= 0 || ends_in_flight(sequence)) {
      continue;
    }
    int drafts = 0;
    if (engine_.speculation.draft_tokens > 0 && owed == 1 && sequence.computed >= sequence.prompt) {
      const int still_wanted = sequence.output_limit - sequence.out - sequence.pending;
      drafts = std::min({engine_.speculation.draft_tokens, room - 1, still_wanted - 1});
    }
    const int tokens =
        owed == 1 ? 1 + drafts : cache_.aligned_chunk(sequence.computed, sequence.known(), std::min(owed, room));
    if (tokens == 0) {
      continue;
    }
    if (cache_.has_window()) {
      cache_.slide(sequence);
    }
    if (sequence.computed + tokens > sequence.blocks * engine_.block_size &&
        !make_room(batch, cursor, sequence, tokens)) {
      return;
    }
    cache_.grow(sequence, sequence.computed + tokens);
    cache_.publish(sequence, std::min(sequence.computed + tokens, sequence.known()));
    batch.entries.emplace_back(&sequence, tokens, sequence.computed, drafts);  // in place: a copy costs 4% of a run
    budget_ -= tokens;
  }
}

// Preempts until the tokens fit. Returns false if the request itself had to go.
bool Scheduler::make_room(Batch& batch, std::size_t& cursor, Sequence& sequence, int tokens) {
  while (cache_.pool().free() < cache_.shortfall(sequence.blocks, sequence.computed + tokens)) {
    const auto place = engine_.scheduling_policy == SchedulingPolicy::kPriority
                           ? std::max_element(running_.begin(), running_.end(), QueueOrder())
                           : running_.end() - 1;
    Sequence& victim = **place;
    running_.erase(place);
    requeue(victim);
    batch.preempted.push_back(&victim);

    // Quirks: a victim taken out of this batch leaves keys on blocks that are never computed, and one that was passed
    // over does not move the cursor back, so the request after this one misses the batch.
    const auto entry = std::find_if(batch.entries.begin(), batch.entries.end(),
                                    [&](const BatchEntry& scheduled) { return scheduled.sequence == &victim; });
    if (entry != batch.entries.end()) {
      budget_ += entry->tokens;
      batch.entries.erase(entry);
      --cursor;
    }
    if (&victim == &sequence) {
      return false;
    }
  }
  return true;
}

// Nothing is swapped out: what the prefix cache loses in the meantime is computed again.
void Scheduler::requeue(Sequence& sequence) {
  cache_.release(sequence, true);
  sequence.computed = 0;
  sequence.state = SequenceState::kWaiting;
  if (engine_.scheduling_policy == SchedulingPolicy::kFcfs) {
    sequence.ticket = -++tickets_;
  }
  waiting_.insert(&sequence);
}

// Draws are keyed by request and position, so they do not depend on how batches were formed.
int Scheduler::accepted_drafts(const BatchEntry& entry) const {
  int accepted = 0;
  while (accepted < entry.drafts &&
         unit_interval(mix(mix(seed_, entry.sequence->job.request.id), entry.computed_before + accepted)) <
             engine_.speculation.acceptance_rate) {
    ++accepted;
  }
  return accepted;
}

void Scheduler::close(Batch& batch) {
  for (BatchEntry& entry : batch.entries) {
    Sequence& sequence = *entry.sequence;
    const int accepted = accepted_drafts(entry);
    sequence.computed += entry.tokens - entry.drafts + accepted;
    entry.yield = sequence.computed >= sequence.known() + sequence.pending ? 1 + accepted : 0;
    if (engine_.async_scheduling) {
      sequence.pending += entry.yield;
    }
    ++sequence.in_batches;
    batch.only_decodes = batch.only_decodes && entry.tokens == 1 && entry.yield == 1;
  }
}

const std::vector<SequenceTokens>& Scheduler::update() {
  emitted_.clear();
  for (const BatchEntry& entry : batches_[0].entries) {
    Sequence& sequence = *entry.sequence;
    --sequence.in_batches;
    if (sequence.state == SequenceState::kEnded) {
      retire_if_unused(sequence);
      continue;
    }
    sequence.out += entry.yield;
    const bool is_running = sequence.state == SequenceState::kRunning;
    if (entry.yield > 0) {
      emitted_.push_back({&sequence, entry.yield});
    }
    if (entry.yield > 0 && engine_.async_scheduling) {
      sequence.pending -= entry.yield;
      if (is_running) {
        cache_.publish(sequence, sequence.computed - sequence.pending);
      }
    }
    const bool finished = sequence.out >= sequence.output_limit || sequence.known() >= engine_.max_model_len;
    if (connector_ != nullptr && is_running && (finished || entry.computed_before < sequence.prompt)) {
      connector_->on_computed(sequence, std::min(entry.computed_before + entry.tokens, sequence.computed));
    }
    if (finished) {
      end(sequence);
    }
  }
  batches_.pop();
  return emitted_;
}

}  // namespace kernelsight
