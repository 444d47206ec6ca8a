#include "plugin/studies/planner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>

#include "plugin/studies/bounds.hpp"

namespace kernelsight::studies {
namespace {

/// The first rounds take few designs, so that a price to beat exists before the dear ones start.
constexpr std::size_t kFirstRoundDesigns = 4;
constexpr std::size_t kMostRoundDesigns = 64;
constexpr int kMostFailedRuns = 3;
/// If bisection passed over no more than this many deployments cheaper than its answer, they are simulated too.
constexpr int kMostAudited = 64;
/// A larger deployment is a nearer miss only if it is this much nearer.
constexpr double kNearerMiss = 0.97;

struct Wish {
  Design* design;
  ReplicaCounts counts;
  int seeds;  // how many it should have in all
};

const ReplicaCounts* largest_miss(const SizingProblem& sizing) {
  const ReplicaCounts* largest = nullptr;
  for (const auto& [counts, verdict] : sizing.verdicts) {
    if (verdict == Verdict::kMissed && (largest == nullptr || sizing.cost(counts) > sizing.cost(*largest))) {
      largest = &counts;
    }
  }
  return largest;
}

/// The counts to grow to after a miss: by the overload if there is one, else ever faster. Past a replica for each
/// request in flight, more cannot help.
ReplicaCounts grown(const Design& design, const ReplicaCounts& miss) {
  const Trials& trials = design.trials.at(miss);
  const double factor = std::fmax(1.1 * trials.mean("load"), std::pow(1.25, design.trials.size()));
  const double useful = std::ceil(trials.mean("peak_in_flight"));
  ReplicaCounts counts = miss;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const double wanted = std::min({std::ceil(miss[i] * factor), useful, 1.0 * design.sizing.most[i]});
    counts[i] = std::max(miss[i], static_cast<int>(wanted));
  }
  return counts;
}

std::optional<ReplicaCounts> next_counts(const Design& design, double budget, bool exhaustive) {
  const SizingProblem& sizing = design.sizing;
  const auto unusable = [](const auto& entry) { return entry.second == Verdict::kUnusable; };
  if (std::count_if(sizing.verdicts.begin(), sizing.verdicts.end(), unusable) >= kMostFailedRuns) {
    return std::nullopt;
  }
  if (!sizing.cheapest_pass()) {
    const ReplicaCounts* miss = largest_miss(sizing);
    if (miss == nullptr) {
      return sizing.next_exhaustively(budget);
    }
    const ReplicaCounts wanted = grown(design, *miss);
    if (wanted == *miss && !(exhaustive && budget < kNever)) {
      return std::nullopt;
    }
    if (const ReplicaCounts next = sizing.furthest(*miss, wanted, budget); !sizing.verdicts.contains(next)) {
      return next;
    }
  }
  return exhaustive ? sizing.next_exhaustively(budget) : sizing.next(budget);
}

/// Counts are searched under one seed. The other seeds confirm the cheapest that passes, or send the search on.
std::optional<Wish> next_wish(Design& design, double budget, const PlanOptions& options) {
  if (const std::optional<ReplicaCounts> counts = next_counts(design, budget, options.exhaustive)) {
    return Wish{&design, *counts, 1};
  }
  const std::optional<ReplicaCounts> best = design.sizing.cheapest_pass();
  if (best && design.sizing.allows(*best, budget) && design.trials.at(*best).count() < options.seeds) {
    return Wish{&design, *best, options.seeds};
  }
  return std::nullopt;
}

void fulfil(const std::vector<Wish>& wishes, RunLog& log, double share_before, double share_after) {
  std::vector<Job> jobs;
  std::vector<const Wish*> owners;
  for (const Wish& wish : wishes) {
    std::string key = wish.design->key;
    for (const int count : wish.counts) {
      key += fmt::format("x{}", count);
    }
    for (int seed = wish.design->trials[wish.counts].count(); seed < wish.seeds; ++seed) {
      owners.push_back(&wish);
      jobs.push_back({fmt::format("{}/{}", key, seed), [&wish, seed] {
                        return run_trial(wish.design->document_with(wish.counts), seed, wish.design->slowdown);
                      }});
    }
  }
  log.run(jobs, [&](double share) { return share_before + share * (share_after - share_before); });
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    Trials& trials = owners[i]->design->trials[owners[i]->counts];
    trials.add(log.runs().record(jobs[i].key));
    const Verdict failure = trials.error().empty() ? Verdict::kMissed : Verdict::kUnusable;
    owners[i]->design->sizing.verdicts[owners[i]->counts] = trials.passed() ? Verdict::kPassed : failure;
  }
}

double best_cost(std::span<Design* const> designs) {
  double best = kNever;
  for (const Design* design : designs) {
    if (const std::optional<ReplicaCounts> counts = design->sizing.cheapest_pass()) {
      best = std::min(best, design->sizing.cost(*counts));
    }
  }
  return best;
}

/// Sizes each design while it costs at most `span` times the best.
void size_designs(std::vector<Design*> designs, const PlanOptions& options, double span, RunLog& log,
                  double& share_done) {
  std::stable_sort(designs.begin(), designs.end(), [](const Design* a, const Design* b) {
    return a->sizing.cost(a->sizing.least) < b->sizing.cost(b->sizing.least);
  });
  for (std::size_t room = kFirstRoundDesigns;; room = std::min(2 * room, kMostRoundDesigns)) {
    const double budget = span * best_cost(designs);
    std::vector<Wish> wishes;
    for (std::size_t i = 0; i < designs.size() && wishes.size() < room; ++i) {
      if (std::optional<Wish> wish = next_wish(*designs[i], budget, options)) {
        wishes.push_back(std::move(*wish));
      }
    }
    if (wishes.empty()) {
      return;
    }
    // The number of rounds is not known ahead, so each counts for a share of what is left.
    const double share_before = share_done;
    share_done += (1 - share_done) * 0.25 * static_cast<double>(wishes.size()) / static_cast<double>(designs.size());
    fulfil(wishes, log, share_before, share_done);
  }
}

bool few_are_untried(std::span<Design* const> designs) {
  const double budget = best_cost(designs);
  int untried = 0;
  for (const Design* design : designs) {
    SizingProblem sizing = design->sizing;
    while (const std::optional<ReplicaCounts> counts = sizing.next_exhaustively(budget)) {
      if (++untried > kMostAudited) {
        return false;
      }
      sizing.verdicts[*counts] = Verdict::kMissed;
    }
  }
  return true;
}

/// What the bounds cut is simulated after all when nothing passes, to find the nearest miss.
void lift_bounds(Design& design) {
  SizingProblem& sizing = design.sizing;
  ReplicaCounts smallest = sizing.least;
  for (std::size_t i = 0; i < smallest.size(); ++i) {
    smallest[i] = design.labels.find(design.count_keys[i]) != nullptr ? smallest[i] : 1;
  }
  sizing.least = sizing.furthest(smallest, sizing.least, kNever);
  design.impossible.clear();
}

void describe_miss(Candidate& candidate) {
  const Design& design = *candidate.design;
  const SizingProblem& sizing = design.sizing;
  for (const auto& [counts, trials] : design.trials) {
    const bool nearer = candidate.trials == nullptr || trials.overshoot() < kNearerMiss * candidate.trials->overshoot();
    if (!trials.passed() && nearer) {
      candidate.counts = counts;
      candidate.trials = &trials;
    }
  }
  if (candidate.trials != nullptr) {
    candidate.reason = candidate.trials->why_missed();
  } else if (!design.impossible.empty()) {
    candidate.reason = design.impossible;
  } else if (!std::isfinite(sizing.cost(sizing.least))) {
    candidate.reason = fmt::format("needs at least {} GPUs, for which there is no room", design.gpus(sizing.least));
  } else {
    candidate.reason = fmt::format("costs over {:g} times the winner at its smallest", kRunnerUpSpan);
  }
}

Candidate judge(const Design& design, double budget) {
  Candidate candidate{.design = &design, .reason = design.refusal};
  if (!design.refusal.empty()) {
    return candidate;
  }
  candidate.counts = design.sizing.least;
  if (const std::optional<ReplicaCounts> best = design.sizing.cheapest_pass();
      best && design.sizing.allows(*best, budget)) {
    candidate.counts = *best;
    candidate.trials = &design.trials.at(*best);
    candidate.feasible = true;
  } else {
    describe_miss(candidate);
  }
  if (std::isfinite(design.sizing.cost(candidate.counts))) {
    candidate.cost = total_cost(design.cost_lines(candidate.counts));
  }
  return candidate;
}

auto rank(const Candidate& candidate) {
  const double overshoot = candidate.trials != nullptr ? candidate.trials->overshoot() : kNever;
  const double cost = candidate.counts.empty() ? kNever : candidate.design->sizing.cost(candidate.counts);
  const int group = candidate.feasible ? 0 : candidate.trials != nullptr ? 1 : candidate.counts.empty() ? 3 : 2;
  return std::tuple(group, candidate.feasible ? cost : overshoot, candidate.feasible ? overshoot : cost);
}

std::string why_second(const Candidate& loser, const Candidate& winner) {
  if (loser.cost > winner.cost) {
    return fmt::format("costs {:.0f}% more", std::ceil(100 * (loser.cost / winner.cost - 1) - 1e-6));
  }
  return loser.design->gpus(loser.counts) > winner.design->gpus(winner.counts) ? "takes more GPUs at the same cost"
                                                                               : "has less margin at the same cost";
}

Robustness test_robustness(const Candidate& winner, const PlanOptions& options, RunLog& log, double& share_done) {
  Robustness result;
  const double completed = winner.trials->mean("completed");
  for (const Service& service : winner.design->services) {
    result.band = std::max(result.band, error_band(service, winner.trials->mean("total_input_tokens") / completed,
                                                   winner.trials->mean("total_output_tokens") / completed));
  }
  Design slower = *winner.design;
  slower.key += "-slower";
  slower.slowdown = 1 + result.band;
  slower.trials.clear();
  slower.sizing.verdicts.clear();
  slower.sizing.least = winner.counts;
  size_designs({&slower}, options, 1, log, share_done);
  result.trials = slower.trials.at(winner.counts);
  result.safe_counts = slower.sizing.cheapest_pass();
  return result;
}

}  // namespace

const Candidate* Plan::winner() const {
  return candidates.front().feasible ? &candidates.front() : nullptr;
}

const Candidate* Plan::nearest_miss() const {
  const Candidate& first = candidates.front();
  return !first.feasible && first.trials != nullptr && first.trials->error().empty() ? &first : nullptr;
}

Plan make_plan(std::vector<Design>& designs, const PlanOptions& options, RunLog& log) {
  std::vector<Design*> runnable;
  std::vector<Design*> hopeful;
  for (Design& design : designs) {
    if (design.refusal.empty()) {
      runnable.push_back(&design);
      if (design.impossible.empty()) {
        hopeful.push_back(&design);
      }
    }
  }
  double share_done = 0;
  size_designs(hopeful, options, kRunnerUpSpan, log, share_done);
  if (best_cost(hopeful) == kNever) {
    std::for_each(runnable.begin(), runnable.end(), [](Design* design) { lift_bounds(*design); });
    hopeful = runnable;
    size_designs(hopeful, options, kRunnerUpSpan, log, share_done);
  }
  Plan plan{.exhaustive = best_cost(hopeful) < kNever && few_are_untried(hopeful)};
  if (plan.exhaustive) {
    size_designs(hopeful, {options.seeds, true}, 1, log, share_done);
  }
  const double budget = kRunnerUpSpan * best_cost(hopeful);
  for (const Design& design : designs) {
    plan.candidates.push_back(judge(design, budget));
  }
  std::stable_sort(plan.candidates.begin(), plan.candidates.end(),
                   [](const Candidate& a, const Candidate& b) { return rank(a) < rank(b); });
  if (const Candidate* winner = plan.winner()) {
    for (Candidate& other : plan.candidates) {
      other.reason = other.feasible && &other != winner ? why_second(other, *winner) : other.reason;
    }
    plan.robustness = test_robustness(*winner, options, log, share_done);
  }
  plan.simulations = log.runs().lines.size();
  return plan;
}

}  // namespace kernelsight::studies
