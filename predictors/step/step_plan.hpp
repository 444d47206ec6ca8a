// What the engine does with a batch: its CUDA graph, its padding, and the size of each part.
#pragma once

#include <span>

#include "predictors/step/host_model.hpp"
#include "predictors/step/step_parts.hpp"

namespace kernelsight {

/// vLLM captures graphs for 1, 2 and 4 tokens, multiples of 8 below 256, then multiples of 16.
class CudaGraphs {
 public:
  explicit CudaGraphs(const EngineSettings& engine);

  GraphMode mode(const BatchShape& batch, int tokens) const;
  static int padded(int tokens);

 private:
  int largest_ = 0;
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
  int sequences = 0;          // the most of any rank
  int logit_rows = 0;         // likewise
  int decodes = 0;            // likewise
  int prefill_history = 0;    // cached tokens that its prefills attend to, likewise
  bool has_prefills = false;  // on any rank
  bool two_batches = false;   // the step runs as two halves, each of which exchanges under the other's kernels
};

StepPlan plan_step(const CudaGraphs& graphs, std::span<const BatchShape> ranks);

/// A part's work in one layer: `weight` times that of `size`. A weight of 0 means that the part does not run.
struct Term {
  PartSize size;
  double weight = 0;
};

/// Decodes are priced at their mean context, to the nearest token.
inline int mean_context(std::int64_t context_sum, int rows) {
  return std::max(1, static_cast<int>((context_sum + rows / 2) / rows));
}

ByPart<Term> rank_terms(const Model& model, const StepPlan& plan, const BatchShape& batch);

}  // namespace kernelsight
