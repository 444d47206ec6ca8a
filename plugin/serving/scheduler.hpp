// vLLM 0.19's scheduler, step for step, with its queue of batches in flight. It has no clock.
//
// There is no prefill or decode phase: a request is owed known + pending - computed tokens. A batch serves the running
// requests in order of admission, preempting when blocks run out, and then admits from the queue.
#pragma once

#include <cstdint>
#include <deque>
#include <set>
#include <unordered_map>
#include <vector>

#include "plugin/serving/kv_cache.hpp"
#include "plugin/serving/sequence.hpp"
#include "predictors/model/engine_settings.hpp"
#include "predictors/model/memory.hpp"
#include "support/ring.hpp"

namespace kernelsight {

struct BatchEntry {
  Sequence* sequence = nullptr;
  int tokens = 0;
  int computed_before = 0;
  int drafts = 0;  // of `tokens`, those that are guesses
  int yield = 0;   // output tokens that it gives; 0 in the middle of a prefill
};

struct SequenceTokens {
  Sequence* sequence = nullptr;
  int tokens = 0;
};

struct Batch {
  std::vector<BatchEntry> entries;
  std::vector<Sequence*> preempted;
  std::vector<SequenceTokens> first_hits;  // the GPU's prefix hit of each request that got blocks for the first time
  bool only_decodes = false;               // one token each, with no admission and no preemption
};

/// KV from outside the GPU: cache tiers, or a prefill pool.
class KvConnector {
 public:
  static constexpr int kAskLater = -1;

  virtual ~KvConnector() = default;
  /// How many leading tokens the request would have after a load, given that the GPU has `local` of them.
  virtual int reachable_tokens(const Sequence& sequence, int local) = 0;
  /// Loads [from, to) of the request last asked about. The driver calls Scheduler::finish_load when they are there.
  virtual void start_load(Sequence& sequence, int from, int to) = 0;
  /// A prefill chunk or the whole request has ended. The connector may add to its holds.
  virtual void on_computed(Sequence& sequence, int tokens) = 0;
};

/// How many batches may be in flight.
int batch_queue_depth(const EngineSettings& engine);

/// Whether a request of these lengths can finish when it has the whole pool to itself.
bool fits_in_pool(const EngineSettings& engine, const MemoryPlan& memory, int prompt_tokens, int output_tokens);

class Scheduler {
 public:
  /// `seed` keys the draws of speculative decoding.
  Scheduler(const EngineSettings& engine, const MemoryPlan& memory, std::uint64_t seed = 0,
            KvConnector* connector = nullptr);

  void add(Job job);
  /// Ends a request wherever it is and returns it, or nullptr if it has ended already.
  Sequence* abort(std::int64_t serial);
  /// After a failed load the request goes back to the queue, and computes what it lacks.
  void finish_load(std::int64_t serial, bool succeeded);
  void release_hold(std::int64_t serial);

  bool wants_schedule() const { return unfinished_ > 0 || ended_since_schedule_; }
  /// Makes the next batch, possibly an empty one, and queues it.
  const Batch& schedule();
  /// Consumes the oldest batch. Returns the requests that got tokens, which stay readable until the next add().
  const std::vector<SequenceTokens>& update();

  /// With the batch queue full: how many times update() then schedule() is certain to repeat the same batch.
  int steady_steps() const;
  /// Does that `steps` times at once, for `steps` up to steady_steps().
  void advance(int steps);

  int unfinished() const { return unfinished_; }
  const std::vector<Sequence*>& running() const { return running_; }
  const KvCache& cache() const { return cache_; }
  /// Whether a transfer's end is still to come, which may unblock the queue.
  bool awaits_transfer() const;
  /// The requests that have not ended, in order of serial.
  std::vector<const Sequence*> unfinished_sequences() const;

 private:
  struct QueueOrder {
    bool operator()(const Sequence* a, const Sequence* b) const {
      return a->priority != b->priority ? a->priority < b->priority : a->ticket < b->ticket;
    }
  };

  // Making a batch: scheduler.cpp.
  void serve_running(Batch& batch);
  bool ends_in_flight(const Sequence& sequence) const;
  bool make_room(Batch& batch, std::size_t& cursor, Sequence& sequence, int tokens);
  void requeue(Sequence& sequence);
  void close(Batch& batch);
  int accepted_drafts(const BatchEntry& entry) const;

  // Admission: admission.cpp.
  void admit(Batch& batch);
  bool has_slot() const;
  bool admit_loaded(Batch& batch, Sequence& sequence);
  bool admit_head(Batch& batch);
  int first_chunk(int computed, int known) const;
  bool passes_gate(const Sequence& sequence, int blocks, std::int64_t idle_hits, int tokens) const;
  void start_running(Batch& batch, Sequence& sequence, int tokens);

  // A request's life: scheduler_lifecycle.cpp.
  void end(Sequence& sequence);
  void retire_if_unused(Sequence& sequence);

  EngineSettings engine_;
  std::uint64_t seed_;
  KvConnector* connector_;
  KvCache cache_;

  std::vector<Sequence*> running_;  // in order of admission
  std::set<Sequence*, QueueOrder> waiting_;
  std::deque<Sequence*> set_aside_;  // loading or loaded
  std::vector<Sequence*> deferred_;
  Ring<Batch> batches_;
  int budget_ = 0;  // tokens left in the batch being made
  int unfinished_ = 0;
  bool ended_since_schedule_ = false;
  std::int64_t tickets_ = 0;

  std::deque<Sequence> storage_;
  std::vector<Sequence*> spare_;
  std::unordered_map<std::int64_t, Sequence*> by_serial_;
  std::vector<SequenceTokens> emitted_;
  PrefixHit hit_;
};

}  // namespace kernelsight
