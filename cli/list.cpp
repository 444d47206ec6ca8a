// list: the catalogs that are built into the program.
#include <fmt/core.h>

#include <algorithm>

#include "cli/command.hpp"
#include "plugin/deployment/network_spec.hpp"
#include "predictors/hardware/device.hpp"
#include "predictors/model/engine_rules.hpp"
#include "predictors/model/layers/mixer.hpp"
#include "predictors/model/memory.hpp"
#include "predictors/model/model.hpp"
#include "support/text.hpp"

namespace kernelsight::cli {
namespace {

struct Listing {
  std::vector<std::vector<std::string>> table;  // the first row is the header
  Value entries = Value::list();
};

std::string figure(double value, double unit) {
  return value > 0 ? fmt::format("{:.0f}", value / unit) : "-";
}

Listing list_devices() {
  Listing listing{
      {{"id", "name", "architecture", "memory GiB", "GB/s", "bf16 TFLOP/s", "fp8", "fp4", "NVLink GB/s", "W"}}};
  for (const Device& device : device_catalog()) {
    listing.table.push_back({device.id, device.name, std::string(architecture_name(device.architecture)),
                             fmt::format("{:.1f}", device.memory / kGiB), figure(device.memory_bandwidth, 1e9),
                             figure(device.bf16_flops, 1e12), figure(device.fp8_flops, 1e12),
                             figure(device.fp4_flops, 1e12), figure(device.nvlink_bandwidth, 1e9),
                             figure(device.power_limit_watts, 1)});
    Value entry = describe_device(device);
    entry.erase("base");
    listing.entries.push(std::move(entry));
  }
  return listing;
}

Listing list_platforms() {
  Listing listing{{{"name", "device", "nodes", "GPUs per node", "description"}}};
  for (const PlatformEntry& platform : platform_catalog()) {
    listing.table.push_back({platform.name, platform.device,
                             platform.nodes > 0 ? std::to_string(platform.nodes) : "any",
                             std::to_string(platform.gpus_per_node), platform.description});
    listing.entries.push(Value::map()
                             .set("name", platform.name)
                             .set("device", platform.device)
                             .set("nodes", platform.nodes > 0 ? Value(platform.nodes) : Value())
                             .set("gpus_per_node", platform.gpus_per_node)
                             .set("description", platform.description));
  }
  return listing;
}

std::string features(const Model& model) {
  std::vector<std::string> found;
  if (model.is_moe())
    found.push_back(fmt::format("{} of {} experts", model.experts.per_token, model.experts.count));
  for (const auto& [layer, count] : count_layer_kinds(model, 0, model.layers)) {
    const std::string name(mixer_name(layer.mixer));
    if (layer.has_mixer() && name != "attention" && std::find(found.begin(), found.end(), name) == found.end())
      found.push_back(name);
  }
  if (model.local_window > 0)
    found.push_back(fmt::format("{} of {}", model.local_attention == LocalAttention::kChunked ? "chunks" : "window",
                                with_commas(model.local_window)));
  return found.empty() ? "dense" : join(found, ", ");
}

Listing list_models() {
  Listing listing{{{"name", "billions", "active", "weights", "KV KiB/token", "length", "architecture"}}};
  for (const Model& model : model_catalog()) {
    const std::int64_t parameters = count_parameters(model);
    const std::int64_t active = count_active_parameters(model);
    const Bytes kv_bytes = kv_bytes_per_token(model, default_engine(model), 0);
    listing.table.push_back({model.name, fmt::format("{:.1f}", static_cast<double>(parameters) / 1e9),
                             fmt::format("{:.1f}", static_cast<double>(active) / 1e9),
                             std::string(precision_name(model.weights)), figure(kv_bytes, 1024),
                             with_commas(model.max_length), features(model)});
    listing.entries.push(describe_model(model)
                             .set("parameters", parameters)
                             .set("active_parameters", active)
                             .set("kv_bytes_per_token", static_cast<std::int64_t>(kv_bytes)));
  }
  return listing;
}

int list(const Arguments& arguments) {
  const std::vector<std::string_view> names = {"devices", "platforms", "models"};
  const std::vector<Listing (*)()> makers = {list_devices, list_platforms, list_models};
  const std::string wanted = lower(arguments.text("CATALOG"));
  const auto found = std::find(names.begin(), names.end(), wanted);
  if (found == names.end())
    throw InputError(fmt::format("there is no catalog {}: choose devices, platforms or models", in_quotes(wanted)));
  Listing listing = makers[found - names.begin()]();
  if (arguments.has("--json"))
    print_json(Value::map().set("format_version", kFormatVersion).set(wanted, std::move(listing.entries)));
  else
    fmt::print("{}", format_columns(listing.table));
  return 0;
}

const Registration kList({
    .name = "list",
    .summary = "Show the built-in devices, platforms or models",
    .example = "list models",
    .parameters = {{"CATALOG", Arity::kRequired, "", "devices, platforms or models"}, json_parameter()},
    .run = list,
});

}  // namespace
}  // namespace kernelsight::cli
