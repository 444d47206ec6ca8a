// Recurrent states in the pool of blocks, and in a pool of their own.
#include <gtest/gtest.h>

#include "plugin/serving/kv_cache.hpp"
#include "support/random.hpp"

namespace kernelsight {
namespace {

constexpr int kStateBlock = 100;  // tokens
constexpr KvGroups kSharedStates{.state = 3, .state_copies = 1};

/// Requests with one `topic` share their tokens.
Sequence sequence_on(std::uint64_t topic, int prompt, int serial) {
  Request request{.input_tokens = prompt, .prefix_block_tokens = kStateBlock};
  for (std::uint64_t block = 0; block < 20; ++block) {
    request.prefix.push_back(mix(topic, block));
  }
  return {.prompt = prompt, .job = {request, serial}};
}

/// Admits it, and prefills it in chunks of at most `budget`. Returns the tokens of its hit.
int prefill_in_chunks(KvCache& cache, Sequence& sequence, int budget) {
  PrefixHit hit;
  cache.look_up(sequence.job, sequence.prompt, hit);
  const std::int64_t free_after = cache.pool().free() - cache.shortfall(hit.blocks, sequence.prompt) - hit.idle;
  cache.adopt(sequence, hit);
  while (sequence.computed < sequence.prompt) {
    sequence.computed +=
        cache.aligned_chunk(sequence.computed, sequence.prompt, std::min(budget, sequence.prompt - sequence.computed));
    cache.grow(sequence, sequence.computed);
    cache.publish(sequence, sequence.computed);
  }
  EXPECT_EQ(cache.pool().free(), free_after);
  return hit.blocks * kStateBlock;
}

int serve_topic(KvCache& cache, std::uint64_t topic, int prompt, int budget = 10'000) {
  Sequence sequence = sequence_on(topic, prompt, prompt);
  const int hit = prefill_in_chunks(cache, sequence, budget);
  cache.release(sequence, false);
  EXPECT_EQ(cache.pool().free(), cache.pool().usable());
  return hit;
}

TEST(RecurrentState, ARequestHoldsItsStateAndItsDraftsFromAdmissionOn) {
  for (const int drafts : {0, 2}) {
    KvCache cache(100, kStateBlock, false, {.state = 3, .state_copies = 1 + drafts});
    Sequence sequence = sequence_on(1, 250, 0);
    prefill_in_chunks(cache, sequence, 70);
    EXPECT_EQ(cache.pool().usable() - cache.pool().free(), 3 * (1 + drafts) + 3);
  }
}

TEST(RecurrentState, ChunksAreCutToWholeBlocksAndStopAtTheLastBoundary) {
  const KvCache cache(100, kStateBlock, true, kSharedStates);
  EXPECT_EQ(cache.aligned_chunk(0, 550, 250), 200);
  EXPECT_EQ(cache.aligned_chunk(400, 550, 150), 100);
  EXPECT_EQ(cache.aligned_chunk(500, 550, 50), 50);
  EXPECT_EQ(cache.aligned_chunk(0, 550, 99), 0);
  EXPECT_EQ(cache.aligned_chunk(0, 80, 30), 30);
  EXPECT_EQ(cache.aligned_chunk(599, 600, 1), 1);  // a decode
  EXPECT_EQ(KvCache(100, kStateBlock, false, kSharedStates).aligned_chunk(0, 550, 250), 250);
}

TEST(RecurrentState, AHitEndsAtASavedState) {
  KvCache cache(200, kStateBlock, true, kSharedStates);
  serve_topic(cache, 1, 750, 300);  // its steps end at 300, 600 and 700
  EXPECT_EQ(serve_topic(cache, 1, 290), 0);
  EXPECT_EQ(serve_topic(cache, 1, 590), 300);
  EXPECT_EQ(serve_topic(cache, 1, 900), 700);
  serve_topic(cache, 2, 90);
  EXPECT_EQ(serve_topic(cache, 2, 95), 0);
}

TEST(RecurrentState, AConversationSavesTheStateAtItsLastBoundary) {
  KvCache cache(200, kStateBlock, true, kSharedStates);
  Sequence turn = sequence_on(1, 150, 0);
  turn.job.request.prefix_covers_output = true;
  prefill_in_chunks(cache, turn, 1000);
  cache.grow(turn, 430);
  cache.publish(turn, 430);
  cache.release(turn, false);
  EXPECT_EQ(serve_topic(cache, 1, 600), 400);
}

TEST(RecurrentState, ItsOwnPoolTakesNoBlocksAndForgetsTheOldest) {
  KvCache cache(200, kStateBlock, true, {.state = 1, .state_copies = 1, .state_slots = 3});
  EXPECT_EQ(cache.shortfall(0, 1), 1);
  for (const std::uint64_t topic : {1, 2, 3}) {
    serve_topic(cache, topic, 300);
  }
  EXPECT_EQ(serve_topic(cache, 3, 350), 300);
  EXPECT_EQ(serve_topic(cache, 1, 350), 0);  // its KV is still there
}

}  // namespace
}  // namespace kernelsight
