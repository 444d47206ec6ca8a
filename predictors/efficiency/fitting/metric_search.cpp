#include "predictors/efficiency/fitting/metric_search.hpp"

#include <algorithm>
#include <cmath>

#include "predictors/efficiency/measurements.hpp"

namespace kernelsight {
namespace {

constexpr std::size_t kMostTrials = 1200;
constexpr std::size_t kRowsPerTrial = 6;
constexpr std::array kFactors = {3.0F, 2.0F, 1.6F};  // one pass over the weights for each
constexpr int kMostMoves = 3;
constexpr double kLeastGain = 0.001;
constexpr double kMostError = 0.3;

struct Trial {
  const ResidualField* field = nullptr;
  std::size_t row = 0;
  std::vector<Neighbour> neighbours;
};

void find_neighbours(const DistanceMetric& metric, Trial& trial) {
  const ResidualField& field = *trial.field;
  trial.neighbours.clear();
  for (const std::size_t row : nearest_points(metric, field.points, field.points[trial.row]))
    if (row != trial.row)
      trial.neighbours.push_back({&field.points[row], field.residuals[row]});
}

double error_of(const DistanceMetric& metric, const std::vector<Trial>& trials) {
  double total = 0;
  for (const auto& [field, row, neighbours] : trials)
    total +=
        std::min(kMostError, std::abs(interpolate(metric, neighbours, field->points[row]) - field->residuals[row]));
  return total;
}

/// Multiplies a weight of the metric by `factor` for as long as that helps, and says whether it did.
bool scale_while_better(float& weight, float factor, const DistanceMetric& metric, const std::vector<Trial>& trials,
                        double& error) {
  for (int moves = 0; moves < kMostMoves; ++moves) {
    const float kept = weight;
    weight *= factor;
    const double tried = error_of(metric, trials);
    if (tried >= error * (1 - kLeastGain)) {
      weight = kept;
      return moves > 0;
    }
    error = tried;
  }
  return true;
}

}  // namespace

DistanceMetric search_metric(const std::vector<ResidualField>& fields, const Features& gains) {
  std::size_t rows = 0;
  for (const ResidualField& field : fields)
    rows += field.points.size();
  const std::size_t stride = std::max(kRowsPerTrial, rows / kMostTrials);
  std::vector<Trial> trials;
  for (const ResidualField& field : fields)
    for (const std::size_t row : spread_sample(field.points.size(), field.points.size() / stride))
      trials.push_back({&field, row});

  DistanceMetric metric = DistanceMetric::plain();
  std::vector<float*> weights = {&metric.noise, &metric.reach};
  for (std::size_t j = 0; j < kFeatures; ++j) {
    if (gains[j] == 0)
      continue;
    metric.slopes[j] = (j < kSizes ? 0.2F : 0.05F) * gains[j];
    weights.push_back(&metric.slopes[j]);
    if (j < kSizes)
      weights.push_back(&metric.jumps[j]);
  }
  for (const float factor : kFactors) {
    for (Trial& trial : trials)
      find_neighbours(metric, trial);
    double error = error_of(metric, trials);
    for (float* weight : weights)
      if (!scale_while_better(*weight, factor, metric, trials, error))
        scale_while_better(*weight, 1 / factor, metric, trials, error);
  }
  return metric;
}

}  // namespace kernelsight
