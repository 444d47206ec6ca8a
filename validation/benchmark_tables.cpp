#include "validation/benchmark_tables.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/table.hpp"
#include "support/text.hpp"
#include "validation/protocols.hpp"

namespace kernelsight {
namespace {

const ClientProtocol* protocol_of(const TableReader& table) {
  const auto has = [&](const std::string& column) { return table.find_column(column).has_value(); };
  for (const ClientProtocol& protocol : protocols()) {
    if (std::all_of(protocol.columns.begin(), protocol.columns.end(), has)) {
      return &protocol;
    }
  }
  return nullptr;
}

bool same_cell(std::string_view a, std::string_view b) {
  return lower(a) == lower(b) || (parse_number(a) && parse_number(a) == parse_number(b));
}

bool passes(const TableReader& table, const RowFilter& filter) {
  const std::string_view cell = table.text(table.column(filter.column));
  return filter.keep == std::any_of(filter.values.begin(), filter.values.end(),
                                    [&](const std::string& value) { return same_cell(cell, value); });
}

double measured_in(const TableReader& table, const std::string& name) {
  const auto column = table.find_column(name);
  const double value = column ? table.optional_number(*column).value_or(kNoValue) : kNoValue;
  if (value < 0) {
    table.fail(fmt::format("{} is negative", name));
  }
  return value;
}

void add_row(const TableReader& table, const ClientProtocol& protocol, const ValidationOptions& options,
             Experiment& experiment) {
  Comparison& comparison = experiment.comparison;
  RowPlan plan = protocol.plan(table, options);
  ComparedRow row;
  for (std::size_t column = 0; column < comparison.header.size(); ++column) {
    row.cells.emplace_back(table.text(column));
  }
  for (std::size_t metric = 0; metric < protocol.metrics.size(); ++metric) {
    const Metric& kind = protocol.metrics[metric];
    const double value = measured_in(table, kind.column.empty() ? plan.measured_columns.at(metric) : kind.column);
    const bool scored = std::find(plan.unscored.begin(), plan.unscored.end(), kind.name) == plan.unscored.end();
    row.measured.push_back(scored ? value : kNoValue);
  }
  row.scored = plan.scored;
  for (const std::string& note : plan.notes) {
    if (std::find(comparison.notes.begin(), comparison.notes.end(), note) == comparison.notes.end()) {
      comparison.notes.push_back(note);
    }
  }
  row.labels.resize(deployment_cuts().size());
  try {
    if (!plan.refused.empty()) {
      throw InputError(plan.refused);
    }
    plan.trial.deployment = check_trial(std::move(plan.document), options, comparison.warnings);
    plan.trial.rows = {comparison.rows.size()};
    plan.trial.fingerprint = fingerprint_of(*plan.trial.deployment, plan.load);
    row.labels = deployment_labels(*plan.trial.deployment);
    experiment.trials.push_back(std::move(plan.trial));
  } catch (const InputError& error) {
    // Without the row's own line, so that rows with one reason are counted together.
    const std::string place = fmt::format("{}:{}: ", table.where().file, table.where().line);
    row.refused = error.what();
    row.refused.erase(0, row.refused.starts_with(place) ? place.size() : 0);
  }
  // The table's own names, so that refused rows count against their model and device too.
  if (table.find_column("model") && table.find_column("device")) {
    row.labels.front() = table.text(table.column("model"));
    row.labels.back() = table.text(table.column("device"));
  }
  row.labels.insert(row.labels.end(), plan.labels.begin(), plan.labels.end());
  comparison.rows.push_back(std::move(row));
}

}  // namespace

RowFilter parse_row_filter(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || equals == 0) {
    throw InputError(fmt::format("--where '{}' is not COLUMN=VALUE or COLUMN!=VALUE", text));
  }
  const bool keep = text[equals - 1] != '!';
  RowFilter filter{std::string(trim(text.substr(0, keep ? equals : equals - 1))), {}, keep};
  for (const std::string& value : split(text.substr(equals + 1), ',')) {
    filter.values.emplace_back(trim(value));
  }
  return filter;
}

bool is_benchmark_table(const TableReader& table) {
  return protocol_of(table) != nullptr;
}

Experiment read_benchmark_table(const std::string& path, const ValidationOptions& options,
                                const std::vector<RowFilter>& filters) {
  TableReader table(path);
  const ClientProtocol& protocol = *protocol_of(table);
  Experiment experiment;
  Comparison& comparison = experiment.comparison;
  comparison.name = base_name(path);
  comparison.kind = protocol.kind;
  comparison.header = table.header();
  comparison.metrics = protocol.metrics;
  comparison.further_columns = protocol.further_columns;
  comparison.cuts = deployment_cuts();
  comparison.cuts.insert(comparison.cuts.end(), protocol.cuts.begin(), protocol.cuts.end());
  while (table.next_row()) {
    if (std::all_of(filters.begin(), filters.end(), [&](const RowFilter& filter) { return passes(table, filter); })) {
      add_row(table, protocol, options, experiment);
    }
  }
  if (comparison.rows.empty()) {
    throw InputError({path, 0}, filters.empty() ? "has no rows" : "has no row that --where keeps");
  }
  // A fault of the overrides would refuse every row, though it is the user's to mend.
  if (experiment.trials.empty() && !options.overrides.empty()) {
    throw InputError({path, 0}, "no row can be simulated: " + comparison.rows.front().refused);
  }
  return experiment;
}

}  // namespace kernelsight
