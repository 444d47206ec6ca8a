// Gated delta net and Mamba2: projections, a short convolution, a scan that updates each request's state, and a gated
// norm. Nothing depends on the context's length.
#include "predictors/model/layers/mixer.hpp"
#include "predictors/step/layers/layer_kernels.hpp"

namespace kernelsight {
namespace {

struct RecurrentKind {
  Recurrence kind;
  int heads;  // of the whole model
  int head_dim;
  std::string_view prefill_name;
  std::string_view decode_name;
};

KernelCalls recurrent_kernels(const ShardedModel& sharded, const Mixer& mixer, const RecurrentKind& recurrent,
                              Part part, PartSize size) {
  const int tp = sharded.engine.tensor_parallel_size;
  const std::int64_t heads = recurrent.heads / tp;
  if (part == Part::kAttentionGemms)
    return projection_calls(sharded, mixer, size.count);
  if (part == Part::kAttentionSmall)
    return {{"gated_norm", RmsNorm{NormVariant::kFusedAdd, size.count, heads * recurrent.head_dim}}};
  const MixerShard shard = shard_mixer(sharded.model, mixer, tp);
  const bool decode = group_of(part) == KernelGroup::kDecodeAttention;
  const std::int64_t batch = decode ? ceil_div(size.count, size.queries) : size.count;
  const std::int64_t q_len = decode ? size.queries : size.length;
  const StateScan scan{recurrent.kind,
                       decode,
                       sharded.engine.state.value_or(sharded.model.state),
                       batch,
                       q_len,
                       heads,
                       shard.state_values,
                       shard.conv_channels};
  return {curve_call(sharded, decode ? "conv_decode" : "conv_prefill",
                     Convolution{decode, batch, q_len, shard.conv_channels}),
          curve_call(sharded, decode ? recurrent.decode_name : recurrent.prefill_name, scan)};
}

}  // namespace

KernelCalls mixer_kernels(const ShardedModel& sharded, const GatedDeltaNet& delta, Part part, PartSize size) {
  return recurrent_kernels(
      sharded, delta, {Recurrence::kGatedDelta, delta.value_heads, delta.value_dim, "delta_prefill", "delta_decode"},
      part, size);
}

KernelCalls mixer_kernels(const ShardedModel& sharded, const Mamba2Mixer& mamba, Part part, PartSize size) {
  return recurrent_kernels(
      sharded, mamba, {Recurrence::kMamba2, mamba.heads, mamba.head_dim, "mamba_prefill", "mamba_decode"}, part, size);
}

}  // namespace kernelsight
