#include "plugin/actors/step_hooks.hpp"

#include <fmt/core.h>

#include <cmath>

#include "plugin/actors/replica_actor.hpp"

namespace kernelsight {
namespace {

constexpr std::size_t kMostTimelineSteps = 200'000;

StepWork work_of(const ReplicaActor::Setup& setup, std::span<const BatchShape> ranks) {
  StepWork work{.service = setup.service.index, .replica = setup.replica};
  for (const BatchShape& shape : ranks) {
    work.decodes += shape.decodes;
    work.decode_context += shape.context_sum;
    for (const PrefillChunk& chunk : shape.prefills) {
      work.prefill_tokens += chunk.tokens;
    }
  }
  return work;
}

void apply_predictor(const ReplicaActor::Setup& setup, std::span<const BatchShape> ranks, StepCost& cost) {
  Seconds built_in = 0;
  for (const StageCost& stage : cost.stages) {
    built_in += stage.compute;
  }
  const Seconds predicted = setup.service.run.hooks.step_predictor(work_of(setup, ranks), built_in);
  if (!std::isfinite(predicted) || predicted <= 0) {
    throw SimulationError(fmt::format("the step predictor returned {} s; a step takes a positive time", predicted));
  }
  const double factor = predicted / built_in;
  for (StageCost& stage : cost.stages) {
    stage.scale_kernels(factor);
  }
  for (Seconds& time : cost.by_group) {
    time *= factor;
  }
  cost.extrapolated *= factor;
}

void record_stage(ReplicaActor& actor, StepSpan span) {
  RunContext& run = actor.setup().service.run;
  const StepWork work = work_of(actor.setup(), span.ranks);
  for (const auto& subscriber : run.hooks.on_step) {
    actor.defer([&subscriber, event = StepEvent{work, span.stage, span.start, span.end, span.compute,
                                                span.communication}] { subscriber(event); });
  }
  const bool coarse = run.options.coarse_timeline;
  if (!coarse && (span.end <= run.options.timeline_from || span.start >= run.options.timeline_to)) {
    return;
  }
  if (!coarse && run.result.timeline.size() == kMostTimelineSteps) {
    throw InputError(
        fmt::format("the timeline's window holds over {} steps: choose a shorter one", kMostTimelineSteps));
  }
  span.service = work.service;
  span.replica = work.replica;
  run.result.timeline.push_back(std::move(span));
}

}  // namespace

Pipeline::Hooks make_step_hooks(ReplicaActor& actor) {
  const RunContext& run = actor.setup().service.run;
  Pipeline::Hooks hooks{.wake = [&actor] { actor.wake(); }};
  if (run.hooks.step_predictor) {
    hooks.adjust_cost = [&actor](std::span<const BatchShape> ranks, StepCost& cost) {
      apply_predictor(actor.setup(), ranks, cost);
    };
  }
  if (!run.hooks.on_step.empty() || run.options.coarse_timeline ||
      run.options.timeline_to > run.options.timeline_from) {
    hooks.on_stage_end = [&actor](StepSpan span) { record_stage(actor, std::move(span)); };
  }
  return hooks;
}

}  // namespace kernelsight
