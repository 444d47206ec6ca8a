#include "predictors/model/layers/mixer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <variant>

namespace kernelsight {
namespace {

MixerShard shard_kind(const Model& /*model*/, const NoMixer& /*none*/, int /*tp*/) {
  return {};
}

}  // namespace

MixerShard shard_mixer(const Model& model, const Mixer& mixer, int tp) {
  return std::visit([&](const auto& kind) { return shard_kind(model, kind, tp); }, mixer);
}

std::string_view mixer_name(const Mixer& mixer) {
  constexpr std::array<std::string_view, std::variant_size_v<Mixer>> kNames = {
      "no mixer",        "attention", "latent attention",       "sparse attention",
      "gated delta net", "Mamba2",    "block-sparse attention", "compressed attention"};
  return kNames.at(mixer.index());
}

bool is_recurrent(const Mixer& mixer) {
  return std::holds_alternative<GatedDeltaNet>(mixer) || std::holds_alternative<Mamba2Mixer>(mixer);
}

std::string layer_split_fault(const Model& model, int tp) {
  for (const LayerCount& kind : count_layer_kinds(model, 0, model.layers)) {
    std::vector<SplitCount> splits = shard_mixer(model, kind.layer.mixer, 1).splits;
    splits.push_back({kind.layer.mlp_width, "MLP columns"});
    for (const SplitCount& split : splits)
      if (split.count % tp != 0 && !(split.may_replicate && tp % split.count == 0))
        return fmt::format("tensor_parallel_size {} does not divide the {} {} of {}{}", tp, split.count, split.what,
                           model.name, split.may_replicate ? ", and is no multiple of them" : "");
  }
  return "";
}

int norms_of(const Model& model, const Layer& layer) {
  if (layer.has_mixer() && layer.has_feed_forward())
    return model.norms_per_layer;
  return layer.has_mixer() || layer.has_feed_forward() ? std::max(1, model.norms_per_layer / 2) : 0;
}

}  // namespace kernelsight
