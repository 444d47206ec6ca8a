// How each kind of benchmark table was measured, as a deployment that does the same.
#pragma once

#include <string>
#include <vector>

#include "validation/experiment.hpp"

namespace kernelsight {

class TableReader;

/// One row, ready to be checked and simulated.
struct RowPlan {
  Value document;
  Trial trial;                      // all but its deployment, rows and fingerprint
  std::string load;                 // what the fingerprint takes from the load
  std::vector<std::string> labels;  // by ClientProtocol::cuts
  std::vector<bool> trusted;        // by ClientProtocol::metrics; empty if every measured value is
  std::vector<std::string> notes;
};

struct ClientProtocol {
  std::string kind;
  std::vector<std::string> columns;  // by which its tables are known
  std::vector<Metric> metrics;
  std::vector<std::string> cuts;  // besides deployment_cuts()
  /// Reads the table's current row, but none of its measured values.
  RowPlan (*plan)(const TableReader& table, const ValidationOptions& options);
};

const std::vector<ClientProtocol>& protocols();

}  // namespace kernelsight
