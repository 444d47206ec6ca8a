#include "predictors/efficiency/interpolation.hpp"

#include <algorithm>
#include <cmath>
#include <queue>

#include "predictors/efficiency/linear_solve.hpp"
#include "support/statistics.hpp"

namespace kernelsight {
namespace {

constexpr std::size_t kNeighbours = 32;
constexpr double kMostDeviation = 0.4;  // from the neighbours' median: one spoilt measurement must not spread
constexpr std::size_t kLanes = 4;       // partial sums, so that the compiler may use vector instructions

float size_distance(const DistanceMetric& metric, const Features& a, const Features& b) {
  std::array<float, kLanes> sums{};
  for (std::size_t i = 0; i < kSizes; i += kLanes)
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const float gap = std::abs(a[i + lane] - b[i + lane]);
      const float jump = metric.jumps[i + lane];
      sums[lane] += gap * metric.slopes[i + lane] + (gap > 0 ? jump : 0);
    }
  return sums[0] + sums[1] + sums[2] + sums[3];
}

float other_distance(const DistanceMetric& metric, const Features& a, const Features& b) {
  std::array<float, kLanes> sums{};
  for (std::size_t i = kSizes; i < kFeatures; i += kLanes)
    for (std::size_t lane = 0; lane < kLanes; ++lane)
      sums[lane] += std::abs(a[i + lane] - b[i + lane]) * metric.slopes[i + lane];
  return sums[0] + sums[1] + sums[2] + sums[3];
}

/// The sum of a near part, and a wide one that reaches eight times as far.
double covariance(const DistanceMetric& metric, const Features& a, const Features& b) {
  const float wide = std::exp(-metric.distance(a, b) / 8);
  const float square = wide * wide;
  return (square * square * square * square + metric.reach * wide) / (1 + metric.reach);
}

}  // namespace

DistanceMetric DistanceMetric::plain() {
  DistanceMetric metric{.noise = 0.05F, .reach = 1};
  std::fill_n(metric.slopes.begin(), kSizes, 1.0F);
  metric.jumps.fill(0.1F);
  return metric;
}

float DistanceMetric::distance(const Features& a, const Features& b) const {
  return size_distance(*this, a, b) + other_distance(*this, a, b);
}

std::vector<std::size_t> nearest_points(const DistanceMetric& metric, std::span<const Features> points,
                                        const Features& query) {
  std::priority_queue<std::pair<float, std::size_t>> kept;
  float worst = std::numeric_limits<float>::infinity();
  for (std::size_t i = 0; i < points.size(); ++i) {
    float distance = size_distance(metric, points[i], query);
    if (distance >= worst)
      continue;
    distance += other_distance(metric, points[i], query);
    if (distance >= worst)
      continue;
    kept.emplace(distance, i);
    if (kept.size() > kNeighbours) {
      kept.pop();
      worst = kept.top().first;
    }
  }
  std::vector<std::size_t> nearest(kept.size());
  for (; !kept.empty(); kept.pop())
    nearest[kept.size() - 1] = kept.top().second;
  return nearest;
}

double interpolate(const DistanceMetric& metric, std::span<const Neighbour> neighbours, const Features& query) {
  const std::size_t count = neighbours.size();
  std::vector<double> matrix(count * count);
  std::vector<double> toward(count);
  std::vector<double> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < i; ++j)
      matrix[i * count + j] = covariance(metric, *neighbours[i].point, *neighbours[j].point);
    matrix[i * count + i] = 1 + metric.noise;
    toward[i] = covariance(metric, *neighbours[i].point, query);
    values[i] = neighbours[i].value;
  }
  const double middle = median(values);
  const std::vector<double> weights = solve_positive_definite(std::move(matrix), std::move(toward));
  double result = 0;
  for (std::size_t i = 0; i < count; ++i)
    result += weights[i] * std::clamp(values[i], middle - kMostDeviation, middle + kMostDeviation);
  return result;
}

}  // namespace kernelsight
