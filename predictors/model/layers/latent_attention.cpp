// The projections into the latent spaces, and the cache, are whole on every rank; those out of them are split by head.
#include "predictors/model/layers/mixer.hpp"

namespace kernelsight {

MixerShard shard_kind(const Model& model, const LatentAttention& latent, int tp) {
  const std::int64_t heads = model.heads / tp;
  const std::int64_t queries = heads * (latent.nope_dim + latent.rope_dim);
  const std::int64_t output = heads * latent.value_dim;
  const std::int64_t cached = latent.kv_rank + latent.rope_dim;
  MixerShard shard{
      .projections = {{"qkv_a_proj", WeightPart::kAttention, (latent.q_rank > 0 ? latent.q_rank : queries) + cached,
                       model.hidden},
                      {"kv_b_proj", WeightPart::kAttention, heads * latent.nope_dim + output, latent.kv_rank},
                      {"o_proj", WeightPart::kAttentionOutput, model.hidden, output}},
      .small_weights = static_cast<double>(latent.q_rank + latent.kv_rank),
      .widest = queries,
      .splits = {{model.heads, "attention heads"}},
      .cached_values = cached};
  if (latent.q_rank > 0)
    shard.projections.insert(shard.projections.begin() + 1,
                             {"q_b_proj", WeightPart::kAttention, queries, latent.q_rank});
  if (latent.output_gate)
    shard.projections.push_back({"output_gate_proj", WeightPart::kAttention, output, model.hidden});
  return shard;
}

}  // namespace kernelsight
