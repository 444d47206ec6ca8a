// SGLang's prefill batch: the unfinished prompt, then waiting requests in order, up to the first that fails a test.
#include <algorithm>

#include "plugin/serving/sglang/sglang_scheduler.hpp"

namespace kernelsight {
namespace {

constexpr int kMostReservedOutput = 4096;
constexpr std::size_t kLongestSortedQueue = 128;  // past this, longest prefix first gives way to arrival order
constexpr int kFewDecodeSlots = 32;               // a decode rank with so few may allocate for twice as many more

int reserved_output(const Sequence& sequence) {
  return std::min(sequence.output_limit - sequence.out, kMostReservedOutput);
}

}  // namespace

bool outlasts_every_request(std::vector<std::pair<double, double>> requests, double free_tokens) {
  std::sort(requests.begin(), requests.end());
  auto alive = static_cast<double>(requests.size());
  for (const auto& [remaining, held] : requests) {
    if (free_tokens - remaining * alive <= alive) {
      return false;
    }
    free_tokens += held;
    --alive;
  }
  return true;
}

double SglangRank::free_tokens(std::int64_t taken_blocks) const {
  return static_cast<double>(cache_.pool().free() - taken_blocks) * engine_.block_size / std::max(1, groups_.full);
}

int SglangRank::chunk_of(int owed) const {
  const bool aligned = !benchmark_path_ && budget_ >= engine_.block_size;
  if (owed <= budget_ || benchmark_path_) {
    return std::min(owed, budget_);
  }
  return aligned ? budget_ / engine_.block_size * engine_.block_size : newest_batch().entries.empty() ? budget_ : 0;
}

void SglangRank::continue_prompts() {
  if (!std::exchange(may_have_prompts_, false) && open().only_decodes) {
    return;
  }
  for (std::size_t i = 0; i < running_.size(); ++i) {
    Sequence& sequence = *running_[i];
    if (!has_prompt(sequence)) {
      continue;
    }
    may_have_prompts_ = true;
    const int tokens = budget_ > 0 ? chunk_of(sequence.owed()) : 0;
    if (tokens > 0 && has_room(sequence, tokens)) {
      run_chunk(sequence, tokens);
      prefill_tokens_ -= tokens;
    } else if (tokens > 0) {
      preempt(sequence, false);
      return;
    }
  }
}

Sequence* SglangRank::next_in_queue() {
  Sequence* best = nullptr;
  int most_blocks = -1;
  const bool by_prefix =
      engine_.scheduling_policy == SchedulingPolicy::kLongestPrefix && waiting_.size() <= kLongestSortedQueue;
  for (Sequence* sequence : waiting_) {
    if (sequence->ticket > received_ || (best != nullptr && !by_prefix)) {
      break;
    }
    cache_.look_up(sequence->job, sequence->known(), hit_);
    if (hit_.blocks > most_blocks) {
      most_blocks = hit_.blocks;
      best = sequence;
    }
  }
  if (by_prefix && best != nullptr) {
    cache_.look_up(best->job, best->known(), hit_);
  }
  return best;
}

bool SglangRank::has_memory_for(const Sequence& sequence, double reserved) const {
  const int local = hit_.blocks * engine_.block_size;
  const double left = free_tokens(blocks_to_reach(hit_.blocks, local, sequence.known(), sequence.known()) + hit_.idle);
  if (!benchmark_path_) {
    return reserved_output(sequence) < left - reserved;
  }
  std::vector<std::pair<double, double>> requests = {{sequence.output_limit - sequence.out, sequence.known()}};
  for (const Sequence* other : running_) {
    requests.emplace_back(other->output_limit - other->out, other->known());
  }
  return left >= reserved && outlasts_every_request(std::move(requests), left);
}

// In a decode pool. A request that was retracted has its KV in host memory, and resumes where it was.
bool SglangRank::admit_prefilled(Sequence& sequence) {
  const std::int64_t held = std::ssize(running_) + std::ssize(set_aside_);
  const int slots = engine_.max_num_seqs * (engine_.max_num_seqs <= kFewDecodeSlots ? 3 : 1);
  const bool resumes = sequence.out > 0;
  const int tokens = resumes ? sequence.known() + sequence.pending - 1 : sequence.prompt;
  const std::int64_t blocks = resumes ? blocks_to_reach(0, 0, tokens, tokens) : blocks_to_load(tokens);
  const double reserved = is_empty() ? 0.0 : static_cast<double>(held + 1) * engine_.sglang.reserved_decode_tokens;
  if (held >= slots || free_tokens(blocks) < reserved || (resumes && !has_free_slot())) {
    return false;
  }
  if (!resumes) {
    start_load(sequence, tokens);
    return true;
  }
  waiting_.erase(&sequence);
  hold_tokens(sequence, tokens);
  sequence.computed = tokens;
  start_running(sequence);
  return true;
}

void SglangRank::admit() {
  if (waiting_.empty() || (full_at_ == departures_ && !running_.empty()) || !open().preempted.empty()) {
    return;
  }
  double reserved = -1;  // worked out when first needed
  while (Sequence* next = budget_ > 0 && prefill_tokens_ > 0 ? next_in_queue() : nullptr) {
    Sequence& sequence = *next;
    const bool fetches = sequence.job.prefilled_elsewhere && !sequence.load_failed;
    if (fetches && admit_prefilled(sequence)) {
      continue;
    }
    const bool has_slot = std::ssize(running_) + std::ssize(set_aside_) < engine_.max_num_seqs;
    if (reserved < 0 && has_slot && !fetches) {
      reserved = 0;
      for (const Sequence* other : running_) {
        reserved += reserve_ratio() * reserved_output(*other);
      }
    }
    if (!is_empty() && (fetches || !has_slot || !has_memory_for(sequence, reserved))) {
      full_at_ = departures_;
      return;
    }
    const int local = hit_.blocks * engine_.block_size;
    const int reachable = fetches ? local : reachable_tokens(sequence);
    const int owed = sequence.known() + sequence.pending - local;
    const int tokens = chunk_of(owed);
    if (reachable == KvConnector::kAskLater) {
      defer(sequence);
    } else if (reachable > local && blocks_to_load(reachable) <= cache_.pool().free()) {
      start_load(sequence, reachable);
    } else if (tokens == 0 || (!benchmark_path_ && owed >= prefill_tokens_ && !open().entries.empty()) ||
               cache_.shortfall(hit_.blocks, local + tokens) + hit_.idle > cache_.pool().free()) {
      return;
    } else {
      start_prompt(sequence, tokens);
      const int padding = static_cast<int>(ceil_div(tokens, engine_.block_size)) * engine_.block_size - tokens;
      budget_ = tokens < owed ? 0 : budget_ - padding;
      prefill_tokens_ -= tokens + padding;
      may_have_prompts_ = may_have_prompts_ || tokens < owed;
      reserved += reserved_output(sequence);
    }
  }
}

}  // namespace kernelsight
