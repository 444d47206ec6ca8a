// A table of measured expert exchanges: all_to_all.csv.
#pragma once

#include <string>

#include "validation/nccl_sweep.hpp"

namespace kernelsight {

class TableReader;

bool is_exchange_table(const TableReader& table);

/// The sweep to which the current row belongs, without samples.
CollectiveSweep exchange_sweep(const TableReader& table, const std::string& device);

/// What each rank sends in the current row.
TokenExchange exchanged_tokens(const TableReader& table, ExchangeKernel kernel);

}  // namespace kernelsight
