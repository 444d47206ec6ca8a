// What the exchange of tokens between experts depends on in the platform, and what is not known of it.
#pragma once

#include <vector>

#include "plugin/deployment/network_spec.hpp"

namespace kernelsight {

/// Makes the choice that a pool leaves to its engine (Exchange::kFastest), by where its replicas lie. Throws
/// InputError for an NVLink exchange among GPUs that NVLink does not join.
void settle_exchanges(const NetworkSpec& network, std::vector<Service>& services, Warnings& warnings);

}  // namespace kernelsight
