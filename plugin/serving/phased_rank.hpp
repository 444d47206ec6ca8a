// What SGLang and TensorRT-LLM share. A request is either computing its prompt or decoding, and a batch takes the two
// kinds in separate passes.
#pragma once

#include <cstdint>

#include "plugin/serving/rank_scheduler.hpp"

namespace kernelsight {

class PhasedRank : public RankScheduler {
 public:
  using RankScheduler::close_batch;
  using RankScheduler::open_batch;
  using RankScheduler::RankScheduler;

 protected:
  static bool has_prompt(const Sequence& sequence) {
    return sequence.owed() > 1 || sequence.computed < sequence.prompt;
  }
  /// The tokens of KV with which the request ends: its last is never fed back.
  static int final_tokens(const Sequence& sequence) { return sequence.prompt + sequence.output_limit - 1; }
  bool has_free_slot() const { return std::ssize(running_) < engine_.max_num_seqs; }
  /// Nothing here will ever give back a block, so nothing is gained by waiting.
  bool is_empty() const { return running_.empty() && set_aside_.empty() && !awaits_transfer(); }

  /// Whether the pool has the blocks for the request's next `tokens`.
  bool has_room(Sequence& sequence, int tokens);

  /// Adds every decoding request to the batch, with all its drafts. While blocks are short, evict() is called.
  void add_decodes();
  /// Takes one of the running requests, which are two or more, out with preempt().
  virtual void evict() = 0;
  void preempt(Sequence& sequence, bool at_front);

  /// Starts the requests whose KV has arrived. One from a prefill pool delivers that pool's token, and then decodes.
  void join_loaded();

 private:
  int decode_end(const Sequence& sequence) const;
  bool decodes_fit();
};

}  // namespace kernelsight
