// Learns the metric under which measurements predict each other best.
#pragma once

#include <vector>

#include "predictors/efficiency/interpolation.hpp"

namespace kernelsight {

/// All rows of one sweep, with what the prior and the heads leave unexplained of their log times.
struct ResidualField {
  std::vector<Features> points;
  std::vector<double> residuals;
};

/// Minimises the error of interpolating rows from the others of their sweep. `gains` are 1 / each feature's spread.
DistanceMetric search_metric(const std::vector<ResidualField>& fields, const Features& gains);

}  // namespace kernelsight
