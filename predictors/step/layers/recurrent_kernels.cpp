// Gated delta net and Mamba2: projections, a short convolution, a scan that updates each request's state, and a gated
// norm. Nothing depends on the context's length.
#include "predictors/model/layers/mixer.hpp"
#include "predictors/model/precision.hpp"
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
  const MixerShard shard = shard_mixer(sharded.model, mixer, tp);
  if (part == Part::kAttentionSmall)
    return {{"split_inputs", RmsNorm{NormVariant::kPlain, size.count, shard.widest}},  // a copy, like a norm's
            {"gated_norm", RmsNorm{NormVariant::kFusedAdd, size.count, heads * recurrent.head_dim}}};
  const bool decode = group_of(part) == KernelGroup::kDecodeAttention;
  const std::int64_t batch = decode ? ceil_div(size.count, size.queries) : size.count;
  const std::int64_t q_len = decode ? size.queries : size.length;
  StateScan scan{recurrent.kind,
                 decode,
                 state_precision(sharded.model, sharded.engine),
                 batch,
                 q_len,
                 heads,
                 shard.state_values,
                 shard.conv_channels};
  KernelCalls calls = {curve_call(sharded, decode ? "conv_decode" : "conv_prefill",
                                  Convolution{decode, batch, q_len, shard.conv_channels}),
                       curve_call(sharded, decode ? recurrent.decode_name : recurrent.prefill_name, scan)};
  // vLLM goes on from the last accepted token's state where it lies. The others copy it back to the request's place.
  if (decode && q_len > 1 && sharded.engine.kind != EngineKind::kVllm) {
    scan.q_len = 1;
    calls.push_back(curve_call(sharded, "state_commit", scan));
  }
  return calls;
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
