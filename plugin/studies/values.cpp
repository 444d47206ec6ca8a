#include <algorithm>
#include <cmath>
#include <kernelsight/studies.hpp>
#include <map>

#include "plugin/studies/search_space.hpp"
#include "support/table.hpp"
#include "support/text.hpp"

namespace kernelsight {
namespace {

bool is_undefined(const Value& value) {
  return value.is_null() || (value.kind() == Value::Kind::kNumber && to_json(value) == "null");
}

std::vector<std::pair<std::string, std::string>> cells_of(const Value& record) {
  std::vector<std::pair<std::string, std::string>> cells;
  for (const auto& [key, value] : record.entries()) {
    if (key == "settings") {
      for (const auto& [axis, label] : value.entries()) {
        cells.emplace_back(axis, studies::label_text(label));
      }
    } else if (!value.is_map() && !value.is_list()) {
      cells.emplace_back(key, is_undefined(value) ? "" : value.text());
    }
  }
  return cells;
}

}  // namespace

Values::Values() : Values(Value()) {}
Values::Values(Value value) : value_(std::make_shared<const Value>(std::move(value))) {}
Values::Values(const Values& whole, const Value& part) : value_(whole.value_, &part) {}

bool Values::has(std::string_view key) const {
  const Value* found = value_->find(key);
  return found != nullptr && !is_undefined(*found);
}

Values Values::operator[](std::string_view key) const {
  for (const auto& [name, part] : value_->entries()) {
    if (name == key) {
      return {*this, part};
    }
  }
  const std::vector<std::string> known = keys();
  throw InputError("the result has no key " + in_quotes(key) + "." + did_you_mean(key, {known.begin(), known.end()}));
}

std::vector<std::string> Values::keys() const {
  std::vector<std::string> names;
  for (const auto& [name, part] : value_->entries()) {
    names.push_back(name);
  }
  return names;
}

std::vector<Values> Values::items() const {
  std::vector<Values> parts;
  for (const Value& part : value_->items()) {
    parts.push_back({*this, part});
  }
  return parts;
}

bool Values::is_null() const {
  return is_undefined(*value_);
}

double Values::number() const {
  return is_null() ? std::nan("") : value_->number();
}

bool Values::boolean() const {
  return value_->boolean();
}

std::string Values::text() const {
  return studies::label_text(*value_);
}

std::string Values::json() const {
  return to_json(*value_);
}

std::string Values::yaml() const {
  return to_yaml(*value_);
}

std::string Values::csv() const {
  std::vector<std::string> header;
  std::map<std::string, std::size_t> columns;
  for (const Value& record : value_->items()) {
    for (const auto& [key, cell] : cells_of(record)) {
      if (columns.try_emplace(key, header.size()).second) {
        header.push_back(key);
      }
    }
  }
  header.emplace_back("format_version");
  std::string csv = csv_row(header);
  for (const Value& record : value_->items()) {
    std::vector<std::string> row(header.size());
    for (const auto& [key, cell] : cells_of(record)) {
      row[columns.at(key)] = cell;
    }
    row.back() = std::to_string(kFormatVersion);
    csv += csv_row(row);
  }
  return csv;
}

}  // namespace kernelsight
