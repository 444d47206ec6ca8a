// The tables of the engines' own kernels, read as the rows of each curve.
#pragma once

#include <string>
#include <vector>

#include "predictors/efficiency/curves.hpp"

namespace kernelsight {

struct CurveRow {
  Work work;
  Seconds time = 0;
  std::vector<EngineShape> beside;  // kernels that were timed with it, and have curves of their own
};

struct CurveSweep {
  KernelCurve curve;  // its key alone
  Device device;
  std::vector<CurveRow> rows;
};

/// Throws InputError, with the line, for an impossible shape or time.
std::vector<CurveSweep> read_engine_tables(const std::string& folder, const Device& device);

}  // namespace kernelsight
