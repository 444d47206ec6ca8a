#include "predictors/model/sharding.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "predictors/model/layers/mixer.hpp"
#include "predictors/model/model.hpp"

namespace kernelsight {
namespace {

int expert_ranks(const EngineSettings& engine) {
  if (!engine.enable_expert_parallel)
    return 1;
  return engine.experts.parallel_size > 0 ? engine.experts.parallel_size
                                          : engine.tensor_parallel_size * engine.data_parallel_size;
}

std::string tensor_fault(const Model& model, int tp) {
  const auto indivisible = [&](int size, std::string_view what) {
    return fmt::format("tensor_parallel_size {} does not divide the {} {} of {}", tp, size, what, model.name);
  };
  if (std::string fault = layer_split_fault(model, tp); !fault.empty())
    return fault;
  if (model.experts.shared_width % tp != 0)
    return indivisible(model.experts.shared_width, "shared-expert columns");
  return "";
}

std::string expert_fault(const Model& model, const EngineSettings& engine) {
  if (!model.is_moe())
    return engine.enable_expert_parallel ? fmt::format("enable_expert_parallel: {} has no experts", model.name) : "";
  const int ranks = engine.tensor_parallel_size * engine.data_parallel_size;
  const int dealt = expert_ranks(engine);
  if (ranks % dealt != 0)
    return fmt::format("the expert-parallel size {} does not divide the {} GPUs of a stage", dealt, ranks);
  const int missing = missing_expert_slots(model, engine);
  const int slots = model.experts.count + engine.experts.redundant;
  if (slots < dealt || (missing > 0 && engine.kind == EngineKind::kVllm))
    return fmt::format(
        "enable_expert_parallel: the {} experts of {} are not divisible by the expert-parallel size {} "
        "(tensor_parallel_size x data_parallel_size); with load balancing and {} redundant experts they would be",
        slots, model.name, dealt, engine.experts.redundant + missing);
  if (engine.enable_expert_parallel && model.experts.width % (ranks / dealt) != 0)
    return fmt::format("the {} GPUs that share each expert of {} do not divide its {} columns", ranks / dealt,
                       model.name, model.experts.width);
  if (!engine.enable_expert_parallel && model.experts.width % ranks != 0)
    return fmt::format(
        "tensor_parallel_size x data_parallel_size, {}, does not divide the {} columns of an expert of "
        "{}; enable_expert_parallel deals out whole experts instead",
        ranks, model.experts.width, model.name);
  return "";
}

}  // namespace

std::vector<LayerRange> pipeline_stages(int layers, int stages) {
  std::vector<LayerRange> ranges;
  const int first_longer = stages - 1 - layers % stages;
  for (int stage = 0, first = 0; stage < stages; first += ranges.back().count, ++stage)
    ranges.push_back({first, layers / stages + (stage >= first_longer && stage < stages - 1 ? 1 : 0)});
  return ranges;
}

bool uses_all_to_all(const EngineSettings& engine) {
  const int gpus = engine.tensor_parallel_size * engine.data_parallel_size;
  const bool whole_experts =
      engine.enable_expert_parallel && (engine.experts.parallel_size == 0 || engine.experts.parallel_size == gpus);
  // Only SGLang shares out the tokens of a lone TP group.
  const bool own_tokens = engine.kind == EngineKind::kSglang ? gpus > 1 : engine.data_parallel_size > 1;
  return engine.experts.exchange != Exchange::kGatherScatter && whole_experts && own_tokens;
}

ExpertPlacement expert_placement(const Model& model, const EngineSettings& engine, int ranks) {
  return {model.experts.count,      model.experts.per_token, ranks,
          engine.experts.redundant, engine.experts.balanced, engine.expert_skew};
}

int missing_expert_slots(const Model& model, const EngineSettings& engine) {
  const int ranks = expert_ranks(engine);
  return model.is_moe() ? (ranks - (model.experts.count + engine.experts.redundant) % ranks) % ranks : 0;
}

std::string sharding_fault(const Model& model, const EngineSettings& engine) {
  if (engine.pipeline_parallel_size > model.layers)
    return fmt::format("pipeline_parallel_size {} exceeds the {} layers of {}", engine.pipeline_parallel_size,
                       model.layers, model.name);
  const std::string fault = tensor_fault(model, engine.tensor_parallel_size);
  return fault.empty() ? expert_fault(model, engine) : fault;
}

Shard shard_model(const Model& model, const EngineSettings& engine) {
  if (const std::string fault = sharding_fault(model, engine); !fault.empty())
    throw InputError(fault);
  const int tp = engine.tensor_parallel_size;
  Shard shard{.heads = model.heads / tp,
              .kv_heads = std::max(1, model.kv_heads / tp),
              .mlp_width = model.mlp_width / tp,
              .shared_expert_width = model.experts.shared_width / tp,
              .vocabulary = static_cast<int>(ceil_div(model.vocabulary, tp))};
  if (model.is_moe()) {
    shard.expert_ep = expert_ranks(engine);
    shard.expert_tp = tp * engine.data_parallel_size / shard.expert_ep;
  }
  return shard;
}

}  // namespace kernelsight
