// MiniMax sparse attention, which no sweep has timed. The chosen blocks are priced as a window of as many tokens, and
// the indexer's scores as attention with heads of half the size, which reads and computes as much.
#include <algorithm>

#include "predictors/step/layers/layer_kernels.hpp"

namespace kernelsight {

KernelCalls mixer_kernels(const ShardedModel& sharded, const BlockSparseAttention& sparse, Part part, PartSize size) {
  if (part == Part::kAttentionGemms)
    return projection_calls(sharded, sparse, size.count);
  if (part == Part::kAttentionSmall)
    return mixer_kernels(sharded, sparse.attention, part, size);
  const bool decode = group_of(part) == KernelGroup::kDecodeAttention;
  const int half = std::max(1, sparse.index_dim / 2);
  const GroupedAttention indexer{std::max(sparse.index_heads, sharded.engine.tensor_parallel_size), 1, half, half};
  KernelCall scores = mixer_kernels(sharded, indexer, part, size).front();
  scores.name = decode ? "index_decode" : "index_prefill";

  GroupedAttention chosen = sparse.attention;
  chosen.window = sparse.top_k;
  if (decode)
    size.length = std::min(size.length, static_cast<int>(ceil_div(sparse.top_k, size.queries)));
  size.history = std::min(size.history, sparse.top_k);
  KernelCall attention = mixer_kernels(sharded, chosen, part, size).front();
  attention.name = decode ? "sparse_decode" : "sparse_prefill";
  return {scores, attention};
}

}  // namespace kernelsight
