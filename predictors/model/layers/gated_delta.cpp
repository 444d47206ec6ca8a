// Gated delta net. Queries, keys and values pass through a short convolution, whose last inputs are kept, and update a
// matrix for each value head. Heads are dealt to the TP ranks.
#include "predictors/model/layers/mixer.hpp"

namespace kernelsight {

MixerShard shard_kind(const Model& model, const GatedDeltaNet& delta, int tp) {
  const std::int64_t value_heads = delta.value_heads / tp;
  const std::int64_t keys = std::int64_t{delta.key_heads / tp} * delta.key_dim;
  const std::int64_t values = value_heads * delta.value_dim;
  const std::int64_t channels = 2 * keys + values;
  const std::int64_t inputs = channels + (delta.gate_rank > 0 ? 0 : values);
  // The write strength, and the decay or the first factor of it, and the first factor of a low-rank gate.
  const std::int64_t scalars = value_heads + (delta.decay_rank > 0 ? delta.decay_rank : value_heads) + delta.gate_rank;
  MixerShard shard{
      .projections = {{"delta_in_proj", WeightPart::kRecurrent, inputs, model.hidden},
                      {"delta_rates_proj", WeightPart::kNeverQuantized, scalars, model.hidden},
                      {"delta_out_proj", WeightPart::kRecurrent, model.hidden, values}},
      .small_weights = static_cast<double>(channels * delta.conv_kernel + 2 * value_heads + delta.value_dim),
      .widest = inputs,
      .splits = {{delta.key_heads, "linear-attention key heads"}, {delta.value_heads, "linear-attention value heads"}},
      .cache_slices = tp,
      .state_values = values * delta.key_dim,
      .conv_channels = channels,
      .conv_history = delta.conv_kernel - 1};
  if (delta.decay_rank > 0)
    shard.projections.push_back({"delta_decay_proj", WeightPart::kNeverQuantized, keys, delta.decay_rank});
  if (delta.gate_rank > 0)
    shard.projections.push_back({"delta_gate_proj", WeightPart::kNeverQuantized, values, delta.gate_rank});
  return shard;
}

}  // namespace kernelsight
