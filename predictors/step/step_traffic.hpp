// The collectives of a step.
#pragma once

#include <unordered_map>
#include <vector>

#include "predictors/step/step_plan.hpp"

namespace kernelsight {

/// The method of one step, where the engine's setting leaves a choice.
Exchange exchange_method(const EngineSettings& engine, bool has_prefills);

/// A token of `width` values as it is sent, with its scales.
Bytes token_bytes(Precision precision, int width);

/// Keeps each distinct StepTraffic, at an address that does not change.
class TrafficBook {
 public:
  explicit TrafficBook(const ShardedModel& sharded);

  const StepTraffic& traffic(const StepPlan& plan);

 private:
  /// What the collectives of one pass over a model depend on. A size that none depends on stays 0.
  struct Sizes {
    int tokens = 0;         // of the fullest rank
    int routed_tokens = 0;  // gathered from all ranks; in an all-to-all, sent by the fullest GPU
    int mean_tokens = 0;    // sent by the mean GPU
    int logit_rows = 0;
    int decodes = 0;  // the tokens of a drafter's later passes
    int queries = 0;  // that attend to a cache which is shared out
    int history = 0;  // cached tokens that latent prefills fetch from it
    bool has_prefills = false;
    bool two_batches = false;

    bool operator==(const Sizes&) const = default;
  };
  struct SizesHash {
    std::size_t operator()(const Sizes& sizes) const;
  };
  class Pass;

  Sizes sizes_of(const StepPlan& plan) const;
  void add_drafting(const Sizes& sizes, std::vector<CollectiveCall>& calls) const;

  const ShardedModel& sharded_;
  Model drafter_;
  int expert_ranks_ = 1;  // data-parallel ranks that exchange tokens
  bool all_to_all_ = false;
  double imbalance_ = 1;
  std::unordered_map<Sizes, StepTraffic, SizesHash> known_;
};

}  // namespace kernelsight
