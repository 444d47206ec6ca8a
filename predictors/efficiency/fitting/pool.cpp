#include "predictors/efficiency/fitting/pool.hpp"

#include <Eigen/Core>
#include <cmath>

#include "predictors/efficiency/fitting/trees.hpp"
#include "predictors/efficiency/linear_solve.hpp"
#include "support/random.hpp"
#include "support/statistics.hpp"

namespace kernelsight {
namespace {

using Matrix = Eigen::MatrixXf;  // one column for each row of data

constexpr int kInputs = kFeatures + 1;
constexpr int kBatch = 96;
constexpr int kSteps = 700;
constexpr double kRidgePenalty = 0.02;  // for each row
constexpr float kWeightDecay = 0.1F;
constexpr float kOutlierScale = 0.1F;
constexpr float kCeilingQuantile = 0.2F;  // of time, which is the 80th percentile of efficiency
constexpr double kFloorPercent = 8;

constexpr TreeSettings kBoosted = {
    .rounds = 70, .depth = 6, .learning_rate = 0.13, .feature_share = 0.4, .least_rows = 5, .outlier_scale = 0.2};
constexpr TreeSettings kBagged = {
    .trees_per_round = 12, .depth = 8, .row_share = 0.6, .feature_share = 0.4, .least_rows = 4, .outlier_scale = 1};

Scaling fit_scaling(Samples samples) {
  Scaling scaling;
  std::vector<double> column(samples.size());
  for (std::size_t j = 0; j < kFeatures; ++j) {
    std::transform(samples.begin(), samples.end(), column.begin(),
                   [&](const Sample* s) { return s->point.features[j]; });
    const double middle = mean(column);
    double squares = 0;
    for (const double value : column)
      squares += (value - middle) * (value - middle);
    const double deviation = std::sqrt(squares / static_cast<double>(column.size()));
    const auto [low, high] = std::minmax_element(column.begin(), column.end());
    scaling.low[j] = static_cast<float>(*low);
    scaling.high[j] = static_cast<float>(*high);
    scaling.mean[j] = static_cast<float>(middle);
    // A feature that is rarely set would otherwise be blown up.
    scaling.gain[j] = deviation > 1e-4 ? static_cast<float>(1 / std::max(deviation, (*high - *low) / 8)) : 0;
  }
  return scaling;
}

/// The scaled features with a row of ones below them, and the residuals.
struct Design {
  Design(Samples samples, const Scaling& scaling)
      : inputs(Matrix::Ones(kInputs, std::ssize(samples))), targets(std::ssize(samples)) {
    for (Eigen::Index i = 0; i < inputs.cols(); ++i) {
      const Sample& sample = *samples[static_cast<std::size_t>(i)];
      std::copy_n(scaling(sample.point.features).begin(), kFeatures, inputs.col(i).data());
      targets(i) = static_cast<float>(std::clamp(sample.residual, -kMostHeadOutput, kMostHeadOutput));
    }
  }

  /// Fills `batch` with random columns, and says which.
  std::array<Eigen::Index, kBatch> draw(Random& random, Matrix& batch) const {
    std::array<Eigen::Index, kBatch> picks{};
    batch.resize(kInputs, kBatch);
    for (int i = 0; i < kBatch; ++i) {
      picks.at(i) = random.integer(0, inputs.cols() - 1);
      batch.col(i) = inputs.col(picks.at(i));
    }
    return picks;
  }

  Matrix inputs;
  Eigen::VectorXf targets;
};

/// Weights that Adam moves, at a rate that falls linearly to 0.
class Weights {
 public:
  explicit Weights(Matrix start) : values(std::move(start)), speed_(0 * values), power_(0 * values) {}

  void descend(const Matrix& gradient, int step, float rate, float decay) {
    rate *= static_cast<float>(kSteps - step) / kSteps;
    speed_ = 0.9F * speed_ + 0.1F * gradient;
    power_ = 0.99F * power_ + 0.01F * gradient.cwiseAbs2();
    values.array() -= rate * (speed_.array() / (power_.array().sqrt() + 1e-6F) + decay * values.array());
  }

  Matrix values;

 private:
  Matrix speed_;
  Matrix power_;
};

Linear linear_of(const Eigen::VectorXf& weights) {
  Linear linear{.bias = weights(kFeatures)};
  std::copy_n(weights.data(), kFeatures, linear.weights.begin());
  return linear;
}

Linear train_ridge(const Design& design) {
  const Matrix gram = design.inputs * design.inputs.transpose();
  const Matrix moments = design.inputs * Matrix(design.targets);
  std::vector<double> matrix(gram.data(), gram.data() + gram.size());
  for (std::size_t j = 0; j < kInputs; ++j)
    matrix[j * kInputs + j] += kRidgePenalty * static_cast<double>(design.inputs.cols());
  const std::vector<double> weights = solve_positive_definite(matrix, {moments.data(), moments.data() + kInputs});
  return linear_of(Eigen::Map<const Eigen::VectorXd>(weights.data(), kInputs).cast<float>());
}

Matrix hidden_layer(const Matrix& weights, const Matrix& inputs) {
  Matrix outputs = Matrix::Ones(weights.rows() + 1, inputs.cols());
  outputs.topRows(weights.rows()) = Matrix(weights * inputs).cwiseMax(0.0F);
  return outputs;
}

/// The loss's slopes at a hidden layer's sums, from those at the next layer's.
Matrix back_through(const Matrix& next_weights, const Matrix& next_slopes, const Matrix& outputs) {
  const Matrix slopes = Matrix(next_weights.transpose()) * next_slopes;
  return slopes.cwiseProduct(outputs.cwiseSign()).topRows(outputs.rows() - 1);
}

/// `slope` is the derivative of the loss at prediction - target.
Perceptron train_network(const Design& design, std::uint64_t seed, float (*slope)(float)) {
  Random random(seed, "network");
  const auto start = [&](int outputs, int inputs, double size) {
    Matrix weights(outputs, inputs);
    std::generate_n(weights.data(), weights.size(),
                    [&] { return static_cast<float>(random.normal() * size / std::sqrt(inputs)); });
    return Weights(weights);
  };
  std::array layers = {start(Perceptron::kFirst, kInputs, 1), start(Perceptron::kSecond, Perceptron::kFirst + 1, 1),
                       start(1, Perceptron::kSecond + 1, 0.01)};
  std::array<Matrix, 3> inputs;
  for (int step = 0; step < kSteps; ++step) {
    const auto picks = design.draw(random, inputs[0]);
    inputs[1] = hidden_layer(layers[0].values, inputs[0]);
    inputs[2] = hidden_layer(layers[1].values, inputs[1]);
    Matrix slopes = layers[2].values * inputs[2];
    for (int i = 0; i < kBatch; ++i)
      slopes(0, i) = slope(slopes(0, i) - design.targets(picks.at(i))) / kBatch;
    for (std::size_t layer = layers.size(); layer-- > 0;) {
      const Matrix gradient = slopes * inputs[layer].transpose();
      if (layer > 0)
        slopes = back_through(layers[layer].values, slopes, inputs[layer]);
      layers[layer].descend(gradient, step, 0.01F, kWeightDecay);
    }
  }
  Perceptron network;
  std::copy_n(layers[0].values.data(), network.first.size(), network.first.begin());
  std::copy_n(layers[1].values.data(), network.second.size(), network.second.begin());
  std::copy_n(layers[2].values.data(), network.output.size(), network.output.begin());
  return network;
}

float huber_slope(float error) {
  return std::clamp(error / kOutlierScale, -1.0F, 1.0F);
}

BoundedForm train_bounded(const Design& design, Samples samples) {
  const Seconds floor = launch_floor(samples);
  Random random(1, "bounded");
  Weights weights(Matrix::Zero(2, kInputs));
  Matrix batch;
  for (int step = 0; step < kSteps; ++step) {
    const auto picks = design.draw(random, batch);
    Matrix slopes = weights.values * batch;
    for (int i = 0; i < kBatch; ++i) {
      const Sample& sample = *samples[static_cast<std::size_t>(picks.at(i))];
      const double gamma = BoundedForm::logistic(slopes(0, i));
      const double alpha = BoundedForm::logistic(slopes(1, i));
      const double left = sample.point.waves - alpha;
      const Seconds time = sample.point.wave_roofline * sample.point.waves / (gamma * left);
      const double slope =
          std::max(time, sample.time) < floor ? 0 : huber_slope(static_cast<float>(std::log(time / sample.time)));
      slopes(0, i) = static_cast<float>(slope * (gamma - 1) / kBatch);
      slopes(1, i) = static_cast<float>(slope * alpha * (1 - alpha) / left / kBatch);
    }
    weights.descend(slopes * batch.transpose(), step, 0.05F, kWeightDecay / 10);
  }
  return {linear_of(weights.values.row(0)), linear_of(weights.values.row(1)), static_cast<float>(floor)};
}

}  // namespace

Heads train_heads(Samples samples) {
  Heads heads{.scaling = fit_scaling(samples)};
  const Design design(samples, heads.scaling);
  TreeRows rows{.targets = {design.targets.data(), design.targets.data() + design.targets.size()}};
  for (const Sample* sample : samples)
    rows.levels.push_back(levels_of(sample->point.features));
  heads.ridge = train_ridge(design);
  heads.boosted = train_forest(rows, kBoosted);
  heads.bagged = train_forest(rows, kBagged);
  for (std::size_t i = 0; i < heads.networks.size(); ++i)
    heads.networks.at(i) = train_network(design, i, huber_slope);
  heads.bounded = train_bounded(design, samples);
  return heads;
}

Perceptron train_ceiling(Samples samples, const Scaling& scaling) {
  return train_network(Design(samples, scaling), 0,
                       [](float error) { return error > 0 ? 1 - kCeilingQuantile : -kCeilingQuantile; });
}

Seconds launch_floor(Samples samples) {
  std::vector<double> times;
  for (const Sample* sample : samples)
    times.push_back(sample->time);
  return percentile(times, kFloorPercent);
}

}  // namespace kernelsight
