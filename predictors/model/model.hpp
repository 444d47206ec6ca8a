// A decoder-only transformer's shape, and the catalog of them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "predictors/model/engine_settings.hpp"
#include "predictors/model/layers/layer.hpp"
#include "support/error.hpp"

namespace kernelsight {

class Value;

/// What a local layer attends to: the last `local_window` tokens, or the current chunk of that many (Llama 4).
enum class LocalAttention { kSlidingWindow, kChunked };

struct Experts {
  int count = 0;  // 0: a dense model
  int per_token = 0;
  int width = 0;
  int shared_width = 0;  // of the experts that every token passes through, added up
  int latent_width = 0;  // the routed experts' inputs and outputs are projected to this size; 0: they have `hidden`
  int groups = 1;        // the router picks a token's experts from at most groups_per_token of these equal groups
  int groups_per_token = 1;
};

/// The weights that a checkpoint may hold in a precision of their own.
enum class WeightPart {
  kAttention,  // all projections but the last
  kAttentionOutput,
  kRecurrent,
  kMlp,
  kSharedExperts,
  kExperts,
  kLmHead,
  kNeverQuantized,
};

struct WeightFormat {
  Precision precision = Precision::kBf16;
  bool weight_only = false;  // an fp8 or fp4 matrix that is multiplied in 16 bits, as int4 always is

  bool operator==(const WeightFormat&) const = default;
};

/// The linear layers that a quantised checkpoint holds in its low precision. Routed experts are, and the LM head is
/// not, unless they are among the exceptions. weight_format() in precision.hpp applies these rules.
struct QuantizedParts {
  bool attention = true;  // every mixer's projections
  bool mlp = true;        // dense MLPs and shared experts
  int int4_group = 128;   // weights that share a scale
  bool weight_only = false;
  bool draft = true;  // otherwise the whole draft module has 16 bits
  std::map<WeightPart, WeightFormat> exceptions;
};

/// The checkpoint's own layers for multi-token prediction.
struct DraftModule {
  int count = 0;  // 0: it has none
  std::vector<Layer> layers;
};

/// An image encoder. It takes memory; its time is not modelled.
struct VisionTower {
  std::int64_t parameters = 0;  // with its projector; 0: a text model
  int width = 0;                // values that the start-up pass holds at once for each patch
  int patches = 0;              // of the largest input, which that pass encodes
};

/// heads, kv_heads, head_dim, latent and mlp_width are those of the usual layer; `layer_kinds` has each layer's own.
struct Model {
  std::string name;
  int layers = 0;
  int hidden = 0;
  int heads = 0;
  int kv_heads = 0;
  int head_dim = 0;
  int mlp_width = 0;
  int vocabulary = 0;
  int max_length = 0;
  int layer_embedding = 0;  // width of a further embedding of each token for each layer (Gemma 4's small models)
  int largest_graph = 0;  // tokens: the max_cudagraph_capture_size that vLLM sets for this family; 0 for its usual rule
  bool tied_embeddings = false;
  bool gated_mlp = true;
  bool qk_norm = false;
  bool qk_norm_spans_heads = false;  // one norm over all heads, whose sum of squares crosses the TP ranks
  bool qkv_bias = false;
  int norms_per_layer = 2;  // 1 where attention and the MLP run in parallel, 4 where each has a norm after it too
  int local_window = 0;     // 0: every layer attends to everything
  LocalAttention local_attention = LocalAttention::kSlidingWindow;
  LatentAttention latent;
  Experts experts;
  std::vector<Layer> layer_kinds;  // one for each layer
  DraftModule draft;
  VisionTower vision;

  // The checkpoint's precisions.
  Precision dtype = Precision::kBf16;
  Precision weights = Precision::kBf16;
  Precision kv_cache = Precision::kBf16;
  Precision state = Precision::kBf16;  // of the recurrent layers' matrices
  QuantizedParts quantized;
  std::map<Precision, QuantizedParts> builds;  // the same model as published in other precisions

  Warnings warnings;

  bool is_moe() const { return experts.count > 0; }
  bool is_latent() const { return latent.kv_rank > 0; }

  /// How many of a decode's `context` tokens (the new one included) a local layer reads; 0 without such layers.
  int local_context(int context) const {
    if (context <= local_window)
      return context;
    if (local_window == 0 || local_attention == LocalAttention::kSlidingWindow)
      return local_window;
    return (context - 1) % local_window + 1;
  }
};

struct LayerCount {
  Layer layer;
  int count = 0;
};

/// The distinct layers among `count` from `first` on, in order of appearance.
std::vector<LayerCount> count_layer_kinds(const Model& model, int first, int count);

/// Whether any layer keeps a recurrent state.
bool has_state(const Model& model);

/// The layer that the model's heads, latent and mlp_width describe.
Layer usual_layer(const Model& model, bool local, bool moe);

/// One pass of the engine's drafter, as a model whose formats under the same `engine` are the drafter's. It shares the
/// target's embedding and LM head, and starts with a projection from 2 x hidden to hidden in 16 bits. It has no layers
/// where drafting is off or priced by cost. Throws InputError if the model lacks the module that is asked for.
Model drafter_model(const Model& model, const EngineSettings& engine);

/// With the vision tower, and without the draft module, as publishers count.
std::int64_t count_parameters(const Model& model);
/// Those that one token passes through.
std::int64_t count_active_parameters(const Model& model);

std::vector<Model> model_catalog();

/// By catalog name or a common spelling ("llama-3.1-70b", "Meta-Llama-3.1-70B-Instruct"). A `models_folder` of
/// `<org>--<name>/config.json` is tried first. Throws InputError with the nearest name, or the missing feature.
Model find_model(std::string_view name, const std::string& models_folder = "");

/// Reads a Hugging Face config.json, or the folder that holds one.
Model load_model_config(const std::string& path);

/// A name, a path, or an inline map: in the catalog's format, or the content of a config.json.
Model read_model(const Value& value, const std::string& models_folder = "");

/// The model in the catalog's format, which read_model reads back.
Value describe_model(const Model& model);

}  // namespace kernelsight
