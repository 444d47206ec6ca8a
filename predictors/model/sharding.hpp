// How tensor, expert and pipeline parallelism divide a model.
#pragma once

#include <string>
#include <vector>

#include "predictors/kernels/expert_load.hpp"
#include "predictors/model/engine_settings.hpp"

namespace kernelsight {

struct Model;

struct LayerRange {
  int first = 0;
  int count = 0;
};

/// vLLM's split: the remainder goes backwards from the second-last stage.
std::vector<LayerRange> pipeline_stages(int layers, int stages);

/// One GPU's part of a layer.
struct Shard {
  int heads = 0;
  int kv_heads = 0;  // at least 1: past that, heads are replicated
  int mlp_width = 0;
  int shared_expert_width = 0;
  int vocabulary = 0;
  int expert_tp = 1;  // each routed expert is cut into this many slices,
  int expert_ep = 1;  // and the experts are dealt to this many GPUs
};

/// Whether tokens go only to the GPUs of their experts. Otherwise every GPU gets every token.
bool uses_all_to_all(const EngineSettings& engine);

/// The model's experts, with the engine's redundant slots and skew, dealt to `ranks` GPUs.
ExpertPlacement expert_placement(const Model& model, const EngineSettings& engine, int ranks);

/// The redundant experts to add so that every GPU holds as many.
int missing_expert_slots(const Model& model, const EngineSettings& engine);

/// Why the engine cannot divide the model so; empty if it can.
std::string sharding_fault(const Model& model, const EngineSettings& engine);

/// Throws InputError with the sharding_fault.
Shard shard_model(const Model& model, const EngineSettings& engine);

}  // namespace kernelsight
