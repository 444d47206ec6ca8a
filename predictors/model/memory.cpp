// The cache of each layer, and how the engines page it.
//
// vLLM has one pool of blocks of one size. It deals the layers of each kind (full, windowed, recurrent) into groups of
// equal size, and a block holds one page for each layer of one group. SGLang and TensorRT-LLM keep recurrent states in
// a pool of their own, which bounds the running requests.
#include "predictors/model/memory.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <variant>

#include "predictors/model/layers/mixer.hpp"
#include "predictors/model/model.hpp"
#include "predictors/model/precision.hpp"
#include "predictors/model/sharding.hpp"

namespace kernelsight {
namespace {

constexpr int kKernelBlock = 16;  // tokens; a raised block is a multiple of it
constexpr double kMostStateSlots = 1e9;
constexpr double kMostBlockTokens = 1 << 24;

/// DeepSeek-V4's fp8 entry of 512 values takes 584 bytes: its 64 rotary ones keep 16 bits, and it has 8 of scales.
Bytes cached_value_bytes(const Mixer& mixer, const EngineSettings& engine) {
  const bool mixed = std::holds_alternative<CompressedAttention>(mixer) && engine.kv_cache == Precision::kFp8;
  return mixed ? 584.0 / 512 : bytes_per_value(engine.kv_cache);
}

/// FlashMLA's fp8 entry for sparse attention keeps the rotary part in 16 bits, and a float32 scale for 128 values.
Bytes token_bytes(const Mixer& mixer, const MixerShard& shard, const EngineSettings& engine) {
  const auto* sparse = std::get_if<SparseLatentAttention>(&mixer);
  const bool flash_mla = engine.kind != EngineKind::kTrtllm && !engine.attention_backend.starts_with("trtllm") &&
                         !engine.attention_backend.starts_with("flashinfer");
  if (sparse != nullptr && engine.kv_cache == Precision::kFp8 && flash_mla)
    return sparse->latent.kv_rank * (1 + 4.0 / 128) + 2 * sparse->latent.rope_dim + shard.cached_index_bytes;
  return static_cast<double>(shard.cached_values) * cached_value_bytes(mixer, engine) + shard.cached_index_bytes;
}

LayerCache cache_of(const Model& model, const Layer& layer, const EngineSettings& engine) {
  const MixerShard shard = shard_mixer(model, layer.mixer, engine.tensor_parallel_size);
  const int history = shard.conv_history + (engine.kind == EngineKind::kVllm ? engine.speculation.draft_tokens : 0);
  const int context_ranks = is_recurrent(layer.mixer) ? 1 : engine.decode_context_parallel_size;
  return {token_bytes(layer.mixer, shard, engine) / context_ranks,
          static_cast<double>(shard.state_values) * bytes_per_value(state_precision(model, engine)) +
              static_cast<double>(shard.conv_channels) * history * bytes_per_value(engine.dtype) +
              static_cast<double>(shard.recent_values) * cached_value_bytes(layer.mixer, engine) + shard.pending_bytes,
          std::min(engine.tensor_parallel_size, shard.cache_slices * context_ranks), layer.local,
          is_recurrent(layer.mixer)};
}

/// The layers of one kind, and the sum of their bytes: for each token, or for recurrent layers for each request.
struct CacheKind {
  int layers = 0;
  Bytes bytes = 0;

  Bytes mean() const { return layers > 0 ? bytes / layers : 0; }
};

struct CacheKinds {
  CacheKind full;
  CacheKind windowed;
  CacheKind state;
  Bytes recent = 0;  // for each request, in layers that are not recurrent
};

CacheKinds cache_kinds(const Model& model, const EngineSettings& engine, LayerRange range) {
  const std::vector<LayerCache> caches = layer_caches(model, engine);
  const bool last = range.first + range.count == model.layers;
  CacheKinds kinds;
  for (int index = range.first; index < (last ? std::ssize(caches) : range.first + range.count); ++index) {
    const LayerCache& cache = caches[index];
    const Bytes bytes = cache.recurrent ? cache.bytes_per_request : cache.bytes_per_token;
    kinds.recent += cache.recurrent ? 0 : cache.bytes_per_request;
    CacheKind& kind = cache.recurrent                            ? kinds.state
                      : cache.windowed && engine.hybrid_kv_cache ? kinds.windowed
                                                                 : kinds.full;
    kind.layers += bytes > 0 ? 1 : 0;
    kind.bytes += bytes;
  }
  return kinds;
}

CacheKinds stage_cache_kinds(const Model& model, const EngineSettings& engine, int stage) {
  return cache_kinds(model, engine, pipeline_stages(model.layers, engine.pipeline_parallel_size).at(stage));
}

/// vLLM's groups. Where one kind's tokens are `split` times as large as the other's, a block holds that many times
/// fewer of them; the pool then treats each of its groups as `split` groups with the other's block size.
struct Paging {
  int full = 0;
  int windowed = 0;
  int state = 0;
  int full_split = 1;
  int windowed_split = 1;
  Bytes token_bytes = 0;  // of the smaller kind, in one layer
  Bytes state_bytes = 0;  // of one layer, if states share the pool

  int split() const { return std::max(full_split, windowed_split); }
};

/// Groups have the size of the rarest kind of layer, or of the commonest if that is under 1.5 times as many.
Paging paging_of(const Model& model, const EngineSettings& engine) {
  CacheKinds kinds = cache_kinds(model, engine, {0, model.layers});
  if (engine.kind != EngineKind::kVllm)
    kinds.state = {};
  const int most = std::max({kinds.full.layers, kinds.windowed.layers, kinds.state.layers, 1});
  int fewest = most;
  for (const CacheKind& kind : {kinds.full, kinds.windowed, kinds.state})
    fewest = kind.layers > 0 ? std::min(fewest, kind.layers) : fewest;
  const int size = 2 * most < 3 * fewest ? most : fewest;
  const auto groups = [&](const CacheKind& kind) { return static_cast<int>(ceil_div(kind.layers, size)); };
  const Bytes full = kinds.full.mean();
  const Bytes windowed = kinds.windowed.mean();
  const Bytes smaller = full > 0 && windowed > 0 ? std::min(full, windowed) : full + windowed;
  const auto split = [&](Bytes bytes) { return std::max(1, static_cast<int>(std::lround(bytes / smaller))); };
  return {groups(kinds.full), groups(kinds.windowed), groups(kinds.state), split(full), split(windowed), smaller,
          kinds.state.mean()};
}

/// The scan's chunk if vLLM keeps a state for every block, which it can for Mamba2 alone; else 0.
int every_block_chunk(const Model& model, const EngineSettings& engine) {
  if (!engine.enable_prefix_caching || !engine.state_pool.caches_every_block.value_or(true))
    return 0;
  for (const Layer& layer : model.layer_kinds)
    if (const auto* mamba = std::get_if<Mamba2Mixer>(&layer.mixer))
      return mamba->chunk;
  return 0;
}

/// With its radix cache, SGLang sets aside three state slots for each running request.
int slots_per_request(const EngineSettings& engine) {
  return engine.kind == EngineKind::kSglang && engine.enable_prefix_caching ? 3 : 1;
}

}  // namespace

std::vector<LayerCache> layer_caches(const Model& model, const EngineSettings& engine) {
  std::vector<Layer> layers = model.layer_kinds;
  if (engine.speculation.draft_tokens > 0) {
    const std::vector<Layer> drafter = drafter_model(model, engine).layer_kinds;
    for (int copy = 0; copy < (engine.speculation.drafter == Drafter::kMtp ? model.draft.count : 1); ++copy)
      layers.insert(layers.end(), drafter.begin(), drafter.end());
  }
  std::vector<LayerCache> caches;
  for (std::size_t index = 0; index < layers.size(); ++index) {
    const bool as_before = index > 0 && layers[index].mixer == layers[index - 1].mixer;
    caches.push_back(as_before ? caches.back() : cache_of(model, layers[index], engine));
  }
  return caches;
}

KvGroups kv_groups(const Model& model, const EngineSettings& engine) {
  const Paging paging = paging_of(model, engine);
  KvGroups groups{paging.full * paging.full_split, paging.windowed * paging.windowed_split,
                  paging.windowed > 0 ? model.local_window : 0};
  if (paging.state > 0 && every_block_chunk(model, engine) > 0) {
    groups.full += paging.state;
  } else if (has_state(model)) {
    groups.state = std::max(1, paging.state);
    groups.state_copies = 1 + (paging.state > 0 ? engine.speculation.draft_tokens : 0);
  }
  const Bytes recent = cache_kinds(model, engine, {0, model.layers}).recent;
  const double blocks = std::ceil(recent / block_bytes(model, engine, {0, model.layers}));
  groups.recent_blocks = static_cast<int>(std::min(blocks, kMostBlockTokens));
  return groups;
}

int paged_block_size(const Model& model, const EngineSettings& engine) {
  if (engine.kind != EngineKind::kVllm)
    return engine.block_size;
  const Paging paging = paging_of(model, engine);
  const int least = std::max(engine.block_size, paging.split() > 1 ? paging.split() * kKernelBlock : 1);
  if (paging.state == 0)
    return least;
  const int unit = std::lcm(kKernelBlock, std::max(1, every_block_chunk(model, engine)));
  const double tokens = std::min(paging.state_bytes / paging.token_bytes, kMostBlockTokens);
  return std::max(least, unit * static_cast<int>(std::ceil(tokens / unit)));
}

Bytes block_bytes(const Model& model, const EngineSettings& engine, LayerRange range) {
  const Paging paging = paging_of(model, engine);
  const CacheKinds kinds = cache_kinds(model, engine, range);
  const auto layers = [](const CacheKind& kind, int groups) {
    return groups > 0 ? static_cast<double>(ceil_div(kind.layers, groups)) : 0;
  };
  const double tokens = engine.block_size;
  return std::max({layers(kinds.full, paging.full) * tokens * kinds.full.mean() / paging.full_split,
                   layers(kinds.windowed, paging.windowed) * tokens * kinds.windowed.mean() / paging.windowed_split,
                   layers(kinds.state, paging.state) * std::max(tokens * paging.token_bytes, paging.state_bytes)});
}

std::int64_t pool_tokens(const Model& model, const EngineSettings& engine, std::int64_t blocks) {
  const Paging paging = paging_of(model, engine);
  if (engine.kind != EngineKind::kVllm)
    return blocks / (paging.full * paging.full_split + paging.windowed * paging.windowed_split) * engine.block_size;
  return blocks / (paging.full + paging.windowed + paging.state) * engine.block_size / paging.split();
}

StatePool size_state_pool(const Model& model, const EngineSettings& engine, LayerRange range, Bytes room) {
  const Bytes state = cache_kinds(model, engine, range).state.bytes;
  if (engine.kind == EngineKind::kVllm || state == 0)
    return {};
  // Verifying k drafts keeps the state after each of its k + 1 tokens, for every request that may run.
  const int drafts = engine.speculation.draft_tokens;
  const Bytes copies = drafts > 0 ? state * (drafts + 1) * engine.max_num_seqs : 0;
  std::int64_t slots = engine.kind == EngineKind::kSglang ? engine.state_pool.slots : engine.max_num_seqs;
  if (slots == 0) {
    const double ratio = engine.state_pool.memory_ratio;
    slots = static_cast<std::int64_t>(std::clamp((room - copies) * ratio / (1 + ratio) / state, 0.0, kMostStateSlots));
  }
  slots = std::max<std::int64_t>(slots, slots_per_request(engine));
  return {slots, static_cast<double>(slots) * state + copies};
}

std::int64_t requests_with_state(const EngineSettings& engine, std::int64_t slots) {
  return slots / slots_per_request(engine);
}

Bytes kv_bytes_per_token(const Model& model, const EngineSettings& engine, int stage) {
  const CacheKinds kinds = stage_cache_kinds(model, engine, stage);
  return kinds.full.bytes + kinds.windowed.bytes;
}

Bytes state_bytes_per_request(const Model& model, const EngineSettings& engine, int stage) {
  const CacheKinds kinds = stage_cache_kinds(model, engine, stage);
  return kinds.state.bytes + kinds.recent;
}

}  // namespace kernelsight
