// The first GPUs of a platform, as one group.
#pragma once

#include <string>
#include <vector>

#include "plugin/collectives/collective_model.hpp"
#include "plugin/deployment/network_spec.hpp"
#include "plugin/platform/topology.hpp"

namespace kernelsight {

struct Group {
  NetworkSpec spec;
  CollectiveModel model;

  Group(const std::string& platform, int gpus, CollectiveLibrary library = {})
      : spec(read(platform, gpus)),
        model(*spec.topology(), first(gpus), load_collective_constants(nullptr, false), library) {}

  static NetworkSpec read(const std::string& platform, int gpus) {
    Warnings warnings;
    return read_platform_only(parse_yaml("platform: {" + platform + "}", "test.yaml"), gpus, warnings);
  }

  std::vector<int> first(int count) const {
    std::vector<int> gpus = spec.topology()->gpus();
    gpus.resize(static_cast<std::size_t>(count));
    return gpus;
  }

  Seconds time(const CollectiveCall& call) const { return idle_time(*spec.topology(), model.plan(call)); }

  /// The payload that leaves the first node.
  Bytes sent_off_node(const CollectivePlan& plan) const {
    Bytes sent = 0;
    for (const CollectiveEdge& edge : plan.edges) {
      if (spec.topology()->vertex(edge.from).node == 0 && spec.topology()->vertex(edge.to).node != 0) {
        sent += edge.payload;
      }
    }
    return sent;
  }
};

}  // namespace kernelsight
