#include "plugin/deployment/exchange_rules.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "plugin/platform/topology.hpp"
#include "predictors/model/model.hpp"
#include "predictors/model/sharding.hpp"

namespace kernelsight {
namespace {

constexpr int kUsualNodeGpus = 8;

/// How far apart the GPUs of one pipeline stage lie, at worst.
struct StageSpan {
  bool crosses_nodes = false;
  bool leaves_nvlink = false;
};

void widen(StageSpan& span, const Topology& topology, const std::vector<int>& gpus, const EngineSettings& engine) {
  const std::size_t tensor = engine.tensor_parallel_size;
  for (std::size_t rank = 0; rank < gpus.size(); ++rank) {
    const Vertex& own = topology.vertex(gpus[rank]);
    const Vertex& first = topology.vertex(gpus[rank / tensor % engine.pipeline_parallel_size * tensor]);
    span.crosses_nodes = span.crosses_nodes || own.node != first.node;
    span.leaves_nvlink = span.leaves_nvlink || own.domain < 0 || own.domain != first.domain;
  }
}

void warn_of_exchange(const Pool& pool, StageSpan span, Warnings& warnings) {
  const EngineSettings& engine = pool.engine;
  const Exchange method = engine.experts.exchange;
  if (!uses_all_to_all(engine)) {
    if (engine.data_parallel_size > 1 && engine.data_parallel_size * engine.tensor_parallel_size > kUsualNodeGpus)
      warn(warnings, "wide_experts",
           "every GPU is sent every token, by all-gather and reduce-scatter. Deployments this wide are usually much "
           "faster with expert parallelism and an all-to-all backend, such as DeepEP");
    if (engine.experts.overlap != ExchangeOverlap::kNone)
      warn(warnings, "ignored_setting",
           "overlapping the experts' exchange has no effect without an all-to-all backend");
    return;
  }
  if (engine.experts.overlap == ExchangeOverlap::kTwoBatch)
    warn(warnings, "overlap_unmeasured",
         "no measurement checks two-batch overlap: each half reads the weights again, and the exchange is taken to "
         "hide fully under the other half's kernels without slowing them");
  if (method != Exchange::kNvlinkOneSided && method != Exchange::kNvlinkTwoSided && span.crosses_nodes &&
      !span.leaves_nvlink)
    warn(warnings, "exchange_unmeasured",
         "DeepEP was not measured across the nodes of an NVLink rack: it is priced with its constants within a node");
}

void settle_exchange(Pool& pool, StageSpan span, bool is_placed, Warnings& warnings) {
  Exchange& method = pool.engine.experts.exchange;
  if (method == Exchange::kFastest) {
    if (!is_placed && uses_all_to_all(pool.engine))
      warn(warnings, "exchange_assumed",
           "SimGrid's platform does not say in advance which GPUs share NVLink: the engine is taken to choose its "
           "NVLink all-to-all for up to 8 GPUs, and to gather and scatter among more");
    method = span.leaves_nvlink ? Exchange::kGatherScatter : Exchange::kNvlinkOneSided;
  }
  const bool needs_nvlink = method == Exchange::kNvlinkOneSided || method == Exchange::kNvlinkTwoSided;
  if (is_placed && needs_nvlink && span.leaves_nvlink && uses_all_to_all(pool.engine))
    throw InputError(fmt::format(
        "pool '{}' exchanges tokens by an NVLink all-to-all, but its {} GPUs are not in one NVLink domain: use DeepEP, "
        "fewer GPUs, or a rack such as gb200-nvl72",
        pool.name, pool.engine.data_parallel_size * pool.engine.tensor_parallel_size));
  warn_of_exchange(pool, span, warnings);
}

}  // namespace

void settle_exchanges(const NetworkSpec& network, std::vector<Service>& services, Warnings& warnings) {
  const Topology* topology = network.topology();
  for (std::size_t service = 0; service < services.size(); ++service) {
    std::size_t first = 0;
    for (Pool& pool : services[service].pools) {
      const int ranks = pool.engine.data_parallel_size * pool.engine.tensor_parallel_size;
      StageSpan span{.leaves_nvlink =
                         topology == nullptr && (ranks > kUsualNodeGpus || pool.device.nvlink_bandwidth == 0)};
      if (services[service].model->is_moe()) {
        for (int replica = 0; topology != nullptr && replica < pool.replicas; ++replica)
          widen(span, *topology, network.placement[service][first + replica], pool.engine);
        settle_exchange(pool, span, topology != nullptr, warnings);
      }
      if (pool.engine.decode_context_parallel_size > 1)
        warn(warnings, "context_parallel_unmeasured",
             "no measurement checks decode context parallelism: its gathers are priced as NCCL's, and its attention as "
             "that of more heads over less context");
      first += pool.replicas;
    }
  }
}

}  // namespace kernelsight
