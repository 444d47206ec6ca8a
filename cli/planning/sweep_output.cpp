// A sweep for the terminal, and its files.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "cli/planning/studies.hpp"
#include "support/file_guard.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace kernelsight::cli {
namespace {

double figure_of(const Values& point, const std::string& key) {
  return point.has(key) ? point[key].number() : std::nan("");
}

/// Such as "412 ms ±9 (-23%)": the mean, its interval, and the change from the baseline.
std::string latency_cell(const Values& point, const std::string& key, bool is_baseline) {
  const double value = figure_of(point, key);
  const double delta = figure_of(point, key + "_delta");
  const double half_width = figure_of(point, key + "_ci95");
  std::string cell = number_text(value);
  cell += std::isfinite(half_width) ? fmt::format(" ±{:.{}f}", half_width, value < 100 ? 1 : 0) : "";
  return cell + (std::isfinite(delta) && !is_baseline ? " (" + percent_text(delta / (value - delta)) + ")" : "");
}

std::string table_text(const Values& result) {
  const auto is_baseline = [&](const Values& point) { return point["point"].text() == result["baseline"].text(); };
  const std::vector<Values> points = result["points"].items();
  const Values& baseline = *std::find_if(points.begin(), points.end(), is_baseline);
  const std::vector<std::string> keys = baseline.keys();
  std::vector<std::pair<std::string, std::string>> columns;
  for (const std::string metric : {"ttft", "tpot", "e2el"}) {
    if (std::find(keys.begin(), keys.end(), "slo_" + metric + "_ms") != keys.end()) {
      columns.emplace_back("slo_" + metric + "_ms", metric_name(metric) + " (ms)");
    } else if (metric != "e2el") {
      columns.emplace_back("p99_" + metric + "_ms", "p99 " + metric_name(metric) + " (ms)");
    }
  }
  columns.emplace_back("output_throughput", "Tokens/s");
  const std::vector<std::string> axes = baseline["settings"].keys();
  Rows rows = {axes};
  for (const auto& [key, title] : columns) {
    rows[0].push_back(title);
  }
  rows[0].insert(rows[0].end(), {"SLO", "Bound by"});
  for (const Values& point : points) {
    std::vector<std::string>& row = rows.emplace_back();
    for (const std::string& axis : axes) {
      row.push_back(point["settings"][axis].text());
    }
    for (const auto& [key, title] : columns) {
      row.push_back(latency_cell(point, key, is_baseline(point)));
    }
    row.emplace_back(!point.has("slo_met") ? "-" : point["slo_met"].boolean() ? "met" : "missed");
    row.push_back(point[point.has("bottleneck") ? "bottleneck" : "status"].text());
  }
  return format_columns(rows) + "Latencies are at the SLO's percentile. In brackets: the change from the first point." +
         (result["seeds"].number() > 1 ? " ± gives the 95% interval.\n" : "\n");
}

/// Shards of one sweep may share a folder. Their runs all start with the same `header`.
void warn_of_other_sweeps(const std::filesystem::path& folder, const std::string& header) {
  std::vector<std::string> shard_files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = entry.path().stem();
    if (!name.starts_with("runs") || entry.path().extension() != ".jsonl") {
      continue;
    }
    std::ifstream runs(entry.path());
    std::string first_line;
    std::getline(runs, first_line);
    for (const std::string path : {entry.path(), folder / ("sweep" + name.substr(4) + ".csv")}) {
      if (first_line == header) {
        mark_fresh(path);
      } else if (name != "runs") {  // main() knows of the files of a whole sweep
        shard_files.push_back(path);
      }
    }
  }
  warn_of_stale_files(shard_files);
}

}  // namespace

void deliver_sweep(const SweepAnswer& answer, const Arguments& arguments, const std::string& shard) {
  const std::string csv = answer.values["points"].csv();
  if (arguments.has("--out")) {
    OutputFiles files;
    files.append(arguments.text("--out") + "/sweep" + shard + ".csv", csv);
    files.append(arguments.text("--out") + "/runs" + shard + ".jsonl", answer.runs);
    files.commit();
    warn_of_other_sweeps(arguments.text("--out"), answer.runs.substr(0, answer.runs.find('\n')));
  }
  const bool piped = !arguments.has("--out") && isatty(STDOUT_FILENO) == 0;
  print_result(arguments, answer.values, piped ? csv : answer.values.has("baseline") ? table_text(answer.values) : "");
}

}  // namespace kernelsight::cli
