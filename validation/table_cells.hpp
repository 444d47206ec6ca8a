// Reading the current row of a benchmark table. A malformed cell is an InputError that names its line.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "validation/comparison.hpp"

namespace kernelsight {

class TableReader;

inline constexpr std::int64_t kMostTableClients = 1'000'000;
inline constexpr std::int64_t kMostTableGpus = 100'000;

/// Empty if the column is absent.
std::string text_in(const TableReader& table, std::string_view name);
std::int64_t count_in(const TableReader& table, std::string_view name, std::int64_t most);
/// 0 if the column is absent or the cell empty.
std::int64_t optional_count_in(const TableReader& table, std::string_view name, std::int64_t most);
double share_in(const TableReader& table, std::string_view name, double fallback);

/// The cells that are not empty, by their columns in lower case, and `kind` as `table`.
Value cells_in(const TableReader& table, std::string_view kind);

/// A deployment with the row's model and device.
Value document_for(const TableReader& table, const ValidationOptions& options);

}  // namespace kernelsight
