// Mamba2. One projection gives a gate, the inputs, each group's B and C, and each head's step. The inputs, B and C pass
// through a short convolution. Heads and groups are dealt to the TP ranks; with more ranks than groups, each has a
// copy.
#include <algorithm>

#include "predictors/model/layers/mixer.hpp"

namespace kernelsight {

MixerShard shard_kind(const Model& model, const Mamba2Mixer& mamba, int tp) {
  const std::int64_t heads = mamba.heads / tp;
  const std::int64_t inner = heads * mamba.head_dim;
  const std::int64_t channels = inner + 2 * std::int64_t{std::max(1, mamba.groups / tp)} * mamba.state_size;
  return {.projections = {{"mamba_in_proj", WeightPart::kRecurrent, inner + channels + heads, model.hidden},
                          {"mamba_out_proj", WeightPart::kRecurrent, model.hidden, inner}},
          .small_weights = static_cast<double>(channels * (mamba.conv_kernel + 1) + 3 * heads + inner),
          .widest = inner + channels + heads,
          .splits = {{mamba.heads, "Mamba heads"}, {mamba.groups, "Mamba groups", true}},
          .cache_slices = tp,
          .state_values = inner * mamba.state_size,
          .conv_channels = channels,
          .conv_history = mamba.conv_kernel - 1};
}

}  // namespace kernelsight
