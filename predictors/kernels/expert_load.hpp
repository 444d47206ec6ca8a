// How a step's tokens spread over experts that are dealt to ranks. Each token draws its experts by their popularity.
#pragma once

namespace kernelsight {

struct ExpertPlacement {
  int experts = 1;
  int top_k = 1;
  int ranks = 1;
  int redundant = 0;
  bool balanced = false;  // the popular experts get the redundant slots, and all are placed to even the ranks
  /// The Zipf exponent of popularity. 0 is the usual routing, the power law of 1.01 of the public tables, which fits
  /// DeepSeek's servers: popularities are even in their logarithm, over a range that grows with the batch.
  double skew = 0;
};

/// Expected values, for the rank with the most of each.
struct ExpertLoad {
  double experts = 0;    // slots that get a token
  double rows = 0;       // token-expert pairs
  double imbalance = 1;  // `rows` over their mean
};

/// `tokens` counts those of all ranks.
ExpertLoad busiest_load(const ExpertPlacement& placement, double tokens);

}  // namespace kernelsight
