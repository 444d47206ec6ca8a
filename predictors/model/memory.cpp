#include "predictors/model/memory.hpp"

#include <algorithm>

#include "predictors/model/model.hpp"
#include "predictors/model/precision.hpp"
#include "predictors/model/sharding.hpp"

namespace kernelsight {
namespace {

// Read from vLLM 0.19's start-up logs on H100s; docs/model.md gives the method.
constexpr Bytes kSamplerBytesPerLogit = 12.5;   // float32 copies and masks, beside the logits themselves
constexpr Bytes kLibraryWorkspace = 50 * kMiB;  // cuBLAS's and the model runner's buffers

constexpr double kLiveHiddenTensors = 4;        // input, residual, normed input and output of a block
constexpr double kMostExpertTokens = 16384;     // the fused MoE kernel works in chunks of this many
constexpr double kLatentContextTokens = 65536;  // cached tokens that a latent prefill expands at a time

struct LayerCounts {
  int full = 0;
  int windowed = 0;
};

LayerCounts count_layers(const Model& model, const EngineSettings& engine, LayerRange range) {
  const auto first = model.layer_kinds.begin() + range.first;
  const auto local = std::count_if(first, first + range.count, [](const Layer& layer) { return layer.local; });
  const int windowed = engine.hybrid_kv_cache ? static_cast<int>(local) : 0;
  return {range.count - windowed, windowed};
}

Bytes layer_kv_bytes(const Model& model, const EngineSettings& engine) {
  const int values = model.is_latent() ? model.latent.kv_rank + model.latent.rope_dim
                                       : 2 * shard_model(model, engine).kv_heads * model.head_dim;
  return values * bytes_per_value(engine.kv_cache);
}

}  // namespace

/// Groups have the size of the rarer kind of layer, or of the commoner if that is under 1.5 times as many.
KvGroups kv_groups(const Model& model, const EngineSettings& engine) {
  const LayerCounts layers = count_layers(model, engine, {0, model.layers});
  if (layers.windowed == 0)
    return {};
  const auto [fewer, more] = std::minmax(layers.full, layers.windowed);
  const int size = fewer == 0 || 2 * more < 3 * fewer ? more : fewer;
  return {static_cast<int>(ceil_div(layers.full, size)), static_cast<int>(ceil_div(layers.windowed, size)),
          model.local_window};
}

Bytes block_bytes(const Model& model, const EngineSettings& engine, LayerRange range, const KvGroups& groups) {
  const LayerCounts layers = count_layers(model, engine, range);
  const std::int64_t group_layers = std::max(ceil_div(layers.full, std::max(1, groups.full)),
                                             ceil_div(layers.windowed, std::max(1, groups.windowed)));
  return static_cast<double>(group_layers) * engine.block_size * layer_kv_bytes(model, engine);
}

/// The largest of three moments, plus what stays.
Bytes peak_activations(const Model& model, const EngineSettings& engine, LayerRange range) {
  const Shard shard = shard_model(model, engine);
  const Bytes value = bytes_per_value(engine.dtype);
  const double tokens = engine.max_num_batched_tokens;
  const Bytes hidden_states = tokens * model.hidden * value;

  const double widest =
      std::max(model.is_moe() ? shard.shared_expert_width : shard.mlp_width, shard.heads * model.head_dim);
  Bytes forward = kLiveHiddenTensors * hidden_states + 3 * tokens * widest * value;
  if (model.is_latent())
    forward += kLatentContextTokens * shard.heads * (model.latent.nope_dim + model.latent.value_dim) * value;
  const double sequences = std::min(engine.max_num_seqs, engine.max_num_batched_tokens);
  const bool samples = range.first + range.count == model.layers;
  const Bytes sampling = samples ? hidden_states + sequences * model.vocabulary * (value + kSamplerBytesPerLogit) : 0;
  // On a first start, the compiler times the embedding kernel on a stand-in for its table.
  const Bytes compiling = range.first == 0 && !engine.enforce_eager ? value * shard.vocabulary * model.hidden : 0;

  Bytes lasting = kLibraryWorkspace + (engine.pipeline_parallel_size > 1 ? 2 * hidden_states : 0);
  if (model.is_moe()) {
    const int width = model.experts.width / shard.expert_tp;
    const double rows = std::min(tokens * engine.data_parallel_size, kMostExpertTokens) * model.experts.per_token;
    lasting += rows * (std::max(2 * width, model.hidden) + std::max(width, model.hidden)) * value;
  }
  return lasting + std::max({forward, sampling, compiling});
}

Bytes kv_bytes_per_token(const Model& model, const EngineSettings& engine, int stage) {
  return pipeline_stages(model.layers, engine.pipeline_parallel_size).at(stage).count * layer_kv_bytes(model, engine);
}

}  // namespace kernelsight
