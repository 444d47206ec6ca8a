#include "validation/thresholds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "support/text.hpp"

namespace kernelsight {
namespace {

constexpr std::array<std::pair<std::string_view, double ErrorSummary::*>, 7> kStatistics = {{
    {"", &ErrorSummary::p50},
    {"_p50", &ErrorSummary::p50},
    {"_p90", &ErrorSummary::p90},
    {"_p99", &ErrorSummary::p99},
    {"_max", &ErrorSummary::max},
    {"_mean", &ErrorSummary::mean},
    {"_bias", &ErrorSummary::bias},
}};

/// Every error that a threshold can name. A metric also goes by its column.
std::map<std::string, double> errors_by_name(const Comparison& comparison) {
  std::map<std::string, double> errors;
  for (std::size_t index = 0; index < comparison.metrics.size(); ++index) {
    const Metric& metric = comparison.metrics[index];
    const ErrorSummary summary = summarize_errors(points_of(comparison, index));
    for (const std::string& name : {metric.name, metric.column.empty() ? metric.name : metric.column}) {
      for (const auto& [suffix, statistic] : kStatistics) {
        errors[name + std::string(suffix)] = summary.*statistic;
      }
    }
  }
  for (const Total& total : comparison.totals) {
    errors[total.name] = total.error();
    if (total.name == "output_throughput") {
      errors["throughput"] = total.error();
    }
  }
  return errors;
}

std::string known_names(const std::vector<Comparison>& comparisons) {
  std::set<std::string> names;
  for (const Comparison& comparison : comparisons) {
    for (const Metric& metric : comparison.metrics) {
      names.insert(metric.name);
    }
    for (const Total& total : comparison.totals) {
      names.insert(total.name);
    }
  }
  return names.empty() ? "none" : join({names.begin(), names.end()}, ", ");
}

}  // namespace

Threshold parse_threshold(const std::string& text) {
  const std::vector<std::string> parts = split(text, '=');
  std::string_view number = parts.size() == 2 ? trim(parts[1]) : "";
  if (number.ends_with('%')) {
    number.remove_suffix(1);
  }
  const double limit = parse_number(number).value_or(-1);
  if (limit < 0) {
    throw InputError(fmt::format("--max-error {} is not METRIC=PERCENT, such as ttft=15", in_quotes(text)));
  }
  std::string name = lower(trim(parts[0]));
  std::replace_if(name.begin(), name.end(), [](char c) { return c == '.' || c == '-'; }, '_');
  return {name, limit};
}

std::vector<ThresholdCheck> check_thresholds(const std::vector<Threshold>& thresholds,
                                             const std::vector<Comparison>& comparisons) {
  std::vector<ThresholdCheck> checks;
  for (const Threshold& threshold : thresholds) {
    const std::size_t before = checks.size();
    for (const Comparison& comparison : comparisons) {
      const std::map<std::string, double> errors = errors_by_name(comparison);
      if (const auto found = errors.find(threshold.text); found != errors.end()) {
        checks.push_back({comparison.name, threshold, std::abs(found->second)});
      }
    }
    if (checks.size() == before) {
      throw InputError(fmt::format("--max-error: these measurements have no metric {}; they have {}",
                                   in_quotes(threshold.text), known_names(comparisons)));
    }
  }
  return checks;
}

}  // namespace kernelsight
