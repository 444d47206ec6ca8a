// The key `prices`, and what a deployment costs to run. Nothing is converted between currencies.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plugin/deployment/service.hpp"

namespace kernelsight {
class Value;
struct HardwareInUse;
struct Summary;
}  // namespace kernelsight

namespace kernelsight::studies {

/// For an hour. What is absent takes the default of platforms/prices.yaml.
struct Prices {
  std::map<std::string, double> gpu_by_device;
  std::optional<double> gpu;
  std::optional<double> node;
  std::optional<double> nic;
  std::optional<double> switch_port;
  std::string currency = "USD";
};

Prices read_prices(const Value& document);

struct CostLine {
  std::string item;
  double count = 0;
  double each = 0;
  bool is_default = false;
};

/// NICs and switch ports count only where the replicas take more than one node.
std::vector<CostLine> itemize_cost(const Prices& prices, const std::vector<Service>& services,
                                   const HardwareInUse& in_use);
double total_cost(const std::vector<CostLine>& lines);

/// An estimate of the GPUs' mean draw in watts: the power limit with a batch in flight, and a fixed share of it
/// otherwise. NaN if a device's limit is unknown.
double estimate_power(const std::vector<Service>& services, const Summary& summary);

}  // namespace kernelsight::studies
