// Finds the cheapest design and replica counts that meet the SLO under every seed. The search goes in rounds: each
// design names the runs that it wants next, and all of them run at once. So the answer is the same on any machine.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plugin/studies/design.hpp"
#include "plugin/studies/run_log.hpp"

namespace kernelsight::studies {

/// A loser is sized only while it costs at most this many times the best so far.
inline constexpr double kRunnerUpSpan = 2;

struct PlanOptions {
  int seeds = kConfirmationSeeds;
  bool exhaustive = false;
};

/// A row of the ranked table.
struct Candidate {
  const Design* design = nullptr;
  ReplicaCounts counts;            // the cheapest that pass, else the nearest miss, else the least; empty if refused
  const Trials* trials = nullptr;  // at those counts, if they were simulated
  bool feasible = false;
  double cost = kUndefined;
  std::string reason;  // why it lost; empty for the winner
};

/// The winner again, with kernels and the host slower by the predictor's error band.
struct Robustness {
  double band = 0;
  Trials trials;
  std::optional<ReplicaCounts> safe_counts;  // the cheapest that pass even so
};

struct Plan {
  std::vector<Candidate> candidates;  // the feasible ones by cost, then the misses by how near they came
  std::optional<Robustness> robustness;
  std::size_t simulations = 0;
  bool exhaustive = false;  // everything cheaper than the winner was simulated, or ruled out by the datasheet

  const Candidate* winner() const;
  const Candidate* nearest_miss() const;  // nullptr if there is a winner, or nothing could be simulated
};

/// The plan points into `designs`.
Plan make_plan(std::vector<Design>& designs, const PlanOptions& options, RunLog& log);

}  // namespace kernelsight::studies
