// The search for the cheapest replica counts of one design. It assumes that adding a replica never turns a pass into a
// miss, so that a miss at some counts rules out all smaller ones.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

namespace kernelsight::studies {

using ReplicaCounts = std::vector<int>;  // replicas, by pool

enum class Verdict {
  kPassed,  // under every seed tried so far
  kMissed,
  kUnusable,  // it could not be placed or run, which says nothing about other counts
};

struct SizingProblem {
  ReplicaCounts least;
  ReplicaCounts most;
  std::function<double(const ReplicaCounts&)> cost;  // grows with every count; infinite where the platform has no room
  std::map<ReplicaCounts, Verdict> verdicts;

  bool allows(const ReplicaCounts& counts, double budget) const;

  std::optional<ReplicaCounts> cheapest_pass() const;

  /// What to simulate next, until no counts that cost at most `budget` could beat cheapest_pass(). Bisects boxes of
  /// counts: a miss at a box's largest corner rules out the box.
  std::optional<ReplicaCounts> next(double budget) const;

  /// The same without the assumption: the cheapest counts that have no verdict.
  std::optional<ReplicaCounts> next_exhaustively(double budget) const;

  /// The largest counts on the way from `from` to `to` that the budget allows; `from` if it allows none.
  ReplicaCounts furthest(const ReplicaCounts& from, const ReplicaCounts& to, double budget) const;
};

}  // namespace kernelsight::studies
