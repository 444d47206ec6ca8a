#include "validation/scheduler_trace.hpp"

#include <fmt/core.h>

#include <limits>
#include <unordered_map>
#include <utility>

#include "plugin/serving/vllm/vllm_scheduler.hpp"
#include "plugin/workload/workload_spec.hpp"
#include "support/random.hpp"

namespace kernelsight {
namespace {

int count(const Value& map, std::string_view key, std::int64_t least = 1, std::int64_t most = kMostTokens) {
  return static_cast<int>(map.at(key).integer(least, most));
}

EngineSettings read_engine(const Value& config) {
  return {.pipeline_parallel_size = count(config, "pipeline_parallel_size", 1, 1024),
          .max_num_batched_tokens = count(config, "max_num_batched_tokens"),
          .max_num_seqs = count(config, "max_num_seqs"),
          .max_model_len = count(config, "max_model_len"),
          .block_size = count(config, "block_size"),
          .enable_prefix_caching = config.at("enable_prefix_caching").boolean(),
          .enable_chunked_prefill = config.at("enable_chunked_prefill").boolean(),
          .long_prefill_token_threshold = count(config, "long_prefill_token_threshold", 0),
          .scheduler_reserve_full_isl = config.at("scheduler_reserve_full_isl").boolean(),
          .scheduling_policy = static_cast<SchedulingPolicy>(config.at("policy").choice({"fcfs", "priority"})),
          .async_scheduling = config.at("async_scheduling").boolean()};
}

Job read_job(const Value& entry, const Value& config) {
  Request request{.id = count(entry, "id", 0),
                  .input_tokens = count(entry, "prompt_tokens"),
                  .output_tokens = count(entry, "output_tokens"),
                  .priority = count(entry, "priority", -kMostTokens),
                  .prefix_block_tokens = count(config, "hash_block_tokens")};
  for (const Value& id : entry.at("hash_ids").items()) {
    request.prefix.push_back(mix(request.prefix.empty() ? 0 : request.prefix.back(), hash_text(id.text())));
  }
  const std::int64_t serial = request.id;
  return {std::move(request), serial};
}

/// vLLM's engine loop without a clock, writing down each iteration in the trace's own terms.
class Replay {
 public:
  explicit Replay(const Value& trace)
      : config_(trace.at("config")),
        requests_(trace.at("requests").items()),
        engine_(read_engine(config_)),
        scheduler_(engine_, {.kv_blocks = count(config_, "num_gpu_blocks", 2, std::numeric_limits<int>::max())}) {}

  bool finished() const { return arrived_ == requests_.size() && !scheduler_.wants_schedule() && made_in_.empty(); }

  Value iterate(std::int64_t index) {
    for (; arrived_ < requests_.size() && count(requests_[arrived_], "arrival_step", 0) <= index; ++arrived_) {
      if (count(requests_[arrived_], "id", 0) != static_cast<std::int64_t>(arrived_)) {
        requests_[arrived_].fail("a request's id must be its position in the list");
      }
      scheduler_.add(read_job(requests_[arrived_], config_));
    }
    Value step = Value::map();
    const bool schedules = scheduler_.wants_schedule();
    const bool goes_on = schedule(schedules, index, step);
    const bool updates = !goes_on && !made_in_.empty();
    update(updates, step);
    return step.set("calls", std::string(schedules ? "S" : "") + (updates ? "U" : ""));
  }

  Value totals() const {
    return Value::map()
        .set("scheduled_tokens", scheduled_tokens_)
        .set("hit_tokens", hit_tokens_)
        .set("resume_hit_tokens", resume_hit_tokens_)
        .set("preemptions", preemptions_)
        .set("evictions", scheduler_.cache().pool().evictions());
  }

 private:
  // Returns whether the iteration ends without an update.
  bool schedule(bool called, std::int64_t index, Value& step) {
    const BlockPool& pool = scheduler_.cache().pool();
    const std::int64_t evictions = pool.evictions();
    const Batch none;
    const Batch& batch = called ? scheduler_.schedule() : none;
    if (called) {
      made_in_.push_back(index);
    }
    Value scheduled = Value::list();
    for (const BatchEntry& entry : batch.entries) {
      const std::int64_t id = entry.sequence->job.serial;
      scheduled.push(Value::list({id, entry.tokens, entry.computed_before}));
      scheduled_tokens_ += entry.tokens;
      resume_hit_tokens_ += std::exchange(was_preempted_[id], false) ? entry.computed_before : 0;
    }
    for (const SequenceTokens& hit : batch.first_hits) {
      hit_tokens_ += hit.tokens;
    }
    Value preempted = Value::list();
    for (const Sequence* victim : batch.preempted) {
      preempted.push(victim->job.serial);
      was_preempted_[victim->job.serial] = true;
      ++preemptions_;
    }
    step.set("scheduled", scheduled).set("preempted", preempted);
    step.set("evicted", pool.evictions() - evictions).set("free_after_schedule", pool.free());
    return !batch.entries.empty() && static_cast<int>(made_in_.size()) < batch_queue_depth(engine_);
  }

  void update(bool called, Value& step) {
    Value emitted = Value::list();
    Value finished = Value::list();
    step.set("retired", called ? Value(made_in_.front()) : Value());
    if (called) {
      made_in_.pop_front();
      for (const auto& [sequence, tokens] : scheduler_.update()) {
        emitted.push(sequence->job.serial);
        if (sequence->state == SequenceState::kEnded) {
          finished.push(sequence->job.serial);
        }
      }
    }
    step.set("emitted", emitted).set("finished", finished).set("free_blocks", scheduler_.cache().pool().free());
  }

  const Value& config_;
  const std::vector<Value>& requests_;
  EngineSettings engine_;
  VllmRank scheduler_;
  std::size_t arrived_ = 0;
  std::deque<std::int64_t> made_in_;  // the iteration that made each batch in flight
  std::unordered_map<std::int64_t, bool> was_preempted_;
  std::int64_t scheduled_tokens_ = 0;
  std::int64_t hit_tokens_ = 0;
  std::int64_t resume_hit_tokens_ = 0;
  std::int64_t preemptions_ = 0;
};

std::string first_difference(const Value& simulated, const Value& recorded) {
  for (const auto& [key, value] : simulated.entries()) {
    const Value* field = recorded.find(key);
    const std::string expected = to_json(field != nullptr ? *field : Value(), -1);
    if (const std::string got = to_json(value, -1); got != expected) {
      return fmt::format("{} is {} in the trace and {} in the simulation", key, expected, got);
    }
  }
  return "";
}

}  // namespace

bool is_scheduler_trace(const Value& document) {
  return document.is_map() && document.find("config") != nullptr && document.find("steps") != nullptr;
}

TraceCheck check_scheduler_trace(const Value& trace) {
  Replay replay(trace);
  TraceCheck check;
  for (const Value& recorded : trace.at("steps").items()) {
    const std::string difference =
        replay.finished() ? "the simulation has ended" : first_difference(replay.iterate(check.steps), recorded);
    if (!difference.empty()) {
      check.difference = fmt::format("step {}: {}", check.steps, difference);
      return check;
    }
    ++check.steps;
  }
  if (!replay.finished()) {
    check.difference = fmt::format("step {}: the trace has ended, but the simulation has work left", check.steps);
  } else if (const std::string difference = first_difference(replay.totals(), trace.at("totals"));
             !difference.empty()) {
    check.difference = "totals: " + difference;
  }
  return check;
}

}  // namespace kernelsight
