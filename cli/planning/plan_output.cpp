// A plan as a table, and for the terminal.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cli/planning/studies.hpp"
#include "support/text.hpp"

namespace kernelsight::cli {
namespace {

constexpr std::size_t kMostTerminalRows = 40;

/// The designs that were simulated as rows, and the others as a line for each reason.
std::string terminal_table(const PlanAnswer& answer, const Rows& rows) {
  Rows shown = {rows.front()};
  std::map<std::string, std::vector<std::string>> pruned;
  for (std::size_t i = 1; i < rows.size(); ++i) {
    if (answer.captions[i - 1].simulated) {
      shown.push_back(rows[i]);
    } else {
      pruned[rows[i].back()].push_back(rows[i][0] + (rows[i][1].empty() ? "" : " (" + rows[i][1] + ")"));
    }
  }
  const std::size_t left_out = shown.size() - std::min(shown.size(), kMostTerminalRows + 1);
  shown.resize(shown.size() - left_out);
  std::string text = shown.size() > 1 ? format_columns(shown) : "";
  text += left_out > 0 ? fmt::format("and {} more, which --json and --out list\n", left_out) : "";
  for (const auto& [reason, names] : pruned) {
    text += fmt::format("Not simulated: {}{}: {}\n", names.front(),
                        names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "", reason);
  }
  return text + "\n";
}

}  // namespace

Rows candidate_rows(const PlanAnswer& answer) {
  const std::vector<Values> candidates = answer.values["candidates"].items();
  Rows rows = {{"Layout", "Settings", "GPUs", "Cost/h", "Cost/Mtok", "J/tok"}};
  std::vector<std::string> margins;
  for (const Values& check : candidates.front()["slo_checks"].items()) {
    if (const std::string key = "slo_" + check["metric"].text() + "_margin";
        std::find(margins.begin(), margins.end(), key) == margins.end()) {
      margins.push_back(key);
      rows[0].push_back(metric_name(check["metric"].text()));
    }
  }
  rows[0].insert(rows[0].end(), {"Bound by", "Verdict"});
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const Values& candidate = candidates[i];
    std::vector<std::string>& row = rows.emplace_back();
    row = {answer.captions[i].layout,
           answer.captions[i].settings,
           number_text(candidate["gpus"].number()),
           money_text(candidate["cost_per_hour"].number()),
           money_text(candidate["cost_per_million_tokens"].number()),
           number_text(candidate["energy_per_token_j"].number())};
    for (const std::string& key : margins) {
      const double margin = candidate[key].number();
      row.push_back(margin < -1 ? number_text(1 - margin) + "x" : percent_text(margin));
    }
    row.push_back(candidate.has("bottleneck") ? candidate["bottleneck"].text() : "-");
    row.push_back(answer.captions[i].verdict);
  }
  return rows;
}

std::string candidate_caption(const PlanAnswer& answer) {
  return fmt::format(
      "Percentages are margins to the SLO under the worst seed, and 3x is three times the limit.\n"
      "A pass takes all of {} seeds. A loser stops growing at {:g} times the best cost so far.\n"
      "Cost/Mtok and J/tok are per output token. Energy is an estimate from the GPUs' power limits.",
      answer.values["seeds"].text(), answer.runner_up_span);
}

std::string plan_text(const PlanAnswer& answer) {
  std::string text = answer.subject + "\n\n" + terminal_table(answer, candidate_rows(answer));
  text += fmt::format("{}\n\n{}\n{}\n", candidate_caption(answer), answer.headline, answer.detail);
  if (answer.values.has("best")) {
    text += fmt::format("{}\n{}\n\n{}\n", answer.robustness, answer.cost_breakdown,
                        answer.values["best"]["vllm_serve"].text());
  }
  return text;
}

}  // namespace kernelsight::cli
