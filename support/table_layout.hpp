// How a table is laid out, told from its first lines: the separator, the header and the decimal mark.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kernelsight {

inline constexpr std::size_t kMostColumns = 4096;

/// The cells of one row, unquoted and trimmed. A quoted cell may go on over several lines.
class Row {
 public:
  /// Adds a line, which starts a new row unless the last one ended within quotes. Returns whether the row is whole.
  bool feed(std::string_view line, char separator);

  std::size_t size() const { return ends_.size(); }
  std::size_t bytes() const { return text_.size(); }
  std::string_view operator[](std::size_t column) const;  // empty past the end

 private:
  std::string text_;
  std::vector<std::size_t> ends_;
  bool in_quotes_ = false;
};

struct TableLayout {
  char separator = ',';
  std::size_t header_line = 0;                  // counted from 0
  char decimal_mark = 0;                        // 0 if the first lines do not settle it
  bool numbers_first = true;                    // whether the first column holds numbers or dates
  std::optional<std::size_t> row_above_header;  // the line of one that has numbers where the data has, so is no title
};

inline bool starts_with_digit(std::string_view cell) {
  return !cell.empty() && cell[0] >= '0' && cell[0] <= '9';
}

TableLayout detect_layout(const std::vector<std::string>& first_lines);

}  // namespace kernelsight
