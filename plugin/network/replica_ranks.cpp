#include "plugin/network/replica_ranks.hpp"

#include <algorithm>

#include "plugin/platform/topology.hpp"
#include "predictors/model/engine_settings.hpp"

namespace kernelsight {
namespace {

/// Groups that run side by side keep the pace of the slowest.
void merge(CollectivePlan part, CollectivePlan& into) {
  if (part.latency >= into.latency) {
    into.algorithm = part.algorithm;
    into.latency = part.latency;
    into.rounds = part.rounds;
  }
  into.edges.insert(into.edges.end(), part.edges.begin(), part.edges.end());
}

}  // namespace

ReplicaRanks::ReplicaRanks(const Topology& topology, std::vector<int> gpus, const EngineSettings& engine,
                           std::shared_ptr<const CollectiveConstants> constants)
    : topology_(topology),
      gpus_(std::move(gpus)),
      tensor_(engine.tensor_parallel_size),
      context_(engine.decode_context_parallel_size),
      stages_(engine.pipeline_parallel_size),
      constants_(std::move(constants)),
      library_(collective_library(engine)) {}

std::vector<int> ReplicaRanks::gpus_of(int stage) const {
  std::vector<int> gpus;
  for (int first = stage * tensor_; first < std::ssize(gpus_); first += stages_ * tensor_) {
    gpus.insert(gpus.end(), gpus_.begin() + first, gpus_.begin() + first + tensor_);
  }
  return gpus;
}

std::vector<int> ReplicaRanks::hosts() const {
  std::vector<int> hosts = gpus_;
  for (const int gpu : gpus_) {
    const int cpu = staging_host(gpu);
    if (cpu >= 0 && std::find(hosts.begin(), hosts.end(), cpu) == hosts.end()) {
      hosts.push_back(cpu);
    }
  }
  return hosts;
}

int ReplicaRanks::staging_host(int gpu) const {
  const int node = topology_.vertex(gpu).node;
  return library_.peer_to_peer || node < 0 || gpus_.size() == 1 ? -1 : topology_.nodes()[node].cpu;
}

const std::vector<CollectiveModel>& ReplicaRanks::models(int stage, RankGroup group) {
  std::vector<CollectiveModel>& models = groups_[{stage, group}];
  if (models.empty()) {
    std::map<int, std::vector<int>> members;
    int rank = 0;
    for (const int gpu : gpus_of(stage)) {
      members[group == RankGroup::kTensor    ? rank / tensor_
              : group == RankGroup::kData    ? rank % tensor_
              : group == RankGroup::kContext ? rank / context_
                                             : 0]
          .push_back(gpu);
      ++rank;
    }
    for (auto& [index, gpus] : members) {
      models.emplace_back(topology_, std::move(gpus), constants_, library_);
    }
  }
  return models;
}

CollectivePlan ReplicaRanks::plan(int stage, const CollectiveCall& call) {
  CollectivePlan all;
  for (const CollectiveModel& model : models(stage, call.group)) {
    merge(model.plan(call), all);
  }
  return all;
}

CollectivePlan ReplicaRanks::handover(int stage, Bytes bytes) {
  std::vector<CollectiveModel>& pairs = handovers_[stage];
  if (pairs.empty()) {
    const std::vector<int> senders = gpus_of(stage);
    const std::vector<int> receivers = gpus_of(stage + 1);
    for (std::size_t rank = 0; rank < senders.size(); ++rank) {
      pairs.emplace_back(topology_, std::vector{senders[rank], receivers[rank]}, constants_, library_);
    }
  }
  CollectivePlan all;
  for (const CollectiveModel& pair : pairs) {
    CollectivePlan both_ways = pair.plan(CollectiveOp::kSendReceive, bytes);
    both_ways.edges.resize(both_ways.edges.size() / 2);
    merge(std::move(both_ways), all);
  }
  return all;
}

std::string_view ReplicaRanks::basis(int stage, const CollectiveCall& call) {
  return models(stage, call.group).front().basis(call);
}

}  // namespace kernelsight
