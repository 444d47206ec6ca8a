// How an engine divides GPU memory.
#pragma once

#include "predictors/model/memory.hpp"

namespace kernelsight {

struct Device;

/// Throws InputError if the model cannot be sharded so, or does not fit: then with the arithmetic and what would.
MemoryPlan plan_memory(const Model& model, const Device& device, const EngineSettings& engine);

}  // namespace kernelsight
