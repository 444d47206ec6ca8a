// Measured collectives: nccl-tests' own output, nccl_multinode.csv, and the corpus's all_reduce, send_recv,
// collectives and all_to_all tables.
#pragma once

#include <string>
#include <vector>

#include "validation/comparison.hpp"

namespace kernelsight {

/// Whether the file is one of those. It looks only at the first lines, and is false for a folder.
bool is_collective_measurement(const std::string& path);

/// Predicts each row with the shipped constants, or those of the deployment's `platform.calibration`.
Comparison validate_collectives(const std::string& path, const ValidationOptions& options);

struct CollectiveCalibration {
  Value document;      // the file that `platform.calibration` names
  std::string report;  // for a terminal, with the errors on rows left out of the fit
  Warnings warnings;
};

CollectiveCalibration calibrate_collectives(const std::vector<std::string>& paths, const ValidationOptions& options);

}  // namespace kernelsight
