// The keys of one service: its model, pools, router, caches and load.
#pragma once

#include <string_view>
#include <vector>

#include "plugin/deployment/deployment.hpp"

namespace kernelsight {

const std::vector<std::string_view>& service_keys();

/// Reads the service keys of `keys`, which is `document` itself or an entry of its `services`, and adds the service,
/// its warnings and its hashes to `deployment`. Returns those keys as Deployment::resolved holds them.
Value read_service(const Value& keys, const std::string& name, const Value& document, Deployment& deployment);

/// The model of a service's keys: `model`, or else that of a pasted command line.
Model read_service_model(const Value& keys);

/// The line that starts a replica of the pool as it was simulated.
std::string serve_command(const Service& service, const Pool& pool);

}  // namespace kernelsight
