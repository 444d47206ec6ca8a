// Latencies of requests, their distributions, and the verdict of an SLO on them.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "plugin/deployment/service.hpp"
#include "plugin/results/run_result.hpp"
#include "plugin/results/summary.hpp"

namespace kernelsight {

inline bool is_completed(const RequestRecord& request) {
  return request.outcome == Outcome::kCompleted;
}

inline bool is_rejected(const RequestRecord& request) {
  return request.outcome >= Outcome::kRejectedTooLong && request.outcome < Outcome::kFailedTimeout;
}

/// Why a request did not complete, for people; empty if it did.
const char* reason_of(Outcome outcome);

struct LatencyMetric {
  const char* name;
  const char* label;
  Seconds (*of)(const RequestRecord&);  // of a completed request; NaN for the TPOT of a single token
  Seconds Slo::* limit;
  Distribution RequestSummary::* distribution;
};
extern const std::array<LatencyMetric, 3> kLatencyMetrics;

struct TtftPart {
  const char* name;
  const char* label;
  Seconds TtftParts::* member;
};
inline constexpr std::array<TtftPart, 5> kTtftParts = {{{"admission", "admission", &TtftParts::admission},
                                                        {"queue", "queue", &TtftParts::queue},
                                                        {"cache_load", "cache load", &TtftParts::cache_load},
                                                        {"prefill", "prefill", &TtftParts::prefill},
                                                        {"kv_transfer", "KV transfer", &TtftParts::kv_transfer}}};

/// Adds up the TTFT of completed requests, part by part.
class TtftAverage {
 public:
  void add(const RequestRecord& request);
  TtftParts mean() const;

 private:
  TtftParts sum_;
  double count_ = 0;
};

/// Reorders `values`.
Distribution distribution_of(std::vector<double>& values);

/// A class's own SLO, else its service's.
const Slo& slo_of(const Service& service, std::size_t request_class);

/// The requests of a service, or those of one of its classes.
struct RequestSet {
  const Service* service = nullptr;
  std::span<const RequestRecord> requests;
  int only_class = -1;

  bool has(const RequestRecord& request) const {
    return !request.warmup && (only_class < 0 || request.request_class == only_class);
  }
};

/// Everything but SloVerdict::checks.
RequestSummary summarize_requests(std::span<const RequestSet> sets);

/// One check for each limit of `slo`; none if the set is empty.
std::vector<SloCheck> check_slo(const RequestSet& set, const Slo& slo, const std::string& scope);

}  // namespace kernelsight
