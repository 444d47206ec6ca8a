// Tables of kernel shapes, with or without measured times: one file for each family.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "predictors/hardware/device.hpp"
#include "predictors/kernels/kernel.hpp"
#include "predictors/kernels/sources.hpp"
#include "support/table.hpp"

namespace kernelsight {

struct KernelRow {
  Kernel kernel;
  std::optional<Seconds> latency;
  std::string source;
};

/// The families that have a table, "lm_head" and "attention_skew" included.
std::vector<std::string_view> table_names();

class KernelTable {
 public:
  enum class Use {
    kShapes,        // times are optional, and so are columns with an obvious default
    kMeasurements,  // every column of the family is needed, and every row's time
  };

  /// Without a `family`, it is known from the file's name, or else from its columns.
  KernelTable(const std::string& path, Use use, const Device& device, std::string_view family = {});

  /// Throws InputError, with the line, for an impossible shape and for a time that `device` cannot have taken.
  std::optional<KernelRow> next();

  /// A cell of the current row. A size or time is respelt if it would read otherwise in a table with commas.
  std::string plain_cell(std::size_t column) const;

  std::string_view family() const;
  const TableReader& reader() const { return reader_; }

 private:
  std::optional<Seconds> read_latency(const Kernel& kernel) const;

  TableReader reader_;
  Use use_;
  const Device& device_;
  std::size_t layout_ = 0;
  std::vector<std::optional<std::size_t>> columns_;
  std::optional<std::size_t> latency_column_;
  std::optional<std::size_t> source_column_;
};

}  // namespace kernelsight
