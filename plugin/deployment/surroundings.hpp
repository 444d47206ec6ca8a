// The keys that name hosts and links, read against the platform on which a deployment runs.
#pragma once

#include "plugin/deployment/network_spec.hpp"
#include "plugin/platform/traffic.hpp"

namespace kernelsight {

struct Surroundings {
  std::vector<TrafficSource> traffic;
  std::vector<Fault> faults;
  int frontend = -1;
};

/// Also refuses a shared cache tier on an unknown host.
Surroundings read_surroundings(const NetworkSpec& spec, const std::vector<Service>& services, const Topology& topology);

}  // namespace kernelsight
