#include "plugin/studies/prices.hpp"

#include <algorithm>

#include "plugin/deployment/network_spec.hpp"
#include "plugin/results/summary.hpp"
#include "support/resources.hpp"
#include "support/text.hpp"

namespace kernelsight::studies {
namespace {

constexpr double kMostPrice = 1e9;
constexpr double kIdlePowerShare = 0.15;  // of the limit, with weights loaded and no kernel running

const Value& default_prices() {
  static const Value prices = parse_yaml(find_resource("platforms/prices.yaml").value(), "platforms/prices.yaml");
  return prices;
}

/// "gpus_per_hour", "gpu_hour" and "gpu" all name the item "gpu".
std::string item_of(const std::string& key) {
  std::string item = lower(key);
  for (const std::string_view ending : {"_hour", "_per", "s"}) {
    item.resize(item.size() - (item.ends_with(ending) ? ending.size() : 0));
  }
  return item == "device" ? "gpu" : item;
}

double read_price(const Value& value) {
  return value.number(0, kMostPrice);
}

void set_device_price(Prices& prices, const std::string& id, const Value& price) {
  if (!prices.gpu_by_device.emplace(id, read_price(price)).second) {
    price.fail("an earlier key gives the price of " + id + " too");
  }
}

std::optional<std::string> catalog_id(const std::string& name) {
  try {
    return find_device(name).id;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// A name that is not the catalog's may be the id of an inline datasheet, which stands elsewhere in the document.
std::string device_id(const std::string& name, const Value& price, const Value& document) {
  try {
    return find_device(name).id;
  } catch (const InputError& error) {
    Value rest = document;
    rest.erase("prices");
    if (to_json(rest, -1).find(to_json(name)) == std::string::npos) {
      price.fail(error.what());
    }
    return name;
  }
}

CostLine gpu_line(const Prices& prices, const Device& device) {
  for (const std::string& id : {device.id, device.base_id}) {
    if (const auto found = prices.gpu_by_device.find(id); found != prices.gpu_by_device.end()) {
      return {device.id, 0, found->second};
    }
  }
  // A node's price, given alone, is that of the node with its GPUs.
  if (prices.gpu || (prices.node && prices.gpu_by_device.empty())) {
    return {device.id, 0, prices.gpu.value_or(0)};
  }
  const Value* listed = default_prices().at("gpu_hour").find(device.base_id);
  return {device.id, 0, (listed != nullptr ? *listed : default_prices().at("other_gpu_hour")).number(), true};
}

}  // namespace

Prices read_prices(const Value& document) {
  Prices prices;
  const Value* given = document.find("prices");
  if (given == nullptr) {
    return prices;
  }
  const std::map<std::string, std::optional<double>*> items = {
      {"gpu", &prices.gpu}, {"node", &prices.node}, {"nic", &prices.nic}, {"switch_port", &prices.switch_port}};
  for (const auto& [key, value] : given->entries()) {
    const auto item = items.find(item_of(key));
    if (key == "currency") {
      prices.currency = value.text();
    } else if (item != items.end() && item->first == "gpu" && value.is_map()) {
      for (const auto& [name, price] : value.entries()) {
        set_device_price(prices, device_id(name, price, document), price);
      }
    } else if (item != items.end()) {
      if (item->second->has_value()) {
        value.fail("an earlier key gives this price too");
      }
      *item->second = read_price(value);
    } else if (const std::optional<std::string> id = catalog_id(key)) {
      set_device_price(prices, *id, value);
    } else {
      Value::map().set(key, value).allow_keys({"gpu_hour", "node_hour", "nic_hour", "switch_port_hour", "currency"});
    }
  }
  return prices;
}

std::vector<CostLine> itemize_cost(const Prices& prices, const std::vector<Service>& services,
                                   const HardwareInUse& in_use) {
  std::vector<CostLine> lines;
  for (const Service& service : services) {
    for (const Pool& pool : service.pools) {
      const auto same =
          std::find_if(lines.begin(), lines.end(), [&](const CostLine& line) { return line.item == pool.device.id; });
      CostLine& line = same != lines.end() ? *same : lines.emplace_back(gpu_line(prices, pool.device));
      line.count += static_cast<double>(pool.replicas) * pool.engine.gpus();
    }
  }
  const auto add = [&](const char* item, double count, const std::optional<double>& given, const char* default_key) {
    lines.push_back({item, count, given.value_or(default_prices().at(default_key).number()), !given});
  };
  lines.push_back({"node", static_cast<double>(in_use.nodes), prices.node.value_or(0)});
  if (in_use.nodes > 1) {
    add("NIC", in_use.nics, prices.nic, "nic_hour");
    add("switch port", in_use.switch_ports, prices.switch_port, "switch_port_hour");
  }
  std::erase_if(lines, [](const CostLine& line) { return line.count * line.each == 0; });
  return lines;
}

double total_cost(const std::vector<CostLine>& lines) {
  double total = 0;
  for (const CostLine& line : lines) {
    total += line.count * line.each;
  }
  return total;
}

double estimate_power(const std::vector<Service>& services, const Summary& summary) {
  double watts = 0;
  for (std::size_t s = 0; s < services.size(); ++s) {
    for (std::size_t p = 0; p < services[s].pools.size(); ++p) {
      const Pool& pool = services[s].pools[p];
      const double gpus = static_cast<double>(pool.replicas) * pool.engine.gpus();
      const double busy_gpus = summary.services[s].busy_gpu_time[p] / summary.end;
      const double limit = pool.device.power_limit_watts > 0 ? pool.device.power_limit_watts : kUndefined;
      watts += limit * (busy_gpus + kIdlePowerShare * (gpus - busy_gpus));
    }
  }
  return watts;
}

}  // namespace kernelsight::studies
