// MiniMax sparse attention. Each index head serves the query heads of one KV head, so they are dealt out alike. Every
// rank keeps the one index key of each token, in 16 bits.
#include <algorithm>

#include "predictors/model/layers/mixer.hpp"

namespace kernelsight {

MixerShard shard_kind(const Model& model, const BlockSparseAttention& sparse, int tp) {
  MixerShard shard = shard_kind(model, sparse.attention, tp);
  shard.projections.front().outputs += (std::max(1, sparse.index_heads / tp) + 1) * std::int64_t{sparse.index_dim};
  shard.small_weights += 2 * sparse.index_dim;
  shard.cached_index_bytes = 2.0 * sparse.index_dim;
  return shard;
}

}  // namespace kernelsight
