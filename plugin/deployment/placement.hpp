// Which GPUs each replica gets.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "plugin/deployment/network_spec.hpp"

namespace kernelsight {

struct NodeGroup;

/// The host names of a replica's GPUs.
using PlacementHook = std::function<std::vector<std::string>(const std::string& service, int replica, int gpus)>;

/// Follows `hook` if it is set, else the key `placement` (nullptr if absent). `taken` says, by vertex, which GPUs
/// are held; it is updated unless an InputError is thrown.
Placement place_replicas(const Topology& topology, const std::vector<Service>& services, const Value* placement,
                         const PlacementHook& hook, std::vector<bool>& taken, Warnings& warnings);

/// How many nodes of `group` hold the replicas on its device, when packed.
int nodes_needed(const NodeGroup& group, const std::vector<Service>& services);

}  // namespace kernelsight
