#include "predictors/kernels/expert_load.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace kernelsight {
namespace {

// Of the most popular expert over the least. The tables' law has a jump below the first, and no limit above.
constexpr double kLeastUsualRange = 25;
constexpr double kMostUsualRange = 1000;

/// Experts of about equal popularity. A token picks each with `chance`, and then one of its `copies`.
struct Popularity {
  double experts = 0;
  double chance = 0;
  double copies = 1;
};

/// The most popular first, in classes that are narrow at that end.
std::vector<Popularity> popularities(const ExpertPlacement& placement, double tokens) {
  const double usual_range = std::clamp(0.8 * tokens, kLeastUsualRange, kMostUsualRange);
  constexpr int kMostClasses = 16;
  const double experts = placement.experts;
  const int count = std::min(kMostClasses, placement.experts);
  std::vector<Popularity> classes;
  classes.reserve(count);
  double edge = 0;
  double weight = 0;
  for (int index = 1; index <= count; ++index) {
    const double next = std::max(edge + 1, experts * index * index / (count * count));
    const double middle = (edge + next) / 2;
    classes.push_back({next - edge, placement.skew > 0 ? std::pow(middle + 0.5, -placement.skew)
                                                       : std::pow(usual_range, -middle / experts)});
    weight += classes.back().experts * classes.back().chance;
    edge = next;
  }
  double picks = placement.top_k;
  for (Popularity& each : classes) {  // no token picks an expert twice
    const double own = each.chance;
    each.chance = weight > 0 ? std::clamp(picks * own / weight, 0.0, 1.0) : 0;
    picks -= each.experts * each.chance;
    weight -= each.experts * own;
  }
  return classes;
}

/// Balancing copies the popular experts until their copies are equally busy. Otherwise any expert may be copied.
void add_copies(std::vector<Popularity>& classes, const ExpertPlacement& placement) {
  double slots = placement.redundant;
  double picks = 0;
  double level = 1;  // a copy's chance
  for (const Popularity& each : classes) {
    if (picks > 0 && each.chance <= level)
      break;
    slots += each.experts;
    picks += each.experts * each.chance;
    level = picks / slots;
  }
  for (Popularity& each : classes)
    each.copies = placement.balanced ? std::max(1.0, each.chance / level)
                                     : 1 + static_cast<double>(placement.redundant) / placement.experts;
}

}  // namespace

ExpertLoad busiest_load(const ExpertPlacement& placement, double tokens) {
  std::vector<Popularity> classes = popularities(placement, tokens);
  add_copies(classes, placement);
  const double slots = placement.experts + placement.redundant;
  const double all_rows = tokens * placement.top_k;
  double hit = 0;
  double squares = 0;  // of the slots' expected loads about their mean
  double cubes = 0;
  for (const Popularity& each : classes) {
    const double chance = each.chance / each.copies;
    hit += each.experts * each.copies * (1 - std::pow(1 - chance, tokens));
    const double excess = placement.balanced ? 0 : chance * tokens - all_rows / slots;
    squares += each.experts * each.copies * excess * excess;
    cubes += each.experts * each.copies * excess * excess * excess;
  }
  // Where the slots do not divide evenly, the fullest rank sets the pace.
  const double held = std::ceil(slots / placement.ranks);
  const double share = held / slots;
  // The largest of n normal draws is about z = sqrt(1.1 ln n) deviations high, and a long tail adds (z^2 - 1) / 6 of
  // the third moment over the second. Balancing evens the expected loads, but not the draws of one step.
  const double z_squared = 1.1 * std::log(placement.ranks);
  const double deviations = std::sqrt(z_squared * share * (1 - share));
  const double tail = std::max(0.0, z_squared - 1) / 6 * (cubes + all_rows) / (squares + all_rows);
  const double hottest = tokens * classes.front().chance / (placement.balanced ? classes.front().copies : 1);
  const double beside_hottest = placement.balanced || slots == 1 ? 0 : (held - 1) * (all_rows - hottest) / (slots - 1);

  ExpertLoad load;
  load.experts = std::clamp(hit * share + deviations * std::sqrt(std::max(0.0, hit * (1 - hit / slots))), 1.0, held);
  load.rows = std::max(all_rows * share + deviations * std::sqrt(squares + all_rows) + tail, hottest + beside_hottest);
  load.rows = std::max(load.experts, std::min({load.rows, all_rows, held * tokens}));
  load.imbalance = std::max(1.0, load.rows * placement.ranks / all_rows);
  return load;
}

}  // namespace kernelsight
