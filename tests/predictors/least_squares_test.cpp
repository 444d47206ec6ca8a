#include "predictors/efficiency/least_squares.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace kernelsight::least_squares {
namespace {

/// One unknown, measured several times.
Model repeats(const std::vector<double>& measured, Loss loss = {}) {
  return [=](const std::vector<double>& x) {
    std::vector<Residual> residuals;
    residuals.reserve(measured.size());
    for (const double value : measured)
      residuals.push_back({x[0] - value, loss, {{0, 1}}});
    return residuals;
  };
}

TEST(LeastSquares, GivesTheGaussianPosterior) {
  const Fit fit = minimise({{.start = 1, .spread = 0.5}}, repeats({2, 4}), {.least_gain = 1e-12});
  EXPECT_NEAR(fit.values[0], (4 * 1 + 2 + 4) / 6.0, 1e-6);
  EXPECT_NEAR(fit.covariance()[0], 1 / 6.0, 1e-6);
}

TEST(LeastSquares, FollowsTheMedianPastTheKneeAndIgnoresOutliers) {
  const std::vector<double> measured = {1, 1, 1, 50, 60};
  const auto middle = [&](Loss loss) {
    return minimise({Unknown{}}, repeats(measured, loss), {.least_gain = 1e-12}).values[0];
  };
  EXPECT_NEAR(middle({}), 22.6, 1e-6);
  EXPECT_NEAR(middle({.knee = 0.1}), 1 + 0.1 * 2 / std::sqrt(5.0), 1e-3);  // three pulls of 2/3 balance two of 1
  EXPECT_NEAR(middle({.knee = 1, .outlier = 0.1}), 1, 2e-3);
}

TEST(LeastSquares, DifferencesACurvedModelAndSlidesAlongABound) {
  const Model model = [](const std::vector<double>& x) {
    return std::vector<Residual>{{std::exp(x[0]) + x[1] - 5}, {x[1] - 2}};
  };
  const Fit free = minimise({{}, {}, {.start = 7}}, model, {.least_gain = 1e-14});
  EXPECT_NEAR(free.values[0], std::log(3.0), 1e-6);
  EXPECT_EQ(free.values[2], 7);
  const Fit bound = minimise({{.high = 0}, {}}, model, {.least_gain = 1e-14});
  EXPECT_EQ(bound.values[0], 0);
  EXPECT_NEAR(bound.values[1], 3, 1e-6);
}

TEST(LeastSquares, RestartsLeaveALocalMinimum) {
  const Model model = [](const std::vector<double>& x) {
    return std::vector<Residual>{{std::min(1 + x[0] * x[0], std::abs(x[0] - 2))}};
  };
  EXPECT_NEAR(minimise({Unknown{}}, model).values[0], 0, 0.1);
  const Fit fit = minimise({{}, {.start = 3}}, model, {.restarts = 20});
  EXPECT_NEAR(fit.values[0], 2, 0.01);
  EXPECT_EQ(fit.values[1], 3);  // nothing depends on it
}

}  // namespace
}  // namespace kernelsight::least_squares
