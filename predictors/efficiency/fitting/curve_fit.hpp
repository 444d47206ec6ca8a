// Fits the curves of the engines' kernels, and tests each on rows that it has not seen.
#pragma once

#include <vector>

#include "predictors/efficiency/fitting/engine_tables.hpp"
#include "support/value.hpp"

namespace kernelsight {

struct CurveFits {
  std::vector<KernelCurve> curves;
  /// For each operation, the errors with a fifth of the shapes left out, and with the near relative's curves.
  Value by_operation = Value::list();
  Value by_curve = Value::list();  // the same for each curve, with its constants
};

/// Sweeps of too few rows for eight constants, and those that beat the datasheet, get no curve.
CurveFits fit_curves(std::vector<CurveSweep> sweeps);

}  // namespace kernelsight
