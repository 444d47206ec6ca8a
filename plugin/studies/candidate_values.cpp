// The candidates of a plan, with the keys of `plan --json`.
#include <algorithm>
#include <array>
#include <numeric>

#include "plugin/studies/plan_answer.hpp"

namespace kernelsight::studies {
namespace {

/// Means over the seeds. The margins to the SLO, in contrast, are those of the worst seed.
constexpr std::array kCandidateFigures = {"cost_per_million_tokens",
                                          "energy_per_token_j",
                                          "request_throughput",
                                          "output_throughput",
                                          "slo_attainment",
                                          "load",
                                          "p99_ttft_ms",
                                          "p99_tpot_ms",
                                          "p99_e2el_ms"};

const Trials& trials_of(const Candidate& candidate) {
  static const Trials none;
  return candidate.trials != nullptr ? *candidate.trials : none;
}

/// The least margin among the checks of one metric.
double margin_of(const Trials& trials, const std::string& metric) {
  double margin = kUndefined;
  for (const SloCheck& check : trials.slo().checks) {
    margin = check.metric == metric && !(margin < check.margin()) ? check.margin() : margin;
  }
  return margin;
}

std::vector<std::string> limited_metrics(const Plan& plan) {
  std::vector<std::string> metrics;
  for (const SloCheck& check : trials_of(plan.candidates.front()).slo().checks) {
    if (std::find(metrics.begin(), metrics.end(), check.metric) == metrics.end()) {
      metrics.push_back(check.metric);
    }
  }
  return metrics;
}

Value pools_value(const Candidate& candidate) {
  Value pools = Value::list();
  for (const Service& service : candidate.design->services_with(candidate.counts)) {
    for (const Pool& pool : service.pools) {
      pools.push(Value::map()
                     .set("name", pool.name)
                     .set("replicas", pool.replicas)
                     .set("device", pool.device.id)
                     .set("tensor_parallel_size", pool.engine.tensor_parallel_size)
                     .set("pipeline_parallel_size", pool.engine.pipeline_parallel_size)
                     .set("data_parallel_size", pool.engine.data_parallel_size)
                     .set("enable_expert_parallel", pool.engine.enable_expert_parallel));
    }
  }
  return pools;
}

Value candidate_value(const Candidate& candidate, const std::vector<std::string>& metrics) {
  const Design& design = *candidate.design;
  const Trials& trials = trials_of(candidate);
  const bool sized = !candidate.counts.empty();
  Value value = Value::map();
  value.set("layout", sized ? design.layout(candidate.counts) : Value())
      .set("settings", design.labels)
      .set("feasible", candidate.feasible)
      .set("gpus", sized ? design.gpus(candidate.counts) : Value())
      .set("replicas", sized ? std::accumulate(candidate.counts.begin(), candidate.counts.end(), 0) : Value())
      .set("pools", sized ? pools_value(candidate) : Value::list())
      .set("cost_per_hour", candidate.cost);
  Value intervals = Value::map();
  for (const char* key : kCandidateFigures) {
    value.set(key, trials.mean(key));
    intervals.set(key, trials.half_width(key));
  }
  for (const std::string& metric : metrics) {
    value.set("slo_" + metric + "_margin", margin_of(trials, metric));
  }
  return value.set("ci95", intervals)
      .set("slo_checks", slo_checks_value(trials.slo()))
      .set("seeds", trials.count())
      .set("bottleneck", trials.count() > 0 ? trials.bottleneck().code : Value())
      .set("reason", candidate.reason.empty() ? Value() : candidate.reason);
}

Value robustness_value(const Candidate& winner, const Robustness& robustness) {
  const std::optional<ReplicaCounts>& safe = robustness.safe_counts;
  return Value::map()
      .set("slowdown", robustness.band)
      .set("survives", robustness.trials.passed())
      .set("slo_checks", slo_checks_value(robustness.trials.slo()))
      .set("safe_layout", safe ? winner.design->layout(*safe) : Value())
      .set("safe_gpus", safe ? winner.design->gpus(*safe) : Value());
}

}  // namespace

Value candidate_values(const Plan& plan) {
  const std::vector<std::string> metrics = limited_metrics(plan);
  Value candidates = Value::list();
  for (const Candidate& candidate : plan.candidates) {
    candidates.push(candidate_value(candidate, metrics));
  }
  return candidates;
}

Value best_value(const Plan& plan) {
  const Candidate& winner = *plan.winner();
  Value prices = Value::list();
  for (const CostLine& line : winner.design->cost_lines(winner.counts)) {
    prices.push(Value::map()
                    .set("item", line.item)
                    .set("count", line.count)
                    .set("per_hour", line.each)
                    .set("default", line.is_default));
  }
  return candidate_value(winner, limited_metrics(plan))
      .set("prices", prices)
      .set("currency", winner.design->prices.currency)
      .set("energy_basis", "an estimate from the GPUs' power limits")
      .set("basis", winner.trials->basis())
      .set("error_band", robustness_value(winner, *plan.robustness));
}

}  // namespace kernelsight::studies
