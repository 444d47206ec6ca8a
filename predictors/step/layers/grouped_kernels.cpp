// Multi-head, grouped-query and multi-query attention.
#include <algorithm>

#include "predictors/step/layers/layer_kernels.hpp"

namespace kernelsight {
namespace {

// What decodes add to a mixed attention call hardly depends on the chunk beside them, so a short one stands for all.
constexpr int kReferenceChunk = 32;

AttentionLayout learned_layout(const HeadLayout& heads, int window) {
  return {heads.kv_cache, heads.heads, heads.kv_heads, (heads.key_dim + heads.value_dim) / 2, window};
}

KernelCalls grouped_small(const ShardedModel& sharded, const GroupedAttention& attention, const HeadLayout& layout,
                          int tokens) {
  KernelCalls calls;
  const std::int64_t mean_rows = ceil_div(tokens * (layout.heads + layout.kv_heads), 2);
  if (sharded.model.qk_norm)
    calls.push_back({"qk_norm", RmsNorm{NormVariant::kQueryKey, mean_rows, layout.key_dim}, 2});
  calls.push_back({"rope", Rope{tokens, layout.heads, layout.kv_heads, layout.key_dim}});
  if (!attention.borrows_cache)
    calls.push_back(
        {"kv_write", KvWrite{layout.kv_cache, tokens, layout.kv_heads, learned_layout(layout, 0).head_dim}});
  if (attention.output_gate)
    calls.push_back({"output_gate", SiluMul{tokens, layout.heads * layout.value_dim}});
  return calls;
}

KernelCall grouped_prefill(const ShardedModel& sharded, const HeadLayout& layout, int window, PartSize size) {
  KernelCall call{window > 0 ? "local_prefill_attention" : "prefill_attention",
                  PrefillAttention{learned_layout(layout, window), size.count, size.length, size.history}};
  if (const std::string_view own = implementations_for(sharded, Operation::kPrefill, layout.kv_cache); !own.empty())
    call.by_curves = {{PrefillCore{layout, size.count, size.length, size.history, window}, own}};
  return call;
}

/// vLLM's decodes may share a call with the prefills beside them. The other engines' never do.
KernelCall grouped_decode(const ShardedModel& sharded, HeadLayout layout, int window, PartSize size, bool beside) {
  const DecodeShare share = decode_share(sharded, size);
  layout.heads *= share.ranks;
  const DecodeCore core{layout, share.sequences, size.queries, share.context};
  const AttentionLayout learned = learned_layout(layout, window);
  KernelCall call{.name = window > 0 ? "local_decode_attention" : "decode_attention",
                  .kernel = DecodeAttention{learned, size.count, share.length},
                  .least = verification_roofline(sharded, core)};
  if (const std::string_view own = implementations_for(sharded, Operation::kDecode, layout.kv_cache); !own.empty()) {
    call.by_curves = {{core, own}};
  } else if (beside) {
    call.kernel = MixedAttention{learned, kReferenceChunk, 0, size.count, share.length};
    call.already_paid = PrefillAttention{learned, 1, kReferenceChunk, 0};
  }
  return call;
}

}  // namespace

KernelCalls mixer_kernels(const ShardedModel& sharded, const GroupedAttention& attention, Part part, PartSize size) {
  const int tp = sharded.engine.tensor_parallel_size;
  const HeadLayout layout{sharded.engine.kv_cache, attention.heads / tp, std::max(1, attention.kv_heads / tp),
                          attention.head_dim, attention.value_dim};
  if (part == Part::kAttentionGemms)
    return projection_calls(sharded, attention, size.count);
  if (part == Part::kAttentionSmall)
    return grouped_small(sharded, attention, layout, size.count);
  if (group_of(part) == KernelGroup::kPrefillAttention)
    return {grouped_prefill(sharded, layout, attention.window, size)};
  return {grouped_decode(sharded, layout, attention.window, size,
                         part == Part::kDecodeBeside || part == Part::kLocalDecodeBeside)};
}

}  // namespace kernelsight
