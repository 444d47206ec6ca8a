#include "plugin/studies/sizing.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <set>

namespace kernelsight::studies {
namespace {

bool within(const ReplicaCounts& small, const ReplicaCounts& large) {
  return std::equal(small.begin(), small.end(), large.begin(), std::less_equal());
}

bool any_verdict(const SizingProblem& problem, Verdict wanted, const std::function<bool(const ReplicaCounts&)>& where) {
  return std::any_of(problem.verdicts.begin(), problem.verdicts.end(),
                     [&](const auto& entry) { return entry.second == wanted && where(entry.first); });
}

/// Lowers `budget` to just under the cost of the cheapest pass.
double budget_to_improve(const SizingProblem& problem, double budget) {
  const std::optional<ReplicaCounts> best = problem.cheapest_pass();
  return best ? std::min(budget, std::nextafter(problem.cost(*best), 0.0)) : budget;
}

std::optional<ReplicaCounts> search_box(const SizingProblem& problem, const ReplicaCounts& low,
                                        const ReplicaCounts& high, double budget) {
  if (!problem.allows(low, budget)) {
    return std::nullopt;
  }
  ReplicaCounts corner = high;  // every count in the box that is worth trying lies within this
  std::size_t widest = 0;
  for (std::size_t i = 0; i < low.size(); ++i) {
    ReplicaCounts along = low;
    along[i] = high[i];
    corner[i] = problem.furthest(low, along, budget)[i];
    widest = high[i] - low[i] > high[widest] - low[widest] ? i : widest;
  }
  if (any_verdict(problem, Verdict::kMissed, [&](const ReplicaCounts& miss) { return within(corner, miss); })) {
    return std::nullopt;
  }
  const bool holds_a_pass =
      any_verdict(problem, Verdict::kPassed, [&](const ReplicaCounts& pass) { return within(pass, high); });
  if ((!holds_a_pass || low == high) && std::isfinite(problem.cost(corner)) && !problem.verdicts.contains(corner)) {
    return corner;
  }
  if (low == high) {
    return std::nullopt;
  }
  ReplicaCounts lower_end = high;
  ReplicaCounts upper_start = low;
  lower_end[widest] = (low[widest] + high[widest]) / 2;
  upper_start[widest] = lower_end[widest] + 1;
  const std::optional<ReplicaCounts> found = search_box(problem, low, lower_end, budget);
  return found || upper_start[widest] > corner[widest] ? found : search_box(problem, upper_start, high, budget);
}

}  // namespace

bool SizingProblem::allows(const ReplicaCounts& counts, double budget) const {
  const double price = cost(counts);
  return std::isfinite(price) && price <= budget;
}

std::optional<ReplicaCounts> SizingProblem::cheapest_pass() const {
  std::optional<ReplicaCounts> best;
  for (const auto& [counts, verdict] : verdicts) {
    if (verdict == Verdict::kPassed && (!best || cost(counts) < cost(*best))) {
      best = counts;
    }
  }
  return best;
}

std::optional<ReplicaCounts> SizingProblem::next(double budget) const {
  return search_box(*this, least, most, budget_to_improve(*this, budget));
}

std::optional<ReplicaCounts> SizingProblem::next_exhaustively(double budget) const {
  budget = budget_to_improve(*this, budget);
  for (std::set<std::pair<double, ReplicaCounts>> open = {{cost(least), least}}; !open.empty();) {
    const ReplicaCounts counts = open.begin()->second;
    open.erase(open.begin());
    if (!allows(counts, budget)) {
      continue;
    }
    if (!verdicts.contains(counts)) {
      return counts;
    }
    for (std::size_t i = 0; i < counts.size(); ++i) {
      if (ReplicaCounts larger = counts; ++larger[i] <= most[i]) {
        open.emplace(cost(larger), larger);
      }
    }
  }
  return std::nullopt;
}

ReplicaCounts SizingProblem::furthest(const ReplicaCounts& from, const ReplicaCounts& to, double budget) const {
  int steps = 1;
  for (std::size_t i = 0; i < from.size(); ++i) {
    steps = std::max(steps, to[i] - from[i]);
  }
  const auto after = [&](std::int64_t step) {
    ReplicaCounts counts = from;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      counts[i] += static_cast<int>((to[i] - from[i]) * step / steps);
    }
    return counts;
  };
  // Pricing builds the platform, so no guess goes past twice what is known to be allowed.
  int allowed = 0;
  for (int refused = steps + 1; refused - allowed > 1;) {
    const int guess = std::min((allowed + refused) / 2, 2 * allowed + 1);
    (allows(after(guess), budget) ? allowed : refused) = guess;
  }
  return after(allowed);
}

}  // namespace kernelsight::studies
