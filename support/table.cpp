#include "support/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "support/files.hpp"
#include "support/local_numbers.hpp"
#include "support/table_layout.hpp"
#include "support/text.hpp"

namespace kernelsight {
namespace {

constexpr std::size_t kLinesForLayout = 300;
constexpr std::size_t kBytesForLayout = 1 << 20;
constexpr std::size_t kMostRowBytes = 16 << 20;

bool starts_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  return first != std::string_view::npos && std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos;
}

/// "Request tokens", "request_tokens" and "RequestTokens" name one column.
std::string column_key(std::string_view name) {
  std::string key = lower(trim(name));
  std::erase_if(key, [](char c) { return c == ' ' || c == '_' || c == '-' || c == '\n'; });
  return key;
}

bool means_missing(std::string_view text) {
  const std::string word = lower(text);
  return word == "na" || word == "n/a" || word == "#n/a" || word == "nan" || word == "null" || word == "none" ||
         word == "-";
}

/// What spreadsheets put first in a row that sums up the others.
bool is_total_label(std::string_view text) {
  const std::string word = lower(text.substr(0, text.find(':')));
  return word == "total" || word == "totals" || word == "grand total" || word == "sum" || word == "average";
}

}  // namespace

struct TableReader::State {
  LineReader lines;
  std::vector<std::string> first_lines;
  std::size_t lines_used = 0;
  Location where;
  std::int64_t first_line = 0;
  std::int64_t header_line = 0;
  TableLayout layout;
  std::vector<std::string> header;
  Row row;
  bool numbers_first = true;  // whether the first cell of every row so far starts with a digit
  bool has_rows = false;

  bool next_line(std::string_view& line) {
    if (lines_used++ < first_lines.size()) {
      line = first_lines[lines_used - 1];
      return true;
    }
    return lines.next(line);
  }

  bool read_row() {
    std::string_view line;
    if (!next_line(line)) {
      return false;
    }
    where.line = first_line + static_cast<std::int64_t>(lines_used);
    while (!row.feed(line, layout.separator)) {
      if (row.bytes() > kMostRowBytes || !next_line(line)) {
        throw InputError(where, "a quote opens here and never closes");
      }
    }
    if (row.size() > kMostColumns) {
      throw InputError(where, fmt::format("the row has more than the limit of {} columns", kMostColumns));
    }
    return true;
  }

  std::size_t filled_width() const {
    std::size_t width = row.size();
    while (width > 0 && row[width - 1].empty()) {
      --width;
    }
    return width;
  }

  bool repeats_header() const {
    for (std::size_t i = 0; i < header.size(); ++i) {
      if (row[i] != header[i]) {
        return false;
      }
    }
    return true;
  }

  /// For a row that starts like a comment: it is whole and has a number, and the first column holds text.
  bool looks_like_data() const {
    const bool whole = row.size() >= header.size() && filled_width() <= header.size();
    for (std::size_t i = 1; i < row.size() && whole && !layout.numbers_first; ++i) {
      if (parse_local_number(row[i], '.') || parse_local_number(row[i], ',')) {
        return true;
      }
    }
    return false;
  }

  [[noreturn]] void fail_cell(std::size_t column, std::string_view cause) const {
    const std::string what =
        row[column].empty() ? "is empty" : fmt::format("holds {}, {}", in_quotes(row[column]), cause);
    throw InputError(where, fmt::format("column {} {}", in_quotes(header.at(column)), what));
  }

  /// Only cells like "1,234" and "1.234" have two readings.
  double number(std::size_t column, bool whole) const {
    const std::string_view text = row[column];
    const std::optional<double> with_point = parse_local_number(text, '.');
    if (with_point && layout.decimal_mark == '.') {
      return *with_point;
    }
    const std::optional<double> with_comma = parse_local_number(text, ',');
    if (!with_point && !with_comma) {
      fail_cell(column, "which is not a finite number");
    }
    if (!with_point || !with_comma || *with_point == *with_comma || layout.decimal_mark == ',') {
      return with_comma ? *with_comma : *with_point;
    }
    const auto [as_fraction, as_thousands] = std::minmax(*with_point, *with_comma);
    const bool has_point = text.find('.') != std::string_view::npos;
    if (layout.separator == ',' ? has_point || whole : has_point && !whole) {
      return *with_point;
    }
    if (whole ? as_fraction != std::floor(as_fraction) : layout.separator == ';') {
      return whole ? as_thousands : *with_comma;
    }
    fail_cell(column,
              fmt::format("which may mean {} or {}; save the numbers with a decimal point and no thousands marks",
                          as_fraction, as_thousands));
  }
};

TableReader::TableReader(const std::string& path) : TableReader(LineReader(path)) {}

TableReader::TableReader(LineReader lines) : state_(new State{std::move(lines)}) {
  State& state = *state_;
  state.where = state.lines.where();
  state.first_line = state.where.line;
  std::size_t bytes = 0;
  for (std::string_view line;
       state.first_lines.size() < kLinesForLayout && bytes < kBytesForLayout && state.lines.next(line);) {
    bytes += state.first_lines.emplace_back(line).size();
  }
  state.layout = detect_layout(state.first_lines);
  if (const std::optional<std::size_t> stray = state.layout.row_above_header) {
    throw InputError({state.where.file, state.first_line + static_cast<std::int64_t>(*stray) + 1},
                     "this row of data stands above the header: put the header first");
  }
  state.lines_used = state.layout.header_line;
  while (state.filled_width() == 0) {
    if (!state.read_row()) {
      throw InputError({state.where.file}, "the file is empty");
    }
  }
  state.header_line = state.where.line;
  for (std::size_t i = 0, width = state.filled_width(); i < width; ++i) {
    state.header.emplace_back(text(i));
  }
}

TableReader::TableReader(TableReader&&) noexcept = default;
TableReader::~TableReader() = default;

const std::vector<std::string>& TableReader::header() const {
  return state_->header;
}

std::optional<std::size_t> TableReader::find_column(std::string_view name) const {
  const std::string key = column_key(name);
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < header().size(); ++i) {
    if (column_key(header()[i]) == key) {
      if (found) {
        throw InputError({where().file, state_->header_line}, "two columns are named " + in_quotes(name));
      }
      found = i;
    }
  }
  return found;
}

std::size_t TableReader::column(std::string_view name) const {
  if (const std::optional<std::size_t> found = find_column(name)) {
    return *found;
  }
  throw InputError({where().file, state_->header_line}, fmt::format("the table has no column {}; its header is {}",
                                                                    in_quotes(name), in_quotes(join(header(), ", "))));
}

bool TableReader::next_row() {
  while (state_->read_row()) {
    const std::size_t width = state_->filled_width();
    const std::string_view first = state_->row[0];
    const bool numeric = starts_with_digit(first);
    const bool sums_up = !numeric && state_->has_rows && state_->numbers_first && is_total_label(first);
    if (width == 0 || sums_up || (first == header()[0] && state_->repeats_header()) ||
        (first.starts_with("# ") && !state_->looks_like_data())) {
      continue;
    }
    state_->has_rows = true;
    state_->numbers_first = state_->numbers_first && numeric;
    if (width > header().size()) {
      fail(fmt::format("the row has {} cells, but the header has {}", width, header().size()));
    }
    return true;
  }
  return false;
}

std::string_view TableReader::text(std::size_t column) const {
  const std::string_view cell = state_->row[column];
  return cell.starts_with('\'') && starts_like_formula(cell.substr(1)) ? cell.substr(1) : cell;  // undoes csv_cell
}

double TableReader::number(std::size_t column) const {
  return state_->number(column, false);
}

std::optional<double> TableReader::optional_number(std::size_t column) const {
  const std::string_view cell = text(column);
  return cell.empty() || (cell.size() <= 4 && means_missing(cell)) ? std::nullopt : std::optional(number(column));
}

std::int64_t TableReader::integer(std::size_t column, std::int64_t least, std::int64_t most) const {
  const std::string_view cell = state_->row[column];
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  bool whole = error == std::errc() && end == cell.data() + cell.size();
  if (!whole) {
    const double number = state_->number(column, true);
    whole = number == std::floor(number) && std::abs(number) < 0x1p63;
    value = whole ? static_cast<std::int64_t>(number) : 0;
  }
  if (!whole || value < least || value > most) {
    state_->fail_cell(column,
                      fmt::format("but must be a whole number from {} to {}", with_commas(least), with_commas(most)));
  }
  return value;
}

Location TableReader::where() const {
  return state_->where;
}

void TableReader::fail(const std::string& cause) const {
  throw InputError(state_->where, cause);
}

std::string csv_cell(std::string_view text) {
  std::string cell = starts_like_formula(text) && !parse_number(text) ? "'" : "";
  if (text.find_first_of(",;\"\n\r\t") == std::string_view::npos) {
    return cell.append(text);
  }
  for (const char c : text) {
    cell.append(c == '"' ? 2 : 1, c);
  }
  return '"' + cell + '"';
}

std::string csv_row(const std::vector<std::string>& cells) {
  std::string row;
  for (const std::string& cell : cells) {
    row.append(&cell == &cells.front() ? "" : ",").append(csv_cell(cell));
  }
  return row + '\n';
}

}  // namespace kernelsight
