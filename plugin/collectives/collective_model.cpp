#include "plugin/collectives/collective_model.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "plugin/collectives/collective_options.hpp"
#include "plugin/platform/sharing.hpp"
#include "plugin/platform/topology.hpp"
#include "predictors/model/engine_settings.hpp"

namespace kernelsight {

Seconds idle_time(const Topology& topology, const CollectivePlan& plan) {
  std::vector<Route> routes;
  std::vector<RoutedFlow> flows;
  routes.reserve(plan.edges.size());
  for (const CollectiveEdge& edge : plan.edges) {
    flows.push_back({&routes.emplace_back(topology.route(edge.from, edge.to)), edge.bytes});
  }
  return plan.latency + sending_time(topology, flows);
}

CollectiveLibrary collective_library(const EngineSettings& engine) {
  const bool fuses = !engine.enforce_eager && engine.pipeline_parallel_size == 1 && engine.data_parallel_size == 1 &&
                     engine.fuse_allreduce_rms;
  return fuses ? CollectiveLibrary::kVllmFused : CollectiveLibrary::kVllm;
}

struct CollectiveModel::State {
  struct Choices {
    CollectiveOptions options;
    CollectiveBasis basis = CollectiveBasis::kDatasheet;
  };

  CollectiveGroup group;
  std::shared_ptr<const CollectiveConstants> constants;
  CollectiveLibrary library;
  std::map<std::pair<CollectiveOp, CollectiveKernel>, Choices> known;
  CollectiveOptions fused;

  const Choices& choices(CollectiveOp op, CollectiveKernel kernel) {
    const auto [entry, is_new] = known.try_emplace({op, kernel});
    if (is_new && group.islands() == 1) {
      const auto [curve, basis] = local_curve(group, *constants, op, kernel);
      entry->second = {local_options(group, curve), basis};
    } else if (is_new) {
      const Found<FabricConstants> fabric = constants->find_fabric(group.device());
      entry->second = {network_options(group, op, *fabric.value, island_efficiency(group, *constants)), fabric.basis};
    }
    return entry->second;
  }

  CollectiveKernel kernel_for(CollectiveOp op, Bytes bytes) const {
    const bool is_vllms = op == CollectiveOp::kAllReduce && library != CollectiveLibrary::kNccl;
    return is_vllms ? vllm_kernel(group, bytes) : CollectiveKernel::kNccl;
  }

  /// The fused kernel has a one-shot and a two-shot form. It has no measurements of its own, so it is priced as the
  /// fastest of the kernels that it replaces.
  const CollectiveOptions& fused_options() {
    if (!fused.empty())
      return fused;
    for (Bytes bytes = 1; bytes < fusion_limit(group); bytes *= 2)
      for (CollectiveOption option : choices(CollectiveOp::kAllReduce, vllm_kernel(group, bytes)).options) {
        option.algorithm = "fused";
        if (std::none_of(fused.begin(), fused.end(), [&](const auto& kept) { return kept.time(1) == option.time(1); }))
          fused.push_back(option);
      }
    return fused;
  }

  const CollectiveOption& choose(CollectiveOp op, Bytes bytes) {
    if (op == CollectiveOp::kAllReduce && library == CollectiveLibrary::kVllmFused && bytes < fusion_limit(group))
      return fastest(fused_options(), bytes);
    return fastest(choices(op, kernel_for(op, bytes)).options, bytes);
  }
};

CollectiveModel::CollectiveModel(const Topology& topology, std::vector<int> gpus,
                                 std::shared_ptr<const CollectiveConstants> constants, CollectiveLibrary library)
    : state_(std::make_unique<State>(State{{topology, std::move(gpus)}, std::move(constants), library})) {}
CollectiveModel::CollectiveModel(CollectiveModel&&) noexcept = default;
CollectiveModel::~CollectiveModel() = default;

CollectivePlan CollectiveModel::plan(CollectiveOp op, Bytes bytes) const {
  if (state_->group.size() < 2)
    return {.algorithm = "none"};
  const CollectiveOption& option = state_->choose(op, bytes);
  CollectivePlan plan{.algorithm = option.algorithm, .latency = option.latency, .rounds = option.pattern->rounds};
  plan.edges.reserve(option.pattern->edges.size());
  for (const CollectivePattern::Edge& edge : option.pattern->edges) {
    const double efficiency = edge.crosses_network ? option.network_efficiency : option.local_efficiency;
    plan.edges.push_back({edge.from, edge.to, bytes * edge.share / efficiency, bytes * edge.payload_share});
  }
  return plan;
}

std::string_view CollectiveModel::basis(CollectiveOp op) const {
  constexpr std::array<std::string_view, 3> kNames = {"datasheet", "fitted", "measured"};
  if (state_->group.size() < 2)
    return kNames.front();
  return kNames[static_cast<std::size_t>(state_->choices(op, state_->kernel_for(op, 1)).basis)];
}

}  // namespace kernelsight
