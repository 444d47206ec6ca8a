// DeepSeek sparse attention. The cache does not shrink: it gains the indexer's key of each token, in fp8 with a
// float32 scale for each 128 values.
#include "predictors/model/layers/mixer.hpp"

namespace kernelsight {

MixerShard shard_kind(const Model& model, const SparseLatentAttention& sparse, int tp) {
  constexpr int kValuesPerScale = 128;
  MixerShard shard = shard_kind(model, sparse.latent, tp);
  if (sparse.reuses_index)
    return shard;
  const std::int64_t query_input = sparse.latent.q_rank > 0 ? sparse.latent.q_rank : model.hidden;
  shard.projections.insert(
      shard.projections.end(),
      {{"index_q_proj", WeightPart::kAttention, std::int64_t{sparse.index_heads} * sparse.index_dim, query_input},
       {"index_k_proj", WeightPart::kAttention, sparse.index_dim, model.hidden},
       {"index_weights_proj", WeightPart::kNeverQuantized, sparse.index_heads, model.hidden}});
  shard.small_weights += 2 * sparse.index_dim;
  shard.cached_index_bytes = static_cast<Bytes>(sparse.index_dim + 4 * ceil_div(sparse.index_dim, kValuesPerScale));
  return shard;
}

}  // namespace kernelsight
