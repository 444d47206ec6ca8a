// The kinds of layer. A layer mixes tokens (attention or a recurrence), then passes each through an MLP or experts;
// it may lack either half. Sizes are those of the whole model. layers/mixer.hpp gives one GPU's weights and cache.
#pragma once

#include <variant>

namespace kernelsight {

struct NoMixer {
  bool operator==(const NoMixer&) const = default;
};

/// Multi-head, grouped-query and multi-query attention.
struct GroupedAttention {
  int heads = 0;
  int kv_heads = 0;
  int head_dim = 0;
  int value_dim = 0;
  int window = 0;              // 0, or Model::local_window
  bool output_gate = false;    // the query projection is doubled, and its second half gates the output
  bool borrows_cache = false;  // it projects no keys or values, and reads an earlier layer's

  bool operator==(const GroupedAttention&) const = default;
};

/// Multi-head latent attention, with Model::heads: the cache holds kv_rank + rope_dim values a token.
struct LatentAttention {
  int q_rank = 0;   // 0: queries are projected directly
  int kv_rank = 0;  // 0: ordinary attention
  int nope_dim = 0;
  int rope_dim = 0;
  int value_dim = 0;
  bool output_gate = false;

  bool operator==(const LatentAttention&) const = default;
};

/// Latent attention over the `top_k` tokens that an indexer scores highest. Every TP rank runs the whole indexer.
struct SparseLatentAttention {
  LatentAttention latent;
  int index_heads = 0;
  int index_dim = 0;
  int top_k = 0;
  bool reuses_index = false;  // it has no indexer, and takes the tokens that an earlier layer chose

  bool operator==(const SparseLatentAttention&) const = default;
};

/// Grouped attention over the blocks of tokens that an indexer scores highest, `top_k` tokens in all (MiniMax-M3).
struct BlockSparseAttention {
  GroupedAttention attention;
  int index_heads = 0;
  int index_dim = 0;
  int top_k = 0;

  bool operator==(const BlockSparseAttention&) const = default;
};

/// Attention of Model::heads heads to entries of Model::head_dim values: one for each of the last `window` tokens,
/// and one pooled from every `ratio` tokens (DeepSeek-V4).
struct CompressedAttention {
  int q_rank = 0;
  int output_rank = 0;  // the heads of each output group are projected to this size first
  int output_groups = 0;
  int window = 0;
  int ratio = 0;  // 0: the window alone
  int top_k = 0;  // pooled entries that an indexer picks; 0: it has none, and reads them all
  int index_heads = 0;
  int index_dim = 0;
  int streams = 1;  // copies of the residual (hyper-connections)

  bool operator==(const CompressedAttention&) const = default;
};

/// Linear attention by the gated delta rule: a matrix of key_dim x value_dim for each value head and request.
struct GatedDeltaNet {
  int key_heads = 0;
  int value_heads = 0;
  int key_dim = 0;
  int value_dim = 0;
  int conv_kernel = 4;
  int decay_rank = 0;  // Kimi delta attention: each channel has its own decay, projected through this rank
  int gate_rank = 0;   // 0: the output gate is projected directly

  bool operator==(const GatedDeltaNet&) const = default;
};

/// A state-space layer: a matrix of head_dim x state_size for each head and request.
struct Mamba2Mixer {
  int heads = 0;
  int head_dim = 0;
  int state_size = 0;
  int groups = 1;
  int conv_kernel = 4;
  int chunk = 128;  // tokens that a prefill scans at a time

  bool operator==(const Mamba2Mixer&) const = default;
};

using Mixer = std::variant<NoMixer, GroupedAttention, LatentAttention, SparseLatentAttention, GatedDeltaNet,
                           Mamba2Mixer, BlockSparseAttention, CompressedAttention>;

struct Layer {
  bool local = false;  // its mixer has a window
  bool moe = false;    // it has Model::experts
  Mixer mixer;
  int mlp_width = 0;  // 0: experts, or nothing

  bool has_mixer() const { return !std::holds_alternative<NoMixer>(mixer); }
  bool has_feed_forward() const { return moe || mlp_width > 0; }
  bool operator==(const Layer&) const = default;
};

}  // namespace kernelsight
