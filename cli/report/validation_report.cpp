#include "cli/report/validation_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

#include "cli/report/report.hpp"
#include "support/text.hpp"

namespace kernelsight::cli::report {
namespace {

constexpr std::size_t kMostColours = 8;
constexpr std::size_t kMostLabelledPoints = 1000;
constexpr std::size_t kMostMetricsInHeadline = 3;
constexpr std::size_t kLeastRowsToBlame = 3;
constexpr double kLogarithmicSpread = 20;

std::string metric_label(const Metric& metric) {
  std::string label = metric.name;
  if (label == "ttft" || label == "tpot" || label == "e2e" || label == "e2el" || label == "itl") {
    std::transform(label.begin(), label.end(), label.begin(), [](unsigned char c) { return std::toupper(c); });
  }
  return label;
}

/// The first cut with few enough groups for each to have a colour; cuts.size() if there is none.
std::size_t colouring_cut(const Comparison& comparison) {
  std::size_t cut = 0;
  for (; cut < comparison.cuts.size(); ++cut) {
    if (const std::size_t groups = cut_groups(comparison, cut).size(); groups > 1 && groups <= kMostColours) {
      break;
    }
  }
  return cut;
}

Chart scatter_chart(const Comparison& comparison, const Metric& metric, const std::vector<ComparedPoint>& points) {
  const std::size_t cut = colouring_cut(comparison);
  std::map<std::string, Series> groups;
  for (const ComparedRow& row : comparison.rows) {  // also those without this metric, so that charts agree in colour
    groups[cut < row.labels.size() ? row.labels[cut] : ""];
  }
  double least = kNever;
  double most = 0;
  for (const ComparedPoint& point : points) {
    const std::vector<std::string>& labels = comparison.rows[point.row].labels;
    Series& series = groups[cut < labels.size() ? labels[cut] : ""];
    series.x.push_back(point.measured);
    series.y.push_back(point.predicted);
    if (points.size() <= kMostLabelledPoints) {
      series.labels.push_back(fmt::format("row {} {}", point.row + 1, join(labels, ", ")));
    }
    least = std::min({least, point.measured, point.predicted});
    most = std::max({most, point.measured, point.predicted});
  }
  const bool log = most > kLogarithmicSpread * least;
  Chart chart{.title = metric_label(metric),
              .caption = groups.size() > 1 ? "Coloured by " + comparison.cuts[cut] + "." : "",
              .x = {"measured, " + metric.unit, log},
              .y = {"predicted, " + metric.unit, log},
              .diagonal = true};
  for (auto& [name, series] : groups) {
    series.name = name;
    series.mark = Mark::kPoints;
    chart.series.push_back(std::move(series));
  }
  return chart;
}

Section section_of(const Comparison& comparison) {
  const Value json = comparison_json(comparison);
  Section section{.title = comparison.name,
                  .text = fmt::format("{} of {} rows answered. A point on the dashed line is predicted exactly.",
                                      json.at("answered").text(), json.at("rows").text())};
  for (std::size_t metric = 0; metric < comparison.metrics.size(); ++metric) {
    if (const std::vector<ComparedPoint> points = points_of(comparison, metric); !points.empty()) {
      section.charts.push_back(scatter_chart(comparison, comparison.metrics[metric], points));
    }
  }
  for (TextTable& rows : comparison_tables(comparison)) {
    section.tables.push_back({.rows = std::move(rows)});
  }
  if (!section.tables.empty()) {
    section.tables.front().title = "Errors";
    section.tables.front().caption = "Percentiles of the absolute error, in percent. Bias is the median signed error.";
  }
  Table refusals{.title = "Rows without a prediction", .rows = {{"rows", "reason"}}};
  for (const Value& refusal : json.at("refusals").items()) {
    refusals.rows.push_back({refusal.at("rows").text(), refusal.at("reason").text()});
  }
  Table notes{.rows = {{"Notes"}}};
  for (const std::string& note : comparison.notes) {
    notes.rows.push_back({note});
  }
  section.tables.insert(section.tables.end(), {refusals, notes});
  return section;
}

/// The errors of each metric over all the comparisons, in order of first appearance.
std::vector<std::pair<std::string, ErrorSummary>> pooled_errors(const std::vector<Comparison>& comparisons) {
  std::vector<std::string> names;
  std::map<std::string, std::vector<ComparedPoint>> points;
  for (const Comparison& comparison : comparisons) {
    for (std::size_t metric = 0; metric < comparison.metrics.size(); ++metric) {
      const std::string name = metric_label(comparison.metrics[metric]);
      for (const ComparedPoint& point : points_of(comparison, metric)) {
        if (!points.contains(name)) {
          names.push_back(name);
        }
        points[name].push_back(point);
      }
    }
  }
  std::vector<std::pair<std::string, ErrorSummary>> errors;
  for (const std::string& name : names) {
    errors.emplace_back(name, summarize_errors(points[name]));
  }
  return errors;
}

std::string weakest_spot(const std::vector<Comparison>& comparisons) {
  std::string sentence;
  double worst = 0;
  const auto consider = [&](const ErrorSummary& error, const Metric& metric, const std::string& where) {
    if (error.count >= kLeastRowsToBlame && error.p50 > worst) {
      worst = error.p50;
      sentence = fmt::format("The weakest spot is {} {}: a median error of {:.1f}%, mostly too {}.",
                             metric_label(metric), where, error.p50, error.bias < 0 ? "low" : "high");
    }
  };
  for (const Comparison& comparison : comparisons) {
    for (std::size_t metric = 0; metric < comparison.metrics.size(); ++metric) {
      consider(summarize_errors(points_of(comparison, metric)), comparison.metrics[metric], "in " + comparison.name);
    }
    for (std::size_t cut = 0; cut < comparison.cuts.size() && comparisons.size() == 1; ++cut) {
      for (const CutGroup& group : cut_groups(comparison, cut)) {
        for (std::size_t metric = 0; metric < group.errors.size(); ++metric) {
          consider(group.errors[metric], comparison.metrics[metric],
                   "where " + comparison.cuts[cut] + " is " + group.label);
        }
      }
    }
  }
  return sentence;
}

Table threshold_table(const std::vector<ThresholdCheck>& checks) {
  Table table{.rows = {{"Data", "metric", "error, %", "limit, %", "verdict"}}};
  for (const ThresholdCheck& check : checks) {
    table.rows.push_back({check.name, check.threshold.text,
                          std::isnan(check.error) ? "n/a" : fmt::format("{:.1f}", check.error),
                          fmt::format("{:g}", check.threshold.limit), check.passed() ? "passed" : "failed"});
    table.tones.push_back(check.passed() ? Tone::kGood : Tone::kBad);
  }
  return table;
}

std::vector<Figure> coverage_figures(const std::vector<Comparison>& comparisons) {
  std::int64_t rows = 0;
  std::int64_t answered = 0;
  std::int64_t seen = 0;
  for (const Comparison& comparison : comparisons) {
    for (const ComparedRow& row : comparison.rows) {
      ++rows;
      answered += row.refused.empty();
      seen += row.seen;
    }
  }
  return {
      {"Rows answered", with_commas(answered), "of " + with_commas(rows),
       answered < rows ? Tone::kWarning : Tone::kPlain},
      {"Seen by the calibration", with_commas(seen),
       seen > 0 ? "which flatters their errors" : "all rows are new to it", seen > 0 ? Tone::kWarning : Tone::kPlain}};
}

}  // namespace

std::string validation_report(const std::vector<Comparison>& comparisons, const std::vector<ThresholdCheck>& checks) {
  Page page{.command = "validate",
            .subject = "Predicted against measured: " +
                       (comparisons.size() == 1 ? comparisons.front().name
                                                : fmt::format("{} sets of measurements", comparisons.size())),
            .detail = weakest_spot(comparisons),
            .sections = {{.title = "Limits", .tables = {threshold_table(checks)}}}};
  std::vector<std::string> medians;
  for (const auto& [name, error] : pooled_errors(comparisons)) {
    page.figures.push_back({name + " median error", fmt::format("{:.1f}%", error.p50),
                            fmt::format("p90 {:.1f}%, bias {:+.1f}%", error.p90, error.bias)});
    if (medians.size() < kMostMetricsInHeadline) {
      medians.push_back(fmt::format("{:.1f}% for {}", error.p50, name));
    }
  }
  page.headline = medians.empty() ? "No row could be compared." : "The median error is " + join(medians, ", ") + ".";
  if (!checks.empty()) {
    const bool passed = std::all_of(checks.begin(), checks.end(), [](auto& check) { return check.passed(); });
    page.tone = passed ? Tone::kGood : Tone::kBad;
    page.headline = (passed ? "Passes. " : "Fails. ") + page.headline;
  }
  for (const Figure& figure : coverage_figures(comparisons)) {
    page.figures.push_back(figure);
  }
  for (const Comparison& comparison : comparisons) {
    page.sections.push_back(section_of(comparison));
    for (const Warning& warning : comparison.warnings) {
      warn(page.warnings, warning.code, warning.message);
    }
  }
  return render(page);
}

}  // namespace kernelsight::cli::report
