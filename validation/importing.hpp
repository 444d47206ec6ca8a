// What the importers of load generators' results share. An absent value reads as 0, "" or kNoValue.
#pragma once

#include <algorithm>
#include <cmath>

#include "plugin/workload/workload_spec.hpp"
#include "support/text.hpp"
#include "validation/recording.hpp"

namespace kernelsight::importing {

inline constexpr std::int64_t kMostImportedClients = 10'000'000;
inline constexpr std::int64_t kMostRebuilt = 200'000;
inline constexpr Seconds kLongest = 1e7;
inline constexpr double kSaturatedShare = 0.8;  // of a limit on requests in flight: a higher mean makes a closed loop

/// The value at a dotted key; nullptr if any part of it is absent.
inline const Value* find_in(const Value& root, std::string_view dotted_key) {
  const Value* value = &root;
  for (const std::string& key : split(dotted_key, '.')) {
    value = value != nullptr && value->is_map() ? value->find(key) : nullptr;
  }
  return value;
}

inline const Value* first_of(const Value& root, const std::vector<std::string_view>& dotted_keys) {
  for (const std::string_view key : dotted_keys) {
    if (const Value* value = find_in(root, key)) {
      return value;
    }
  }
  return nullptr;
}

inline int tokens_of(const Value* value) {
  return value == nullptr ? 0 : static_cast<int>(value->integer(0, kMostTokens));
}

inline std::string text_of(const Value* value) {
  return value == nullptr ? "" : value->text();
}

inline double number_of(const Value* value) {
  return value == nullptr ? kNoValue : value->number();
}

inline Seconds duration_of(const Value* value, Seconds unit = 1) {
  return value == nullptr ? kNoValue : unit * value->number(0, kLongest / unit);
}

/// Whether `limit` requests were ever in flight, so that the client held others back.
inline bool reaches(const std::vector<RecordedRequest>& requests, int limit) {
  std::vector<std::pair<Seconds, int>> events;
  for (const RecordedRequest& request : requests) {
    if (std::isfinite(request.arrival + request.e2e)) {
      events.insert(events.end(), {{request.arrival, 1}, {request.arrival + request.e2e, -1}});
    }
  }
  std::sort(events.begin(), events.end());
  int in_flight = 0;
  return std::any_of(events.begin(), events.end(),
                     [&](const auto& event) { return (in_flight += event.second) >= limit; });
}

/// Without arrival times, the mean number of requests in flight tells whether the limit held others back.
inline void limit_if_saturated(const Value* limit, const Value* mean_in_flight, Recording& recording) {
  if (limit != nullptr && number_of(mean_in_flight) >= kSaturatedShare * limit->number()) {
    recording.concurrency = static_cast<int>(limit->integer(1, kMostImportedClients));
  }
}

/// One of a report's `benchmarks`.
Recording import_guidellm(const Value& benchmark);

}  // namespace kernelsight::importing
