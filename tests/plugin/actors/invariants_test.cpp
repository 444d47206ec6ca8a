// Random mixes of every serving feature: the invariants hold, and the fast path equals the plain one.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "plugin/deployment/deployment.hpp"
#include "plugin/runner/runner.hpp"
#include "predictors/model/model.hpp"
#include "tests/helpers.hpp"
#include "tests/plugin/actors/mix.hpp"

namespace kernelsight {
namespace {

using testing::Mix;

/// The least time that the datasheet allows a stage of a step, counted here from the model's shape alone: one GPU reads
/// its share of the weights that one token passes through, and multiplies every token by them.
Seconds datasheet_time(const Model& model, const Pool& pool, const StepSpan& span) {
  const EngineSettings& engine = pool.engine;
  const double table = static_cast<double>(model.vocabulary) * model.hidden;
  const double experts = 3.0 * model.hidden * model.experts.width * model.experts.per_token * model.layers;
  const double others =
      static_cast<double>(count_active_parameters(model)) - experts - (model.tied_embeddings ? 1 : 2) * table;
  const double head = span.stage + 1 == engine.pipeline_parallel_size ? table / engine.tensor_parallel_size : 0;
  const double shards = engine.tensor_parallel_size * engine.pipeline_parallel_size;
  const double own = others / shards;
  const double own_experts = experts / shards / engine.data_parallel_size;
  const Bytes bytes = 2 * (own + head) + (engine.weights == Precision::kMxfp4 ? 0.5 : 2) * own_experts;
  double most_tokens = 0;
  double all_tokens = 0;
  for (const BatchShape& rank : span.ranks) {
    double tokens = rank.decode_tokens;
    for (const PrefillChunk& chunk : rank.prefills) {
      tokens += chunk.tokens;
    }
    most_tokens = std::max(most_tokens, tokens);
    all_tokens += tokens;
  }
  const double flops = 2 * (own * most_tokens + own_experts * all_tokens);
  return std::max(bytes / pool.device.memory_bandwidth, flops / pool.device.bf16_flops);
}

/// Returns the largest share of the datasheet's speed that a step reached.
double expect_no_step_beats_the_datasheet(const Deployment& deployment, const RunResult& result) {
  double fastest = 0;
  for (const StepSpan& span : result.timeline) {
    const Service& service = deployment.services[span.service];
    const Pool& pool = service.pools[result.services[span.service].replicas[span.replica].pool];
    fastest =
        std::max(fastest, datasheet_time(*service.model, pool, span) / std::min(span.compute, span.end - span.start));
  }
  EXPECT_LE(fastest, 1);
  return fastest;
}

void expect_no_transfer_beats_its_idle_time(const NetworkResult& result) {
  for (const FlowResult& flow : result.traffic) {
    EXPECT_GE(flow.end - flow.start, flow.idle_time - 1e-8) << flow.name << " at " << flow.start;
  }
}

void expect_every_request_and_token_counted(const ServiceResult& result) {
  ASSERT_EQ(result.requests.size(), Mix::kRequests);
  std::int64_t delivered = 0;
  bool undisturbed = true;
  for (const RequestRecord& request : result.requests) {
    ASSERT_NE(request.outcome, Outcome::kUnfinished);
    EXPECT_GT(request.finished, request.arrival);
    undisturbed = undisturbed && request.retries == 0 && request.outcome < Outcome::kFailedTimeout;
    if (request.outcome == Outcome::kCompleted) {
      delivered += request.output_tokens;
      EXPECT_LE(request.queued_after, request.scheduled_after);
      EXPECT_LT(request.arrival + request.scheduled_after, request.first_token);
      EXPECT_LE(request.first_token, request.finished);
      EXPECT_LT(request.cached_tokens, request.input_tokens);
    }
  }
  std::int64_t produced = 0;
  for (const ReplicaResult& replica : result.replicas) {
    produced += replica.samples.back().output_tokens;
  }
  EXPECT_TRUE(undisturbed ? produced == delivered : produced >= delivered) << produced << " of " << delivered;
}

void expect_same_times(const ServiceResult& fast, const ServiceResult& plain) {
  ASSERT_EQ(fast.requests.size(), plain.requests.size());
  for (std::size_t id = 0; id < fast.requests.size(); ++id) {
    const RequestRecord& a = fast.requests[id];
    const RequestRecord& b = plain.requests[id];
    ASSERT_EQ(a.outcome, b.outcome) << "request " << id;
    ASSERT_EQ(a.replica, b.replica) << "request " << id;
    // Times that pass through SimGrid's clock are good to a few nanoseconds.
    ASSERT_NEAR(a.first_token, b.first_token, 1e-6) << "request " << id;
    ASSERT_NEAR(a.finished, b.finished, 1e-6) << "request " << id;
  }
  EXPECT_EQ(fast.hit_tokens, plain.hit_tokens);
  EXPECT_EQ(fast.itl.total_weight, plain.itl.total_weight);
}

TEST(Invariants, HoldAcrossRandomMixesAndTheFastPathEqualsThePlainOne) {
  const char* asked = std::getenv("KERNELSIGHT_MIXES");
  const int mixes = asked != nullptr ? std::stoi(asked) : 80;
  for (int seed = 0; seed < mixes; ++seed) {
    const std::string text = Mix(seed).deployment();
    SCOPED_TRACE(text);
    const std::string error = testing::error_of([&] {
      Deployment deployment = check_deployment(parse_yaml(text, "mix"));
      const RunResult fast = simulate(deployment);
      deployment.merge_steps = false;
      const RunResult plain = simulate(deployment, {.coarse_timeline = true});
      for (std::size_t service = 0; service < deployment.services.size(); ++service) {
        expect_every_request_and_token_counted(fast.services.at(service));
        expect_same_times(fast.services[service], plain.services.at(service));
      }
      expect_no_transfer_beats_its_idle_time(fast.network);
      expect_no_step_beats_the_datasheet(deployment, plain);
    });
    EXPECT_EQ(error, "");
  }
}

TEST(Invariants, LargeStepsComeCloseToTheDatasheetAndNeverPassIt) {
  for (const char* device : {"a100-80gb-sxm", "l40s", "h100-sxm", "b200"}) {
    // The first is bound by memory, and the second by arithmetic.
    for (const char* lengths : {"input_tokens: 1, output_tokens: 3", "input_tokens: 2048, output_tokens: 1"}) {
      const std::string text =
          fmt::format("model: Qwen3-14B\nplatform: {}\nworkload: {{requests: 1, rate: 1, {}}}", device, lengths);
      SCOPED_TRACE(text);
      const Deployment deployment = check_deployment(parse_yaml(text, "test"));
      const RunResult result = simulate(deployment, {.timeline_to = 10});
      EXPECT_GT(expect_no_step_beats_the_datasheet(deployment, result), 0.45);
    }
  }
}

RunResult run(const std::string& engine, const std::string& more, bool merge_steps = true) {
  Deployment deployment = check_deployment(
      parse_yaml("model: Llama-3.2-1B\nplatform: {device: h100-sxm}\nengine: " + engine + "\n" + more + "\n", "test"));
  deployment.merge_steps = merge_steps;
  return simulate(deployment);
}

TEST(FastPath, GivesTheSameBitsWithFarFewerWaits) {
  for (const char* engine : {"{}", "{async_scheduling: false}", "{pipeline_parallel_size: 3}"}) {
    for (const char* load : {"rate: 30", "concurrency: 8"}) {
      const auto more = fmt::format("replicas: 2\nrouter: least-outstanding\nworkload: {{requests: 100, {}}}", load);
      const RunResult fast = run(engine, more);
      const RunResult plain = run(engine, more, false);
      EXPECT_LT(3 * fast.waits, plain.waits) << engine << load;
      for (std::size_t id = 0; id < 100; ++id) {
        ASSERT_EQ(fast.services[0].requests[id].finished, plain.services[0].requests[id].finished) << engine << load;
      }
    }
  }
}

TEST(Invariants, NoRouterOrQueueSeesAnOutputLengthInAdvance) {
  const auto trace = [](int last_output) {
    std::string rows;
    for (int id = 0; id < 30; ++id) {
      rows += fmt::format("{{arrival_s: {}, input_tokens: 500, output_tokens: {}}}, ", 1e-3 * id,
                          id % 3 == 0 ? last_output : 300);
    }
    return "replicas: 3\nrouter: least-outstanding\nworkload: {trace: [" + rows + "]}";
  };
  // No request ends before the last has its first token, so until then the lengths cannot have shown.
  const RunResult longer = run("{}", trace(900));
  const RunResult shorter = run("{}", trace(200));
  for (std::size_t id = 0; id < 30; ++id) {
    EXPECT_EQ(longer.services[0].requests[id].replica, shorter.services[0].requests[id].replica);
    EXPECT_EQ(longer.services[0].requests[id].first_token, shorter.services[0].requests[id].first_token);
  }
}

}  // namespace
}  // namespace kernelsight
