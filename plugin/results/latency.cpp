#include "plugin/results/latency.hpp"

#include <algorithm>
#include <cmath>

#include "predictors/step/host_constants.hpp"

namespace kernelsight {
namespace {

Seconds ttft_of(const RequestRecord& request) {
  return request.first_token - request.arrival;
}

Seconds tpot_of(const RequestRecord& request) {
  return request.output_tokens > 1 ? (request.finished - request.first_token) / (request.output_tokens - 1)
                                   : kUndefined;
}

Seconds e2el_of(const RequestRecord& request) {
  return request.finished - request.arrival;
}

/// Percentiles in rising order, each selected from what the last one left above it.
class Selector {
 public:
  explicit Selector(std::vector<double>& values) : values_(values), sorted_to_(values.begin()) {}

  double at(double percent) {
    const double rank = percent * static_cast<double>(values_.size() - 1) / 100;
    const auto below = values_.begin() + static_cast<std::ptrdiff_t>(rank);
    std::nth_element(sorted_to_, below, values_.end());
    sorted_to_ = below;
    const double fraction = rank - std::floor(rank);
    if (fraction == 0 || *below == kNever) {
      return *below;
    }
    const double above = *std::min_element(below + 1, values_.end());
    // One unserved request in a hundred still leaves 99% within the limit.
    const bool enough_served = 100 * (std::floor(rank) + 1) >= percent * static_cast<double>(values_.size());
    return above == kNever && enough_served ? *below : *below + fraction * (above - *below);
  }

 private:
  std::vector<double>& values_;
  std::vector<double>::iterator sorted_to_;
};

bool within_limits(const RequestRecord& request, const Slo& slo) {
  return ttft_of(request) <= slo.ttft && !(tpot_of(request) > slo.tpot) && e2el_of(request) <= slo.e2el;
}

/// Windows follow each other from the first arrival. A last one of under half the length joins the one before it.
SloCheck check_limit(const RequestSet& set, const Slo& slo, const LatencyMetric& metric, Seconds first, Seconds last) {
  SloCheck check{.metric = metric.name, .percentile = slo.percentile, .limit = slo.*metric.limit};
  const double last_window = slo.window > 0 ? std::max(0.0, std::round((last - first) / slo.window) - 1) : 0;
  std::vector<double> values;
  double window = 0;
  const auto close_window = [&] {
    if (values.empty()) {
      return;
    }
    if (const Seconds value = Selector(values).at(slo.percentile); value > check.value) {
      check.value = value;
      check.window_start = slo.window > 0 ? first + window * slo.window : kUndefined;
    }
    values.clear();
  };
  for (const RequestRecord& request : set.requests) {
    if (!set.has(request)) {
      continue;
    }
    if (window < last_window && request.arrival >= first + (window + 1) * slo.window) {
      close_window();
      window = std::min(last_window, std::floor((request.arrival - first) / slo.window));
    }
    if (const Seconds value = is_completed(request) ? metric.of(request) : kNever; !std::isnan(value)) {
      values.push_back(value);
    }
  }
  close_window();
  return check;
}

void fill_distributions(std::span<const RequestSet> sets, RequestSummary& summary) {
  std::vector<double> values;
  values.reserve(summary.completed);
  for (const LatencyMetric& metric : kLatencyMetrics) {
    values.clear();
    for (const RequestSet& set : sets) {
      for (const RequestRecord& request : set.requests) {
        if (const Seconds value = set.has(request) && is_completed(request) ? metric.of(request) : kUndefined;
            !std::isnan(value)) {
          values.push_back(value);
        }
      }
    }
    summary.*metric.distribution = distribution_of(values);
  }
}

}  // namespace

const std::array<LatencyMetric, 3> kLatencyMetrics = {{
    {"ttft", "TTFT", ttft_of, &Slo::ttft, &RequestSummary::ttft},
    {"tpot", "TPOT", tpot_of, &Slo::tpot, &RequestSummary::tpot},
    {"e2el", "E2EL", e2el_of, &Slo::e2el, &RequestSummary::e2el},
}};

const char* reason_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::kCompleted:
      return "";
    case Outcome::kRejectedTooLong:
      return "prompt and output are longer than max_model_len";
    case Outcome::kRejectedNoRoom:
      return "prompt and output would not fit in an empty KV cache";
    case Outcome::kRejectedUnchunked:
      return "the prompt is longer than max_num_tokens, and enable_chunked_prefill is off";
    case Outcome::kRejectedQueueFull:
      return "the queue was full";
    case Outcome::kFailedKvLoad:
      return "a fault cut off its KV cache";
    case Outcome::kFailedTimeout:
      return "the timeout passed";
    case Outcome::kFailedReplicaLost:
      return "the replica was lost and no retry succeeded";
    case Outcome::kUnfinished:
      break;
  }
  return "the simulation ended first";
}

// An engine reads its arrivals only between steps. That wait is part of queued_after, but it is queueing all the same.
void TtftAverage::add(const RequestRecord& request) {
  const Seconds admission = request.retries == 0 ? request.admitted_after : 0;  // lost attempts count as queueing
  count_ += 1;
  sum_.admission += admission;
  sum_.queue += request.scheduled_after - admission - request.cache_load;
  sum_.cache_load += request.cache_load;
  sum_.prefill += ttft_of(request) - request.scheduled_after - request.kv_transfer;
  sum_.kv_transfer += request.kv_transfer;
}

TtftParts TtftAverage::mean() const {
  TtftParts parts;
  for (const TtftPart& part : kTtftParts) {
    parts.*part.member = std::max(sum_.*part.member, 0.0) / count_;  // the records' floats may round below 0
  }
  return parts;
}

Distribution distribution_of(std::vector<double>& values) {
  if (values.empty()) {
    return {};
  }
  const double average = mean(values);
  Selector select(values);
  return {average, select.at(50), select.at(90), select.at(95), select.at(99), select.at(100)};
}

const Slo& slo_of(const Service& service, std::size_t request_class) {
  const Slo& own = service.classes.at(request_class).slo;
  return own.is_set() ? own : service.slo;
}

RequestSummary summarize_requests(std::span<const RequestSet> sets) {
  RequestSummary summary;
  double cached = 0;
  double judged = 0;
  double good = 0;
  Seconds start = kNever;
  Seconds end = 0;
  for (const RequestSet& set : sets) {
    const bool warmed_up = !set.requests.empty() && set.requests.front().warmup;
    for (const RequestRecord& request : set.requests) {
      if (!request.warmup) {  // every class is measured over the whole of its service's run
        start = std::min(start, warmed_up ? request.arrival : 0);
        end = std::max(end, request.finished);
      }
      if (!set.has(request)) {
        continue;
      }
      const Slo& slo = slo_of(*set.service, request.request_class);
      ++summary.offered;
      judged += slo.is_set();
      if (!is_completed(request)) {
        ++(is_rejected(request) ? summary.rejected : summary.failed);
        continue;
      }
      ++summary.completed;
      summary.input_tokens += request.input_tokens;
      summary.output_tokens += request.output_tokens;
      cached += request.cached_tokens;
      good += slo.is_set() && within_limits(request, slo);
    }
  }
  summary.duration = std::max(0.0, end - start);
  if (summary.duration > 0) {
    summary.request_throughput = static_cast<double>(summary.completed) / summary.duration;
    summary.output_throughput = static_cast<double>(summary.output_tokens) / summary.duration;
    summary.request_goodput = judged > 0 ? good / summary.duration : kUndefined;
  }
  summary.prefix_hit_rate = cached / static_cast<double>(summary.input_tokens);
  summary.slo.attainment = good / judged;
  fill_distributions(sets, summary);
  return summary;
}

std::vector<SloCheck> check_slo(const RequestSet& set, const Slo& slo, const std::string& scope) {
  const auto in_set = [&](const RequestRecord& request) { return set.has(request); };
  const auto first = std::find_if(set.requests.begin(), set.requests.end(), in_set);
  const auto last = std::find_if(set.requests.rbegin(), set.requests.rend(), in_set);
  std::vector<SloCheck> checks;
  for (const LatencyMetric& metric : kLatencyMetrics) {
    if (first != set.requests.end() && slo.*metric.limit < kNever) {
      checks.push_back(check_limit(set, slo, metric, first->arrival, last->arrival));
      checks.back().scope = scope;
    }
  }
  return checks;
}

bool SloVerdict::met() const {
  return std::all_of(checks.begin(), checks.end(), [](const SloCheck& check) { return check.met(); });
}

const SloCheck* SloVerdict::tightest() const {
  const auto least = std::min_element(checks.begin(), checks.end(),
                                      [](const SloCheck& a, const SloCheck& b) { return a.margin() < b.margin(); });
  return least == checks.end() ? nullptr : &*least;
}

}  // namespace kernelsight
