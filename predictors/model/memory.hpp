// What a model needs of GPU memory beside its weights: its cache and its activations.
#pragma once

#include <cstdint>

#include "support/units.hpp"

namespace kernelsight {

struct EngineSettings;
struct LayerRange;
struct Model;

/// The layers that share a block table. All groups draw on one pool of blocks.
struct KvGroups {
  int full = 1;      // groups that keep every token
  int windowed = 0;  // groups that keep the last `window` tokens
  int window = 0;
};

/// The byte figures are those of the GPU with the least room for blocks.
struct MemoryPlan {
  Bytes budget = 0;
  Bytes weights = 0;
  Bytes activations = 0;
  Bytes non_torch = 0;
  Bytes kv_room = 0;
  Bytes kv_bytes_per_token = 0;  // on the fullest GPU
  std::int64_t kv_blocks = 0;    // one DP rank's pool, the null block included
  std::int64_t kv_tokens = 0;    // what vLLM logs as "GPU KV cache size"
  KvGroups groups;
};

KvGroups kv_groups(const Model& model, const EngineSettings& engine);

/// One block, on one GPU of the stage that holds these layers.
Bytes block_bytes(const Model& model, const EngineSettings& engine, LayerRange range, const KvGroups& groups);

/// The peak of a pass over max_num_batched_tokens, on such a GPU.
Bytes peak_activations(const Model& model, const EngineSettings& engine, LayerRange range);

/// The KV bytes of one token on one GPU of the given pipeline stage.
Bytes kv_bytes_per_token(const Model& model, const EngineSettings& engine, int stage);

}  // namespace kernelsight
