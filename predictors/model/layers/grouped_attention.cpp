// Heads are dealt to the TP ranks. With more ranks than KV heads, each rank keeps a copy of one.
#include <algorithm>

#include "predictors/model/layers/mixer.hpp"

namespace kernelsight {

MixerShard shard_kind(const Model& model, const GroupedAttention& attention, int tp) {
  const std::int64_t heads = attention.heads / tp;
  const std::int64_t kv_heads = attention.borrows_cache ? 0 : std::max(1, attention.kv_heads / tp);
  const std::int64_t cached = kv_heads * (attention.head_dim + attention.value_dim);
  const std::int64_t output = heads * attention.value_dim;
  const std::int64_t qkv = heads * attention.head_dim + cached + (attention.output_gate ? output : 0);
  return {
      .projections = {{"qkv_proj", WeightPart::kAttention, qkv, model.hidden},
                      {"o_proj", WeightPart::kAttentionOutput, model.hidden, output}},
      .small_weights = static_cast<double>((model.qkv_bias ? qkv : 0) + (model.qk_norm ? 2 * attention.head_dim : 0)),
      .widest = heads * attention.head_dim,
      .splits = {{attention.heads, "attention heads"}, {attention.kv_heads, "KV heads", true}},
      .cached_values = cached,
      .cache_slices = std::min(tp, attention.kv_heads)};
}

}  // namespace kernelsight
