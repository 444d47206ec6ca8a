// The fitted constants of the kernels that carry tokens to their experts and back.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "predictors/step/step_cost.hpp"
#include "support/units.hpp"

namespace kernelsight {

class Value;

/// One kernel of an exchange. Only the two-sided one prepares, by sending its peers the counts.
enum class ExchangeOp { kPrepare, kDispatch, kCombine, kLowPrecisionCombine };
const std::vector<std::string_view>& exchange_op_names();

/// "dispatch", "combine", or empty.
std::string_view phase_name(ExchangePhase phase);

/// The all-to-all methods, and their names in files.
std::span<const Exchange> all_to_all_methods();
const std::vector<std::string_view>& all_to_all_names();
std::string_view all_to_all_name(Exchange method);

/// One kernel on one generation of GPUs. exchange_model.hpp has the equation; the values are where a fit starts.
struct ExchangeConstants {
  Exchange method = Exchange::kDeepEpLowLatency;
  ExchangeOp op = ExchangeOp::kDispatch;
  double compute_capability = 0;
  bool crossed_network = false;  // otherwise the two network constants were not fitted

  Seconds latency = 12e-6;
  Seconds rank_latency = 1e-6;
  double local_efficiency = 0.7;
  Seconds value_time = 3e-12;
  Seconds copy_time = 2e-9;
  Seconds byte_time = 0.5e-12;
  Seconds network_latency = 10e-6;
  double network_efficiency = 0.8;

  std::vector<std::string> devices;    // on which it was fitted
  std::vector<std::string> fitted_on;  // the fingerprints of the sweeps
};

struct ExchangeConstantSpec {
  std::string_view name;
  double ExchangeConstants::* member;
  Seconds unit;  // 0 for a share, which is at most 1
  bool of_network;
};
std::span<const ExchangeConstantSpec> exchange_constant_specs();

ExchangeConstants read_exchange_constants(const Value& entry);
Value describe_exchange_constants(const ExchangeConstants& constants);

}  // namespace kernelsight
