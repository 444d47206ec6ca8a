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
  Trial trial;                                // all but its deployment, rows and fingerprint
  std::string load;                           // what the fingerprint takes from the load
  std::vector<std::string> labels;            // by ClientProtocol::cuts
  std::vector<std::string> measured_columns;  // of the first metrics, where Metric::column is empty
  std::vector<std::string> unscored;          // names of metrics whose measured value is not fit to judge by
  bool scored = true;                         // false: none is
  std::vector<std::string> notes;
  std::string refused;  // why the document is not worth checking
};

struct ClientProtocol {
  std::string kind;
  std::vector<std::string> columns;  // by which its tables are known
  std::vector<Metric> metrics;
  std::vector<std::string> cuts;  // besides deployment_cuts()
  /// Reads the table's current row, but none of its measured values.
  RowPlan (*plan)(const TableReader& table, const ValidationOptions& options);
  std::vector<std::string> further_columns = {};  // see Comparison
};

const std::vector<ClientProtocol>& protocols();

RowPlan plan_serving(const TableReader& table, const ValidationOptions& options);
RowPlan plan_pipeline(const TableReader& table, const ValidationOptions& options);
RowPlan plan_static_batch(const TableReader& table, const ValidationOptions& options);
RowPlan plan_deployment(const TableReader& table, const ValidationOptions& options);
std::vector<std::string> deployment_row_columns();

}  // namespace kernelsight
