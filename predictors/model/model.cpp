#include "predictors/model/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <variant>

#include "predictors/model/layers/mixer.hpp"
#include "predictors/model/precision.hpp"

namespace kernelsight {

std::vector<LayerCount> count_layer_kinds(const Model& model, int first, int count) {
  std::vector<LayerCount> kinds;
  for (int index = first; index < first + count; ++index) {
    const Layer& layer = model.layer_kinds[index];
    const auto same = std::find_if(kinds.begin(), kinds.end(), [&](const LayerCount& k) { return k.layer == layer; });
    if (same != kinds.end())
      ++same->count;
    else
      kinds.push_back({layer, 1});
  }
  return kinds;
}

bool has_state(const Model& model) {
  return std::any_of(model.layer_kinds.begin(), model.layer_kinds.end(),
                     [](const Layer& layer) { return is_recurrent(layer.mixer); });
}

Layer usual_layer(const Model& model, bool local, bool moe) {
  const GroupedAttention grouped{model.heads, model.kv_heads, model.head_dim, model.head_dim,
                                 local ? model.local_window : 0};
  return {local, moe, model.is_latent() ? Mixer{model.latent} : Mixer{grouped}, moe ? 0 : model.mlp_width};
}

Model drafter_model(const Model& model, const EngineSettings& engine) {
  const Drafter drafter = engine.speculation.draft_tokens > 0 ? engine.speculation.drafter : Drafter::kByCost;
  if (drafter == Drafter::kMtp && model.draft.count == 0)
    throw InputError(fmt::format("{} has no module for multi-token prediction", model.name));
  Model draft = model;
  draft.layer_kinds = drafter == Drafter::kMtp ? model.draft.layers : std::vector<Layer>{};
  if (drafter == Drafter::kEagle)
    draft.layer_kinds.push_back(usual_layer(model, false, false));
  draft.layers = static_cast<int>(draft.layer_kinds.size());
  const auto any = [&](bool Layer::* flag) {
    return std::any_of(draft.layer_kinds.begin(), draft.layer_kinds.end(), [&](const Layer& l) { return l.*flag; });
  };
  if (!any(&Layer::moe))
    draft.experts = {};
  if (!any(&Layer::local))
    draft.local_window = 0;
  draft.draft = {};
  draft.vision = {};
  draft.weights = engine.weights;
  draft.quantized = quantized_parts(model, engine.weights);
  if (drafter == Drafter::kEagle || !draft.quantized.draft)
    draft.quantized = {.attention = false,
                       .mlp = false,
                       .exceptions = {{WeightPart::kExperts, {engine.dtype}},
                                      {WeightPart::kLmHead, weight_format(model, engine, WeightPart::kLmHead)}}};
  return draft;
}

}  // namespace kernelsight
