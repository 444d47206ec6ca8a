#include "validation/table_cells.hpp"

#include <fmt/core.h>

#include "support/table.hpp"
#include "support/text.hpp"

namespace kernelsight {

std::string text_in(const TableReader& table, std::string_view name) {
  const auto column = table.find_column(name);
  return column ? std::string(table.text(*column)) : "";
}

std::int64_t count_in(const TableReader& table, std::string_view name, std::int64_t most) {
  return table.integer(table.column(name), 1, most);
}

std::int64_t optional_count_in(const TableReader& table, std::string_view name, std::int64_t most) {
  return text_in(table, name).empty() ? 0 : table.integer(table.column(name), 0, most);
}

double share_in(const TableReader& table, std::string_view name, double fallback) {
  const double share = text_in(table, name).empty() ? fallback : table.number(table.column(name));
  if (share <= 0 || share > 1) {
    table.fail(fmt::format("{} must be above 0 and at most 1", name));
  }
  return share;
}

Value cells_in(const TableReader& table, std::string_view kind) {
  Value cells = Value::map();
  for (std::size_t column = 0; column < table.header().size(); ++column) {
    if (!table.text(column).empty()) {
      cells.set(lower(trim(table.header()[column])), table.text(column));
    }
  }
  return cells.set("table", kind);
}

Value document_for(const TableReader& table, const ValidationOptions& options) {
  return Value::map()
      .set("model", model_reference(options, std::string(table.text(table.column("model")))))
      .set("platform", Value::map().set("device", table.text(table.column("device"))));
}

}  // namespace kernelsight
