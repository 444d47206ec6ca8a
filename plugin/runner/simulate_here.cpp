// The command's own use of the plugin: an Engine with one deployment in it.
#include <dlfcn.h>
#include <kernelsight/plugin.h>

#include <array>
#include <simgrid/s4u/Engine.hpp>
#include <string>

#include "plugin/actors/checked_simulation.hpp"
#include "plugin/runner/runner.hpp"

namespace kernelsight {

void require_no_engine() {
  // SimGrid keeps its options after its Engine has gone, and only this variable, of no public header, tells.
  const auto* configured = static_cast<const int*>(dlsym(RTLD_DEFAULT, "_sg_cfg_init_status"));
  if ((configured != nullptr && *configured != 0) || simgrid::s4u::Engine::has_instance() ||
      simgrid::s4u::Engine::get_clock() > 0) {
    throw SimulationError(
        "a study cannot start in a process that has, or has had, a SimGrid Engine: ask it before you make the Engine, "
        "or in another process");
  }
}

RunResult simulate_here(const Deployment& deployment, const RunOptions& options) {
  std::string name = "kernelsight";
  std::string quiet = "--log=root.threshold:critical";
  std::string no_dump_on_interrupt = "--cfg=debug/verbose-exit:off";
  std::array<char*, 4> arguments{name.data(), quiet.data(), no_dump_on_interrupt.data(), nullptr};
  int count = arguments.size() - 1;
  // The process ends with the run, so taking a large platform apart would be wasted time.
  static const simgrid::s4u::Engine* const engine = new simgrid::s4u::Engine(&count, arguments.data());
  sg_kernelsight_plugin_init();
  CheckedSimulation simulation(deployment, options);
  simulation.start();
  engine->run();
  return simulation.take_result();
}

}  // namespace kernelsight
