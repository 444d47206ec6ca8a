// Fits the constants of the expert exchange to sweeps, and measures the fit on sweeps left out of it.
#pragma once

#include <vector>

#include "validation/nccl_fit.hpp"

namespace kernelsight {

/// One set for each kernel, operation and compute capability. Refused sweeps and other collectives are passed over.
std::vector<ExchangeConstants> fit_exchanges(const std::vector<PlacedSweep>& sweeps);

/// Each device, each rank count and each generation of GPUs in turn is predicted from the others.
std::vector<HeldOutError> cross_validate_exchanges(const std::vector<PlacedSweep>& sweeps);

/// The times of a sweep's samples with the constants of its platform.
std::vector<Seconds> predict_exchanges(const PlacedSweep& placed);

}  // namespace kernelsight
