#include "plugin/serving/vllm/vllm_scheduler.hpp"

#include <rapidcheck.h>

#include <map>

#include "support/random.hpp"
#include "tests/helpers.hpp"

namespace kernelsight {
namespace {

Job job_of(int id, int prompt, int output, const std::vector<std::uint64_t>& block_ids = {}) {
  Request request{.id = id, .input_tokens = prompt, .output_tokens = output, .prefix_block_tokens = 16};
  for (const std::uint64_t block : block_ids) {
    request.prefix.push_back(mix(request.prefix.empty() ? 0 : request.prefix.back(), block));
  }
  return {request, id};
}

const EngineSettings kSync{.max_model_len = 4096, .async_scheduling = false};

/// vLLM's engine loop, optionally taking steady runs at once.
struct Loop {
  Loop(const EngineSettings& engine, const MemoryPlan& memory)
      : scheduler(engine, memory), depth(batch_queue_depth(engine)) {}

  void run(bool merge = false) {
    int in_flight = 0;
    for (int guard = 0; (scheduler.wants_schedule() || in_flight > 0) && guard < 100'000; ++guard) {
      if (scheduler.wants_schedule()) {
        const Batch& batch = scheduler.schedule();
        note(batch);
        if (++in_flight < depth && !batch.entries.empty()) {
          continue;
        }
      }
      if (const int ahead =
              merge && in_flight == depth && !scheduler.running().empty() ? scheduler.steady_steps() : 0) {
        scheduler.advance(ahead);
        updates += ahead;
      }
      --in_flight;
      ++updates;
      for (const auto& [sequence, tokens] : scheduler.update()) {
        if (sequence->state == SequenceState::kEnded) {
          ended[sequence->job.serial] = {updates, sequence->out};
        }
      }
    }
  }

  void note(const Batch& batch) {
    preemptions += static_cast<int>(batch.preempted.size());
    for (const auto& [sequence, tokens] : batch.first_hits) {
      hits[sequence->job.serial] = tokens;
    }
    for (const BatchEntry& entry : batch.entries) {
      computed[entry.sequence->job.serial] += entry.tokens;
    }
    const BlockPool& pool = scheduler.cache().pool();
    most_blocks = std::max(most_blocks, pool.usable() - pool.free());
  }

  void serve(Job job) {
    scheduler.add(std::move(job));
    run();
  }

  VllmRank scheduler;
  int depth;
  int updates = 0;
  int preemptions = 0;
  std::int64_t most_blocks = 0;
  std::map<std::int64_t, int> hits;
  std::map<std::int64_t, int> computed;
  std::map<std::int64_t, std::pair<int, int>> ended;  // the update, and the tokens delivered
};

TEST(PrefixCache, SubtractsAHitOnce) {
  std::vector<std::uint64_t> first_half(32, 7);
  Loop loop(kSync, {.kv_blocks = 200});
  loop.serve(job_of(0, 512, 1, first_half));
  loop.serve(job_of(1, 1024, 1, first_half));
  EXPECT_EQ(loop.hits[1], 512);
  EXPECT_EQ(loop.computed[1], 512);
}

TEST(PrefixCache, ARepeatedPromptRedoesItsLastBlock) {
  Loop loop(kSync, {.kv_blocks = 200});
  loop.serve(job_of(0, 64, 1, {1, 2, 3, 4}));
  loop.serve(job_of(1, 64, 1, {1, 2, 3, 4}));
  EXPECT_EQ(loop.hits[1], 48);
  EXPECT_EQ(loop.computed[1], 16);
}

TEST(PrefixCache, AKeyCoversEverythingBeforeIt) {
  Loop loop(kSync, {.kv_blocks = 200});
  loop.serve(job_of(0, 32, 1, {'A', 'X'}));
  loop.serve(job_of(1, 32, 1, {'B', 'Y'}));
  loop.serve(job_of(2, 48, 1, {'A', 'Y', 'Z'}));
  EXPECT_EQ(loop.hits[2], 16);
}

TEST(Scheduler, TwoRequestsThatEachNeedThePoolBothFinish) {
  Loop loop(kSync, {.kv_blocks = 11});
  loop.scheduler.add(job_of(0, 64, 90));
  loop.serve(job_of(1, 64, 90));
  EXPECT_GE(loop.preemptions, 1);
  EXPECT_EQ(loop.ended[0].second + loop.ended[1].second, 180);
}

TEST(Scheduler, KnowsWhatCanNeverFit) {
  const MemoryPlan fifty_usable{.kv_blocks = 51};
  EXPECT_FALSE(fits_in_pool(kSync, fifty_usable, 900, 1));
  EXPECT_FALSE(fits_in_pool(kSync, fifty_usable, 700, 200));
  EXPECT_TRUE(fits_in_pool(kSync, fifty_usable, 700, 101));
  EXPECT_FALSE(fits_in_pool(kSync, fifty_usable, 700, 102));
}

TEST(Scheduler, AnAbortGivesItsBlocksBack) {
  Loop loop(kSync, {.kv_blocks = 100});
  loop.scheduler.add(job_of(0, 640, 50));
  loop.scheduler.schedule();
  EXPECT_EQ(loop.scheduler.cache().pool().free(), 59);
  EXPECT_NE(loop.scheduler.abort(0), nullptr);
  EXPECT_TRUE(loop.scheduler.update().empty());
  EXPECT_EQ(loop.scheduler.cache().pool().free(), 99);
  EXPECT_EQ(loop.scheduler.abort(0), nullptr);
}

TEST(SlidingWindow, KeepsOnlyTheWindowAndStillHits) {
  EngineSettings engine = kSync;
  engine.max_num_batched_tokens = 64;
  const std::vector<std::uint64_t> blocks(64, 3);
  Loop loop(engine, {.kv_blocks = 1000, .groups = {.full = 1, .windowed = 1, .window = 128}});
  loop.serve(job_of(0, 1024, 1, blocks));
  EXPECT_EQ(loop.most_blocks, 64 + (128 + 64) / 16);
  loop.serve(job_of(1, 1030, 1, blocks));
  EXPECT_EQ(loop.hits[1], 1024);
}

TEST(Speculation, YieldsTheExpectedTokensPerStep) {
  EngineSettings engine = kSync;
  engine.speculation = {.draft_tokens = 3, .acceptance_rate = 0.5};
  Loop loop(engine, {.kv_blocks = 1000});
  loop.serve(job_of(0, 16, 4000));
  EXPECT_EQ(loop.ended[0].second, 4000);
  EXPECT_NEAR(4000.0 / loop.ended[0].first, 1 + 0.5 + 0.25 + 0.125, 0.06);
}

TEST(Speculation, LaterDraftsHaveTheirOwnRate) {
  EngineSettings engine = kSync;
  engine.speculation = {.draft_tokens = 3, .acceptance_rate = 0.8, .later_acceptance_rate = 0.25};
  Loop loop(engine, {.kv_blocks = 1000});
  loop.serve(job_of(0, 16, 4000));
  EXPECT_NEAR(4000.0 / loop.ended[0].first, 1 + 0.8 * (1 + 0.25 + 0.0625), 0.06);
}

TEST(Scheduler, AdmissionLeavesTheWatermarkFree) {
  for (const double watermark : {0.4, 0.41}) {
    EngineSettings engine = kSync;
    engine.vllm.watermark = watermark;
    Loop loop(engine, {.kv_blocks = 101});
    loop.scheduler.add(job_of(0, 640, 5));
    loop.scheduler.add(job_of(1, 320, 5));
    EXPECT_EQ(loop.scheduler.schedule().entries.size(), watermark == 0.4 ? 2U : 1U);
  }
}

TEST(BlockPool, FindsTheEarliestBlockOfAKeyAndEvictsInOrderOfRelease) {
  BlockPool pool(5);
  const BlockKey key{7, 3};
  pool.take(4);
  const BlockId first = pool.publish(key);
  const BlockId second = pool.publish(key);
  const BlockId third = pool.publish(key);
  pool.release(second);
  pool.release_run(kBlankBlock, 1);
  pool.release(first);
  pool.take(2);
  EXPECT_EQ(pool.find(key), first);
  EXPECT_EQ(pool.evictions(), 1);
  pool.take(1);
  EXPECT_EQ(pool.find(key), third);
  EXPECT_EQ(pool.find({7, 4}), kNullBlock);
}

TEST(Scheduler, ConservesTokensAndBlocksAndSteadyRunsChangeNothing) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    Random random(seed, "scheduler");
    const auto pick = [&](int least, int most) { return static_cast<int>(random.integer(least, most)); };
    const EngineSettings engine{.pipeline_parallel_size = pick(1, 4),
                                .max_num_batched_tokens = pick(16, 300),
                                .max_num_seqs = pick(1, 12),
                                .max_model_len = 400,
                                .enable_prefix_caching = pick(0, 3) > 0,
                                .long_prefill_token_threshold = pick(0, 1) * 40,
                                .scheduler_reserve_full_isl = pick(0, 3) > 0,
                                .scheduling_policy = static_cast<SchedulingPolicy>(pick(0, 1)),
                                .async_scheduling = pick(0, 1) == 1,
                                .speculation = {pick(0, 4) == 0 ? 3 : 0, 0.6}};
    const MemoryPlan memory{.kv_blocks = pick(52, 120), .groups = {1, pick(0, 4) == 0 ? 1 : 0, 64}};
    Loop plain(engine, memory);
    Loop merged(engine, memory);
    std::vector<int> outputs;
    for (int id = 0; id < 20; ++id) {
      Job job = job_of(id, pick(1, 200), pick(1, 200), std::vector<std::uint64_t>(pick(0, 8), pick(0, 2)));
      job.request.priority = pick(0, 2);
      outputs.push_back(job.request.output_tokens);
      plain.scheduler.add(job);
      merged.scheduler.add(job);
    }
    plain.run();
    merged.run(true);
    for (int id = 0; id < 20; ++id) {
      RC_ASSERT(plain.ended[id].second == outputs[id]);
    }
    RC_ASSERT(plain.scheduler.cache().pool().free() == memory.kv_blocks - 1);
    RC_ASSERT(plain.ended == merged.ended);
    RC_ASSERT(plain.hits == merged.hits);
    RC_ASSERT(plain.scheduler.cache().pool().evictions() == merged.scheduler.cache().pool().evictions());
  }));
}

}  // namespace
}  // namespace kernelsight
