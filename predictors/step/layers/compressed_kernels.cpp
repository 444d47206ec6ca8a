// DeepSeek-V4's attention, which no sweep has timed. It is priced as sparse attention over the entries of its cache:
// those of the window, and one for every `ratio` tokens.
#include <algorithm>

#include "predictors/step/layers/layer_kernels.hpp"

namespace kernelsight {
namespace {

/// Pooling is one pass over the compressor's output. Each half of the layer reads the streams twice and writes them.
KernelCalls compressed_small(const ShardedModel& sharded, const CompressedAttention& attention, int tokens) {
  KernelCalls calls;
  if (attention.ratio > 0)
    calls.push_back({"compress", RmsNorm{NormVariant::kPlain, tokens, 2 * std::int64_t{sharded.model.head_dim}},
                     attention.top_k > 0 ? 2 : 1});
  if (attention.streams > 1)
    calls.push_back({"mix_streams",
                     RmsNorm{NormVariant::kFusedAdd, tokens, std::int64_t{attention.streams} * sharded.model.hidden},
                     2});
  return calls;
}

}  // namespace

KernelCalls mixer_kernels(const ShardedModel& sharded, const CompressedAttention& attention, Part part, PartSize size) {
  if (part == Part::kAttentionGemms)
    return projection_calls(sharded, attention, size.count);
  if (part == Part::kAttentionSmall)
    return compressed_small(sharded, attention, size.count);
  const int head_dim = sharded.model.head_dim;
  SparseCore core{.layout = {sharded.engine.kv_cache, sharded.shard.heads, 1, head_dim, head_dim, true},
                  .decode = group_of(part) == KernelGroup::kDecodeAttention,
                  .index_heads = attention.top_k > 0 ? attention.index_heads : 0,
                  .index_dim = attention.index_dim};
  const std::int64_t ratio = std::max(1, attention.ratio);
  std::int64_t tokens = std::int64_t{size.length} + size.history;
  if (core.decode) {
    const DecodeShare share = decode_share(sharded, size);
    core.layout.heads *= share.ranks;
    core.batch = share.sequences;
    core.q_len = size.queries;
    tokens = share.context;
  } else {
    // `ratio` queries in a row see the same entries, as if that many shorter chunks ran side by side.
    core.q_len = ceil_div(size.length, ratio);
    core.batch = static_cast<double>(size.count) * size.length / static_cast<double>(core.q_len);
  }
  const std::int64_t recent = attention.ratio > 0 ? std::min<std::int64_t>(attention.window, tokens) : 0;
  core.context = std::max(core.q_len, ceil_div(tokens, ratio) + recent);
  core.top_k = attention.ratio > 0 && attention.top_k == 0 ? core.context : attention.window + attention.top_k;
  return {curve_call(sharded, core.decode ? "sparse_decode" : "sparse_prefill", core)};
}

}  // namespace kernelsight
