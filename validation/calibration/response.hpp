// How a trial's predictions respond to each host constant: a stand-in for the simulator that costs nothing to ask.
//
//   prediction(c) = simulated x (1 + sum over constants k of [curve_k(c_k) - curve_k(at_k)])
//
// Each curve joins, by straight lines, simulations in which that constant alone was changed.
#pragma once

#include <string>
#include <vector>

#include "predictors/step/host_calibration.hpp"
#include "validation/experiment.hpp"

namespace kernelsight {

struct HostPrior;

struct Observation {
  std::size_t row = 0;  // within the trial
  std::size_t metric = 0;
  double measured = 0;
  double noise = 0;   // the relative error past which it counts by its size, not its square
  double weight = 0;  // the share of an independent observation that it is worth
};

struct Curve {
  const HostPrior* prior = nullptr;
  std::vector<double> knots;                 // values of the constant, ascending
  std::vector<std::vector<double>> changes;  // by knot, then by observation: relative to the central simulation

  /// The change of one observation at this value of the constant. Sets its derivative.
  double change(std::size_t observation, double value, double& slope) const;
};

struct Response {
  const Experiment* experiment = nullptr;
  const Trial* trial = nullptr;
  HostTraits traits;                     // of the pool that decodes
  std::vector<const HostPrior*> fitted;  // the constants to fit that bear on the trial
  bool retimed = false;                  // its curves come from its central simulation
  std::vector<Observation> observations;
  HostConstants at;               // the constants last simulated
  std::vector<double> simulated;  // by observation
  std::vector<Curve> curves;

  /// Sets `slopes`, by curve, to the derivatives of the prediction.
  double predict(std::size_t observation, const HostConstants& host, std::vector<double>& slopes) const;
};

/// With nothing simulated yet. It has no observations if the trial has no measured value to fit.
Response observe(const Experiment& experiment, const Trial& trial, const std::vector<const HostPrior*>& fitted);

/// Simulates each at its constants `at`, and draws the curves of those that can be retimed. One that cannot be
/// simulated is removed, with a warning.
void simulate_centres(std::vector<Response>& responses, Warnings& warnings);

/// Draws the curves of the others, with a simulation for each knot. Their centres must have been simulated.
void probe(const std::vector<Response*>& responses);

}  // namespace kernelsight
