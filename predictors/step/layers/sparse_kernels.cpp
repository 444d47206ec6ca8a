// DeepSeek sparse attention: latent attention in its absorbed form, over the tokens that an indexer scores highest.
#include "predictors/step/layers/layer_kernels.hpp"

namespace kernelsight {

KernelCalls mixer_kernels(const ShardedModel& sharded, const SparseLatentAttention& sparse, Part part, PartSize size) {
  if (part == Part::kAttentionGemms)
    return projection_calls(sharded, sparse, size.count);
  if (part == Part::kAttentionSmall)
    return {};  // the curves of sparse attention include them
  SparseCore core{.layout = absorbed_heads(sharded, sparse.latent, sharded.shard.heads),
                  .decode = group_of(part) == KernelGroup::kDecodeAttention,
                  .batch = static_cast<double>(size.count),
                  .q_len = size.length,
                  .context = std::int64_t{size.length} + size.history,
                  .index_heads = sparse.reuses_index ? 0 : sparse.index_heads,
                  .index_dim = sparse.index_dim,
                  .top_k = sparse.top_k};
  if (core.decode) {
    const DecodeShare share = decode_share(sharded, size);
    core.layout.heads *= share.ranks;
    core.batch = share.sequences;
    core.q_len = size.queries;
    core.context = share.context;
    core.top_k = ceil_div(core.top_k, share.ranks);
  } else if (sharded.engine.kind == EngineKind::kSglang && core.context <= core.top_k) {
    return expanded_prefill_calls(sharded, sparse.latent, size);  // every token would be chosen
  }
  KernelCalls calls = absorbed_calls(sharded, sparse.latent, size.count * (core.decode ? 1 : core.q_len));
  calls.insert(calls.begin() + 1, curve_call(sharded, core.decode ? "sparse_decode" : "sparse_prefill", core));
  return calls;
}

}  // namespace kernelsight
