// One simulation of a search, boiled down to a small record, and the verdict over several seeds.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "plugin/results/summary.hpp"

namespace kernelsight::studies {

inline constexpr int kConfirmationSeeds = 5;  // the default of `plan` and `capacity`

/// The job of a search: simulates in this process, under the document's seed plus `seed_offset`, with kernels and the
/// host `slowdown` times slower. The record's `figures` are a flat map: the top level of the summary, and more.
Value run_trial(Value document, int seed_offset, double slowdown = 1);

/// A number of a record; NaN if it is null or absent.
double figure_of(const Value& figures, std::string_view key);

/// One deployment under one or more seeds. It passes if it does under all of them.
class Trials {
 public:
  void add(const Value& record);

  int count() const { return static_cast<int>(figures_.size()); }
  bool passed() const { return error_.empty() && slo_.met() && !queue_growing_; }
  const std::string& error() const { return error_; }  // of the first run that failed
  int status() const { return status_; }               // of that run, as in JobResult
  bool queue_growing() const { return queue_growing_; }
  const SloVerdict& slo() const { return slo_; }  // each check at its worst seed
  const Warnings& warnings() const { return warnings_; }
  const std::vector<Value>& figures() const { return figures_; }  // by seed
  const Bottleneck& bottleneck() const { return bottleneck_; }
  const std::string& basis() const { return basis_; }

  double mean(std::string_view key) const;
  double half_width(std::string_view key) const;  // of the 95% interval of the mean
  /// The worst latency as a multiple of its limit, and more than 1 if the queue grows.
  double overshoot() const;
  /// Such as "p99 TTFT is 1.3 s against 1 s".
  std::string why_missed() const;

 private:
  std::vector<double> values(std::string_view key) const;

  std::vector<Value> figures_;
  SloVerdict slo_;
  bool queue_growing_ = false;
  std::string error_;
  int status_ = 0;
  Warnings warnings_;
  Bottleneck bottleneck_;
  std::string basis_;
};

std::string check_name(const SloCheck& check);

}  // namespace kernelsight::studies
