// Fits host constants to measured serving.
#pragma once

#include <string>
#include <vector>

#include "validation/experiment.hpp"

namespace kernelsight {

struct CalibrationOptions {
  std::string name;
  bool from_scratch = false;      // begin from the priors alone, not from the shipped constants
  std::vector<std::string> only;  // the constants to fit; empty: all but the API server's
  /// Each is a list of cuts, such as {"device", "tp"}. Every group of runs that agree in them is left out in turn.
  std::vector<std::vector<std::string>> hold_outs;
};

/// A calibration that has not seen the runs with these labels.
struct Fold {
  std::vector<std::string> cuts;
  std::vector<std::string> labels;
  Value document;
};

struct CalibrationResult {
  Value document;  // the file that `predictor.host` names
  std::vector<Fold> folds;
  std::string report;  // for a terminal
  Warnings warnings;
};

CalibrationResult calibrate_host(const std::vector<Experiment>& experiments, const CalibrationOptions& options);

}  // namespace kernelsight
