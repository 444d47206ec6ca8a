// One GPU's part of a layer's mixer: its weights and its cache. Each kind has a file beside this one.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "predictors/model/model.hpp"

namespace kernelsight {

/// A weight matrix that every token is multiplied by.
struct Projection {
  std::string_view name;
  WeightPart part = WeightPart::kAttention;
  std::int64_t outputs = 0;
  std::int64_t inputs = 0;
};

/// A count that tensor parallelism must divide. If it `may_replicate`, TP may also be a multiple of it.
struct SplitCount {
  int count = 0;
  std::string_view what;
  bool may_replicate = false;
};

struct MixerShard {
  std::vector<Projection> projections;
  double small_weights = 0;  // norms, biases and convolutions
  std::int64_t widest = 0;   // columns of its widest activation
  std::vector<SplitCount> splits;

  // The cache of each token.
  std::int64_t cached_values = 0;  // in the KV cache's precision
  Bytes cached_index_bytes = 0;
  int cache_slices = 1;  // distinct parts over the TP ranks; the other ranks hold copies

  // The state of each request.
  std::int64_t state_values = 0;
  std::int64_t conv_channels = 0;
  int conv_history = 0;  // tokens

  // What a request keeps beside its tokens' cache, whatever its length.
  std::int64_t recent_values = 0;  // in the KV cache's precision
  Bytes pending_bytes = 0;
};

MixerShard shard_mixer(const Model& model, const Mixer& mixer, int tp);

MixerShard shard_kind(const Model& model, const GroupedAttention& attention, int tp);
MixerShard shard_kind(const Model& model, const LatentAttention& latent, int tp);
MixerShard shard_kind(const Model& model, const SparseLatentAttention& sparse, int tp);
MixerShard shard_kind(const Model& model, const BlockSparseAttention& sparse, int tp);
MixerShard shard_kind(const Model& model, const CompressedAttention& attention, int tp);
MixerShard shard_kind(const Model& model, const GatedDeltaNet& delta, int tp);
MixerShard shard_kind(const Model& model, const Mamba2Mixer& mamba, int tp);

/// Such as "attention", "gated delta net" or "no mixer".
std::string_view mixer_name(const Mixer& mixer);

/// Whether it keeps a state for each request, and nothing for each token.
bool is_recurrent(const Mixer& mixer);

/// Why `tp` ranks cannot divide some layer's mixer or dense MLP; empty if they can.
std::string layer_split_fault(const Model& model, int tp);

/// The norms of a layer: half of Model::norms_per_layer go with each half that it has.
int norms_of(const Model& model, const Layer& layer);

}  // namespace kernelsight
