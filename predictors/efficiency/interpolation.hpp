// Interpolation between scattered measurements by local kriging: the nearest rows are weighted as a Gaussian process
// with covariance exp(-distance) would weigh them. Far from every row the result fades to 0.
#pragma once

#include <span>
#include <vector>

#include "predictors/efficiency/features.hpp"

namespace kernelsight {

/// How unlike two operating points are. `fit` learns it for each family.
struct DistanceMetric {
  /// Measures the sizes alone.
  static DistanceMetric plain();
  float distance(const Features& a, const Features& b) const;

  Features slopes{};                  // for each unit of a feature
  std::array<float, kSizes> jumps{};  // for any change of a size, which may select another kernel
  float noise = 0;                    // a measurement's variance, as a share of the whole
  float reach = 0;                    // how much of the variance is common to a wide neighbourhood, as odds
};

/// The indices of the points nearest to `query`, nearest first.
std::vector<std::size_t> nearest_points(const DistanceMetric& metric, std::span<const Features> points,
                                        const Features& query);

struct Neighbour {
  const Features* point = nullptr;
  double value = 0;
};
double interpolate(const DistanceMetric& metric, std::span<const Neighbour> neighbours, const Features& query);

}  // namespace kernelsight
