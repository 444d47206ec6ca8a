// What SimGrid and other languages see of KernelSight: its options, its actor and its C functions.
#include <kernelsight/plugin.h>
#include <xbt/log.h>

#include <kernelsight/plugin_host.hpp>
#include <kernelsight/simulation.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <utility>
#include <xbt/config.hpp>

#include "plugin/actors/plugin_options.hpp"
#include "plugin/network/engine_platform.hpp"
#include "plugin/network/network_model.hpp"
#include "predictors/hardware/device.hpp"
#include "support/value.hpp"

XBT_LOG_NEW_DEFAULT_CATEGORY(kernelsight, "LLM serving");

struct sg_kernelsight_simulation {
  kernelsight::Simulation simulation;
  std::string summary;
};

namespace kernelsight {
namespace {

using Option = simgrid::config::Flag<std::string>;

Option deployment_option("kernelsight/deployment", "The deployment file of a 'kernelsight' actor that names none", "");
Option out_option("kernelsight/out", "The results folder of a 'kernelsight' actor that names none", "");
Option fidelity_option("kernelsight/fidelity", "Overrides network.fidelity: analytic, auto, flows or expanded", "");
Option chunks_option("kernelsight/chunks", "Overrides network.chunks", "");
Option seed_option("kernelsight/seed", "Overrides the deployment's seed", "");
Option tier_option("kernelsight/tier", "Overrides predictor.tier: a or b", "");
Option merge_option("kernelsight/merge-steps", "Overrides simulation.merge_steps: true or false", "");

std::string last_error;

/// The actor "kernelsight": its arguments are a deployment file and a folder for the results.
void serve(const std::vector<std::string>& arguments) {
  try {
    const std::string file = arguments.size() > 1 ? arguments[1] : deployment_option.get();
    if (file.empty()) {
      throw InputError("give the actor a deployment file as its argument, or set --cfg=kernelsight/deployment");
    }
    Simulation simulation = Simulation::from_file(file);
    const std::string out = arguments.size() > 2 ? arguments[2] : out_option.get();
    if (!out.empty()) {
      simulation.reserve_results(out);
    }
    simulation.start();
    simulation.wait();
    XBT_INFO("%.0f requests completed; median TTFT %.1f ms, median TPOT %.2f ms", simulation.metric("completed"),
             simulation.metric("median_ttft_ms"), simulation.metric("median_tpot_ms"));
    if (!out.empty()) {
      simulation.write_results(out);
    }
  } catch (const std::exception& error) {
    XBT_ERROR("%s", error.what());
  }
}

/// No exception may cross into C.
template <typename Action>
auto or_null(Action action) -> decltype(action()) {
  try {
    return action();
  } catch (const std::exception& error) {
    last_error = error.what();
    return nullptr;
  }
}

}  // namespace

std::optional<DeviceInfo> device_of(const simgrid::s4u::Host* host) {
  const Device* device = device_of_host(host);
  if (device == nullptr) {
    return std::nullopt;
  }
  return DeviceInfo{device->id, device->bf16_flops, device->memory, device->memory_bandwidth};
}

void apply_plugin_options(Value& document) {
  const std::pair<const Option&, std::string_view> keys[] = {{fidelity_option, "network.fidelity"},
                                                             {chunks_option, "network.chunks"},
                                                             {seed_option, "seed"},
                                                             {tier_option, "predictor.tier"},
                                                             {merge_option, "simulation.merge_steps"}};
  for (const auto& [option, key] : keys) {
    if (!option.get().empty()) {
      set_dotted(document, key, parse_yaml(option.get(), "--cfg"));
    }
  }
}

}  // namespace kernelsight

void sg_kernelsight_plugin_init() {
  static bool done = false;
  if (std::exchange(done, true)) {
    return;
  }
  kernelsight::configure_network_model();
  simgrid::s4u::Engine::get_instance()->register_function(
      "kernelsight", std::function<void(std::vector<std::string>)>(kernelsight::serve));
}

sg_kernelsight_simulation* sg_kernelsight_start(const char* deployment_file) {
  return kernelsight::or_null([&] {
    auto simulation = kernelsight::Simulation::from_file(deployment_file);
    simulation.start();
    return new sg_kernelsight_simulation{simulation, ""};
  });
}

const char* sg_kernelsight_summary(sg_kernelsight_simulation* simulation) {
  return kernelsight::or_null([&] {
    if (simulation == nullptr) {
      throw kernelsight::InputError("the simulation was not started");
    }
    simulation->summary = simulation->simulation.summary_json();
    return simulation->summary.c_str();
  });
}

void sg_kernelsight_free(sg_kernelsight_simulation* simulation) {
  delete simulation;
}

const char* sg_kernelsight_error() {
  return kernelsight::last_error.c_str();
}
