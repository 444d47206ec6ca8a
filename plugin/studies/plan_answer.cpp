#include "plugin/studies/plan_answer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "plugin/deployment/deployment.hpp"
#include "plugin/deployment/read_service.hpp"
#include "predictors/model/model.hpp"
#include "support/figures.hpp"
#include "support/text.hpp"

namespace kernelsight::studies {
namespace {

constexpr std::size_t kMostReasonLength = 110;

std::string models_text(const std::vector<Service>& services) {
  std::vector<std::string> names;
  for (const Service& service : services) {
    names.push_back(service.model->name);
  }
  return join(names, " and ");
}

std::string candidate_text(const Candidate& candidate) {
  const std::string settings = candidate.design->settings();
  return candidate.design->layout(candidate.counts) + (settings.empty() ? "" : " (" + settings + ")");
}

std::string cost_text(const Candidate& candidate) {
  return fmt::format("{} {} an hour", money_text(candidate.cost), candidate.design->prices.currency);
}

std::string subject_of(const Candidate& first) {
  std::vector<std::string> limits;
  for (const SloCheck& check : first.trials != nullptr ? first.trials->slo().checks : std::vector<SloCheck>()) {
    limits.push_back(check_name(check) + " under " + time_text(check.limit));
  }
  const double rate = first.trials != nullptr ? first.trials->mean("offered_rate") : kUndefined;
  return models_text(first.design->services) + (std::isfinite(rate) ? " at " + number_text(rate) + " requests/s" : "") +
         (limits.empty() ? "" : ", " + join(limits, " and "));
}

std::string cost_breakdown(const Candidate& winner, Warnings& warnings) {
  std::vector<std::string> parts;
  for (const CostLine& line : winner.design->cost_lines(winner.counts)) {
    parts.push_back(fmt::format("{} x {} at {}{}", number_text(line.count), line.item, money_text(line.each),
                                line.is_default ? " (default)" : ""));
    if (line.is_default) {
      warn(warnings, "default_prices",
           "the prices marked (default) are placeholders in US dollars: set your own under `prices`");
    }
  }
  return fmt::format("{}: {}.", cost_text(winner), parts.empty() ? "all is free" : join(parts, ", "));
}

std::string robustness_text(const Candidate& winner, const Robustness& robustness) {
  const std::string premise =
      fmt::format("With kernels and the host {:.0f}% slower (the predictor's error band)", 100 * robustness.band);
  if (robustness.trials.passed()) {
    return fmt::format("{}, it still meets the SLO, by {:.2g}%.", premise, 100 * (1 - robustness.trials.overshoot()));
  }
  const Design& design = *winner.design;
  const std::optional<ReplicaCounts>& safe = robustness.safe_counts;
  return fmt::format("{}, it misses: {}. {}", premise, robustness.trials.why_missed(),
                     safe ? fmt::format("{} ({}) would hold.", design.layout(*safe), gpus_text(design.gpus(*safe)))
                          : "More replicas would not help.");
}

void warn_if_tight(const Trials& trials, Warnings& warnings) {
  for (const SloCheck& check : trials.slo().checks) {
    // A further seed falls within sqrt(n + 1) times the interval of the mean of n.
    const std::string key = "slo_" + check.metric + "_margin";
    if (trials.mean(key) < trials.half_width(key) * std::sqrt(trials.count() + 1)) {
      warn(warnings, "thin_margin",
           fmt::format("the margin on {} is within its spread over seeds, so another seed may miss: simulate more "
                       "requests or more --seeds",
                       check_name(check)));
    }
  }
}

/// A refusal without the file and line that it starts with, which are the same down the table.
std::string short_reason(const Candidate& candidate) {
  if (candidate.design->too_large) {
    return "does not fit in memory";
  }
  std::string reason = candidate.reason.substr(0, candidate.reason.find('\n'));
  const std::string file = candidate.design->document.where().file + ":";
  if (const std::size_t end = reason.find(": "); reason.starts_with(file) && end != std::string::npos) {
    reason.erase(0, end + 2);
  }
  return reason.size() > kMostReasonLength ? reason.substr(0, reason.rfind(' ', kMostReasonLength)) + " ..." : reason;
}

void describe_candidates(const Plan& plan, PlanAnswer& answer) {
  for (const Candidate& candidate : plan.candidates) {
    const Design& design = *candidate.design;
    const bool wins = &candidate == plan.winner();
    const Value* layout = design.labels.find("layout");
    answer.captions.push_back(
        {candidate.counts.empty() && layout != nullptr ? layout->text() : design.layout(candidate.counts),
         design.settings(), wins ? "the cheapest" : short_reason(candidate), candidate.trials != nullptr});
    for (const auto& [counts, trials] : design.trials) {
      if (!trials.queue_growing()) {  // or else latency has no meaning
        answer.attempts.push_back({design.layout(counts) + " " + design.settings(), design.sizing.cost(counts),
                                   Values(slo_checks_value(trials.slo())), trials.passed(),
                                   wins && counts == candidate.counts});
      }
    }
  }
}

/// Returns the value of the key `best`.
Value explain_winner(const Plan& plan, PlanAnswer& answer, Warnings& warnings) {
  const Candidate& winner = *plan.winner();
  const Value document = winner.design->document_with(winner.counts);
  const Deployment deployment = check_deployment(document);
  answer.deployment = Values(deployment.resolved);
  std::vector<std::string> serve_lines;
  std::vector<std::string> devices;
  for (const Service& service : deployment.services) {
    for (const Pool& pool : service.pools) {
      serve_lines.push_back(serve_command(service, pool));
      if (std::find(devices.begin(), devices.end(), pool.device.id) == devices.end()) {
        devices.push_back(pool.device.id);
      }
    }
  }
  answer.headline = fmt::format("The cheapest is {} ({}) as {}, at {}.", gpus_text(deployment.gpus()),
                                join(devices, " and "), winner.design->layout(winner.counts), cost_text(winner));
  answer.detail = winner.trials->bottleneck().sentence;
  warnings = winner.trials->warnings();
  answer.cost_breakdown = cost_breakdown(winner, warnings);
  answer.robustness = robustness_text(winner, *plan.robustness);
  warn_if_tight(*winner.trials, warnings);
  return best_value(plan).set("vllm_serve", join(serve_lines, "\n")).set("deployment", deployment.resolved);
}

}  // namespace

PlanAnswer explain_plan(const Plan& plan, int seeds, const Warnings& warnings) {
  const Candidate& first = plan.candidates.front();
  PlanAnswer answer;
  answer.subject = subject_of(first);
  answer.currency = first.design->prices.currency;
  answer.runner_up_span = kRunnerUpSpan;
  describe_candidates(plan, answer);
  Value best;
  Warnings all_warnings;
  if (plan.winner() != nullptr) {
    best = explain_winner(plan, answer, all_warnings);
  } else {
    answer.headline = "No deployment in the search meets the SLO.";
    answer.detail = plan.nearest_miss() == nullptr
                        ? first.reason
                        : fmt::format("The nearest miss is {} on {}: {}.", candidate_text(first),
                                      gpus_text(first.design->gpus(first.counts)), first.reason);
  }
  all_warnings.insert(all_warnings.end(), warnings.begin(), warnings.end());
  const Value candidates = candidate_values(plan);
  answer.values = Values(Value::map()
                             .set("format_version", kFormatVersion)
                             .set("answer", answer.headline + " " + answer.detail)
                             .set("best", best)
                             .set("nearest_miss", plan.nearest_miss() != nullptr ? candidates.items().front() : Value())
                             .set("candidates", candidates)
                             .set("seeds", seeds)
                             .set("simulations", plan.simulations)
                             .set("exhaustive", plan.exhaustive)
                             .set("warnings", warnings_json(all_warnings)));
  return answer;
}

}  // namespace kernelsight::studies
