// What the engine does with a batch: its CUDA graph, its padding, and the size of each part.
#pragma once

#include <span>

#include "predictors/step/host_model.hpp"
#include "predictors/step/step_parts.hpp"

namespace kernelsight {

/// The ranks of a step, added up. An idle rank counts as one token.
struct Lockstep {
  int ranks = 0;
  int most_tokens = 0;
  int fewest_tokens = 0;
  int all_tokens = 0;
  int fewest_decodes = 0;
  int all_decodes = 0;
  int sequences = 0;  // the most of any rank
  int logit_rows = 0;
  int prefill_history = 0;
  bool has_prefills = false;
  bool all_drafted = true;  // every decode verifies all its drafts
  BatchShape decodes;       // of each of their figures, the largest of any rank

  /// The same decodes with one token each, and no prefills.
  Lockstep undrafted() const;
};

Lockstep lockstep_of(std::span<const BatchShape> ranks, int tokens_per_decode);

/// The sizes that have a CUDA graph. vLLM counts its full graphs in tokens, and the other engines in requests.
class CudaGraphs {
 public:
  explicit CudaGraphs(const EngineSettings& engine);

  struct Choice {
    GraphMode mode = GraphMode::kEager;
    int tokens = 0;  // with the padding
  };
  Choice choose(const Lockstep& step) const;

 private:
  GraphSizes sizes_ = GraphSizes::kVllm;
  int largest_piecewise_ = 0;
  int largest_full_ = 0;
  int tokens_per_decode_ = 1;
};

/// What the ranks of a step agree on.
struct StepPlan {
  GraphMode mode = GraphMode::kFull;
  int tokens = 0;             // of the busiest rank
  int padded_tokens = 0;      // likewise
  int fewest_tokens = 0;      // padded, of the idlest rank
  int expert_tokens = 0;      // padded, of all ranks
  int routed_tokens = 0;      // those that reach the experts: an all-to-all leaves out the padding
  int sequences = 0;          // the most of any rank
  int logit_rows = 0;         // likewise
  int decodes = 0;            // likewise
  int prefill_history = 0;    // cached tokens that its prefills attend to, likewise
  bool has_prefills = false;  // on any rank
  bool two_batches = false;   // the step runs as two halves, each of which exchanges under the other's kernels
};

class StepPlanner {
 public:
  explicit StepPlanner(const ShardedModel& sharded);

  StepPlan plan(const Lockstep& step) const;
  /// How the step's kernels run beside its exchanges.
  ExchangeOverlap overlap(const StepPlan& plan) const;

 private:
  CudaGraphs graphs_;
  bool all_to_all_ = false;
  ExchangeOverlap overlap_ = ExchangeOverlap::kNone;
  EngineKind kind_ = EngineKind::kVllm;
};

/// A part's work in one layer: `weight` times that of `size`. A weight of 0 means that the part does not run.
struct Term {
  PartSize size;
  double weight = 0;
  int launches = 1;  // 2 for two half batches, which `weight` counts too
};

/// Decodes are priced at their mean context, to the nearest token.
inline int mean_context(std::int64_t context_sum, int rows) {
  return std::max(1, static_cast<int>((context_sum + rows / 2) / rows));
}

ByPart<Term> rank_terms(const ShardedModel& sharded, const StepPlan& plan, const BatchShape& batch);

}  // namespace kernelsight
