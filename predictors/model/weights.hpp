// The weights that one GPU holds.
#pragma once

#include "predictors/model/engine_settings.hpp"
#include "predictors/model/sharding.hpp"

namespace kernelsight {

/// Those of a pipeline stage, with redundant experts and the table of rotary angles, which vLLM counts among them.
/// The first stage has the vision tower, and the last the drafter.
Bytes weight_bytes(const Model& model, const EngineSettings& engine, LayerRange layers);

}  // namespace kernelsight
