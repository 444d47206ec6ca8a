// DeepSeek-V4's attention. An entry of the cache is both key and value for all heads, so every rank holds all of it.
// A compressor projects each token to an entry and its pooling weights, and keeps those of the unfinished group in
// float32. In a layer with an indexer, groups overlap their neighbours, which doubles both.
#include <algorithm>

#include "predictors/model/layers/mixer.hpp"

namespace kernelsight {

MixerShard shard_kind(const Model& model, const CompressedAttention& attention, int tp) {
  constexpr Bytes kIndexScaleBytes = 4;
  const std::int64_t queries = std::int64_t{model.heads / tp} * model.head_dim;
  const std::int64_t output = std::int64_t{attention.output_groups / tp} * attention.output_rank;
  const std::int64_t group_input = std::int64_t{model.heads} * model.head_dim / attention.output_groups;
  MixerShard shard{
      .projections = {{"qkv_a_proj", WeightPart::kAttention, attention.q_rank + model.head_dim, model.hidden},
                      {"q_b_proj", WeightPart::kAttention, queries, attention.q_rank},
                      {"o_a_proj", WeightPart::kAttentionOutput, output, group_input},
                      {"o_b_proj", WeightPart::kAttentionOutput, model.hidden, output}},
      .small_weights = static_cast<double>(attention.q_rank + model.head_dim),
      .widest = queries,
      .splits = {{model.heads, "attention heads"}, {attention.output_groups, "output groups"}},
      .recent_values = std::int64_t{attention.window} * model.head_dim};
  // Before each half of the layer, the streams give the weights that gather them, spread the result and mix them.
  const std::int64_t streams = attention.streams;
  if (streams > 1)
    shard.projections.insert(
        shard.projections.end(), 2,
        {"stream_weights_proj", WeightPart::kNeverQuantized, (streams + 2) * streams, streams * model.hidden});
  if (attention.ratio == 0)
    return shard;
  const bool indexes = attention.top_k > 0;
  const std::int64_t overlap = indexes ? 2 : 1;
  const std::int64_t pooled = 2 * overlap * (model.head_dim + (indexes ? attention.index_dim : 0));
  shard.projections.push_back(
      {"compressor_proj", WeightPart::kNeverQuantized, pooled + (indexes ? attention.index_heads : 0), model.hidden});
  shard.cached_values = ceil_div(model.head_dim, attention.ratio);
  shard.pending_bytes = static_cast<Bytes>(overlap * attention.ratio * pooled) * sizeof(float);
  if (indexes) {
    shard.projections.push_back({"index_q_proj", WeightPart::kAttention,
                                 std::int64_t{attention.index_heads} * attention.index_dim, attention.q_rank});
    shard.cached_index_bytes = (attention.index_dim + kIndexScaleBytes) / attention.ratio;
  }
  return shard;
}

}  // namespace kernelsight
