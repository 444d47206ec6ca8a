#include "plugin/collectives/exchange_constants.hpp"

#include <algorithm>
#include <array>

#include "plugin/collectives/collective_constants.hpp"
#include "support/value.hpp"

namespace kernelsight {
namespace {

constexpr std::array kAllToAllMethods = {Exchange::kDeepEpNormal, Exchange::kDeepEpLowLatency,
                                         Exchange::kNvlinkOneSided, Exchange::kNvlinkTwoSided};

constexpr std::array kExchangeSpecs = {
    ExchangeConstantSpec{"latency_us", &ExchangeConstants::latency, 1e-6, false},
    ExchangeConstantSpec{"rank_latency_us", &ExchangeConstants::rank_latency, 1e-6, false},
    ExchangeConstantSpec{"local_efficiency", &ExchangeConstants::local_efficiency, 0, false},
    ExchangeConstantSpec{"value_ps", &ExchangeConstants::value_time, 1e-12, false},
    ExchangeConstantSpec{"copy_ns", &ExchangeConstants::copy_time, 1e-9, false},
    ExchangeConstantSpec{"byte_ps", &ExchangeConstants::byte_time, 1e-12, false},
    ExchangeConstantSpec{"network_latency_us", &ExchangeConstants::network_latency, 1e-6, true},
    ExchangeConstantSpec{"network_efficiency", &ExchangeConstants::network_efficiency, 0, true},
};

}  // namespace

const std::vector<std::string_view>& exchange_op_names() {
  static const std::vector<std::string_view> names = {"prepare", "dispatch", "combine", "combine_low_precision"};
  return names;
}

std::string_view phase_name(ExchangePhase phase) {
  constexpr std::array<std::string_view, 3> kNames = {"", "dispatch", "combine"};
  return kNames.at(static_cast<std::size_t>(phase));
}

std::span<const Exchange> all_to_all_methods() {
  return kAllToAllMethods;
}

const std::vector<std::string_view>& all_to_all_names() {
  static const std::vector<std::string_view> names = {"deepep_normal", "deepep_low_latency", "nvlink_one_sided",
                                                      "nvlink_two_sided"};
  return names;
}

std::string_view all_to_all_name(Exchange method) {
  return all_to_all_names().at(std::find(kAllToAllMethods.begin(), kAllToAllMethods.end(), method) -
                               kAllToAllMethods.begin());
}

std::span<const ExchangeConstantSpec> exchange_constant_specs() {
  return kExchangeSpecs;
}

ExchangeConstants read_exchange_constants(const Value& entry) {
  constexpr double kLeast = 1e-5;
  constexpr double kMostUnits = 1e7;
  std::vector<std::string_view> keys = {"kernel", "op", "compute_capability", "devices", "fitted_on"};
  for (const ExchangeConstantSpec& spec : kExchangeSpecs)
    keys.push_back(spec.name);
  entry.allow_keys(keys);
  ExchangeConstants constants{.method = kAllToAllMethods.at(entry.at("kernel").choice(all_to_all_names())),
                              .op = static_cast<ExchangeOp>(entry.at("op").choice(exchange_op_names())),
                              .compute_capability = entry.at("compute_capability").number(0, 100)};
  for (const ExchangeConstantSpec& spec : kExchangeSpecs) {
    if (const Value* value = entry.find(spec.name)) {
      constants.*spec.member = spec.unit > 0 ? value->number(0, kMostUnits) * spec.unit : value->number(kLeast, 1);
      constants.crossed_network = constants.crossed_network || spec.of_network;
    }
  }
  if (const Value* devices = entry.find("devices"))
    for (const Value& device : devices->items())
      constants.devices.push_back(device.text());
  if (const Value* fitted_on = entry.find("fitted_on"))
    for (const Value& fingerprint : fitted_on->items())
      constants.fitted_on.push_back(fingerprint.text());
  return constants;
}

Value describe_exchange_constants(const ExchangeConstants& constants) {
  Value entry;
  entry.set("kernel", all_to_all_name(constants.method))
      .set("op", exchange_op_names()[static_cast<std::size_t>(constants.op)])
      .set("compute_capability", constants.compute_capability)
      .set("devices", Value::list({constants.devices.begin(), constants.devices.end()}));
  for (const ExchangeConstantSpec& spec : kExchangeSpecs)
    if (constants.crossed_network || !spec.of_network)
      entry.set(spec.name, four_digits(constants.*spec.member / (spec.unit > 0 ? spec.unit : 1)));
  return entry.set("fitted_on", Value::list({constants.fitted_on.begin(), constants.fitted_on.end()}));
}

}  // namespace kernelsight
