// Tables with one benchmark run in each row: serving, fixed batches, pipelines and whole deployments.
#pragma once

#include <string>
#include <vector>

#include "validation/experiment.hpp"

namespace kernelsight {

class TableReader;

/// `--where COLUMN=A,B` keeps the rows that have one of the values; `COLUMN!=A,B` keeps the others.
struct RowFilter {
  std::string column;
  std::vector<std::string> values;
  bool keep = true;
};
RowFilter parse_row_filter(const std::string& text);

bool is_benchmark_table(const TableReader& table);

/// A malformed cell is an InputError; a row that cannot be simulated is refused.
Experiment read_benchmark_table(const std::string& path, const ValidationOptions& options,
                                const std::vector<RowFilter>& filters);

}  // namespace kernelsight
