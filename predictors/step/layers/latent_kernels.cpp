// Multi-head latent attention. A prefill expands the cache into keys and values for every head. A decode folds those
// weights into each head's query and output, and attends to the cache itself.
#include <algorithm>

#include "predictors/model/precision.hpp"
#include "predictors/step/layers/layer_kernels.hpp"

namespace kernelsight {
namespace {

LatentLayout module_layout(const ShardedModel& sharded, const LatentAttention& latent, std::int64_t heads) {
  return {weight_format(sharded.model, sharded.engine, WeightPart::kAttention).precision,
          sharded.engine.kv_cache,
          heads,
          sharded.model.hidden,
          latent.q_rank,
          latent.kv_rank,
          latent.nope_dim,
          latent.rope_dim,
          latent.value_dim};
}

KernelCalls latent_small(const ShardedModel& sharded, const LatentAttention& latent, int tokens) {
  return {{"latent_norm", RmsNorm{NormVariant::kPlain, tokens, std::max(latent.q_rank, latent.kv_rank)},
           latent.q_rank > 0 ? 2 : 1},
          {"rope", Rope{tokens, sharded.shard.heads, 1, std::max(1, latent.rope_dim)}},
          {"kv_write", KvWrite{sharded.engine.kv_cache, tokens, 1, ceil_div(latent.kv_rank + latent.rope_dim, 2)}}};
}

KernelCalls latent_gemms(const ShardedModel& sharded, const LatentAttention& latent, int tokens) {
  KernelCalls calls = projection_calls(sharded, latent, tokens);
  if (prices_latent_module(sharded)) {
    const Gemm absorbed{sharded.engine.dtype, tokens, std::int64_t{sharded.shard.heads} * latent.value_dim,
                        latent.kv_rank};
    calls.insert(calls.begin() + (latent.q_rank > 0 ? 2 : 1), {"absorbed_proj", absorbed, 2});
  }
  return calls;
}

KernelCalls latent_decode(const ShardedModel& sharded, const LatentAttention& latent, PartSize size, bool beside) {
  const DecodeShare share = decode_share(sharded, size);
  const std::int64_t heads = sharded.shard.heads * share.ranks;
  const DecodeCore core{absorbed_heads(sharded, latent, heads), share.sequences, size.queries, share.context};
  if (!prices_latent_module(sharded)) {
    KernelCalls calls = absorbed_calls(sharded, latent, size.count);
    calls.insert(calls.begin() + 1, curve_call(sharded, "mla_decode", core));
    return calls;
  }
  // The module's sweep runs its small operators uncompiled, which doubles its floor, so only what the context adds
  // is taken from it. Beside a prefill, the decodes' rows add to the prefill module's projections too.
  const LatentLayout layout = module_layout(sharded, latent, heads);
  KernelCalls calls = {{.name = "mla_decode",
                        .kernel = MlaDecode{layout, size.count, share.length},
                        .already_paid = MlaDecode{layout, beside ? 1 : size.count, 1},
                        .least = verification_roofline(sharded, core)}};
  if (!beside)
    calls.push_back({"mla_decode_launch", DecodeAttention{{layout.kv_cache, heads}, size.count, 1}});
  return calls;
}

}  // namespace

bool prices_latent_module(const ShardedModel& sharded) {
  return implementations_for(sharded, Operation::kLatentDecode, sharded.engine.kv_cache).empty();
}

HeadLayout absorbed_heads(const ShardedModel& sharded, const LatentAttention& latent, std::int64_t heads) {
  return {sharded.engine.kv_cache, heads, 1, latent.kv_rank + latent.rope_dim, latent.kv_rank, true};
}

KernelCalls absorbed_calls(const ShardedModel& sharded, const LatentAttention& latent, std::int64_t tokens) {
  const std::int64_t heads = sharded.shard.heads;
  return {curve_call(sharded, "absorbed_q_proj", HeadProducts{tokens, heads, latent.kv_rank, latent.nope_dim}),
          curve_call(sharded, "absorbed_v_proj", HeadProducts{tokens, heads, latent.value_dim, latent.kv_rank})};
}

KernelCalls expanded_prefill_calls(const ShardedModel& sharded, const LatentAttention& latent, PartSize size) {
  const std::int64_t heads = sharded.shard.heads;
  const std::int64_t cached = size.count * (std::int64_t{size.length} + size.history);
  const HeadLayout layout{sharded.engine.kv_cache, heads, heads, latent.nope_dim + latent.rope_dim,
                          latent.value_dim,        true};
  return {product_call(sharded, "kv_b_proj", WeightPart::kAttention,
                       {cached, heads * (latent.nope_dim + latent.value_dim), latent.kv_rank}),
          curve_call(sharded, "mla_prefill", PrefillCore{layout, size.count, size.length, size.history})};
}

KernelCalls mixer_kernels(const ShardedModel& sharded, const LatentAttention& latent, Part part, PartSize size) {
  if (part == Part::kAttentionGemms)
    return latent_gemms(sharded, latent, size.count);
  if (part == Part::kAttentionSmall)
    return latent_small(sharded, latent, size.count);
  if (group_of(part) == KernelGroup::kDecodeAttention)
    return latent_decode(sharded, latent, size, part == Part::kDecodeBeside || part == Part::kLocalDecodeBeside);
  if (!prices_latent_module(sharded))
    return expanded_prefill_calls(sharded, latent, size);
  return {{"mla_prefill",
           MlaPrefill{module_layout(sharded, latent, sharded.shard.heads), size.count, size.length, size.history}}};
}

}  // namespace kernelsight
