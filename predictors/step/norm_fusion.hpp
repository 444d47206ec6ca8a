// When the all-reduce after each half of a layer is one kernel with the residual add and the norm that follow it.
#pragma once

#include "predictors/hardware/device.hpp"
#include "predictors/model/engine_settings.hpp"

namespace kernelsight {

/// Whether the engine asks for the fused kernel.
bool asks_for_fusion(const EngineSettings& engine);

/// The size under which `gpus` GPUs in one NVLink domain run it; 0 if they never do.
Bytes norm_fusion_limit(const Device& device, EngineKind engine, int gpus);

/// For a message of that size over the TP group. Up to eight GPUs that have NVLink are taken to share it.
bool fuses_norm(const Device& device, const EngineSettings& engine, Bytes bytes);

}  // namespace kernelsight
