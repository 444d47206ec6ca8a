// Reading the shape from a Hugging Face config.json.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <initializer_list>

#include "predictors/model/model_format.hpp"
#include "predictors/model/precision.hpp"
#include "support/text.hpp"
#include "support/value.hpp"

namespace kernelsight {
namespace {

/// What a family's code fixes or assumes, and its config.json so leaves unsaid.
struct Family {
  std::string_view types;
  std::string_view defaults;
};

constexpr std::array<Family, 17> kFamilies = {{
    {"llama mistral ministral mixtral phi3 phimoe granite granitemoe internlm2 internlm3 stablelm olmo olmo2 olmoe glm "
     "smollm3 deepseek deepseek_v2 deepseek_v3 kimi_k2 minimax_m2 glm4_moe",
     "{}"},
    {"qwen2 qwen2_moe qwen2_vl qwen2_vl_text qwen2_5_vl qwen2_5_vl_text",
     "{attention_bias: true, use_sliding_window: false}"},
    {"qwen3 qwen3_moe qwen3_vl qwen3_vl_text qwen3_vl_moe qwen3_vl_moe_text",
     "{use_qk_norm: true, use_sliding_window: false}"},
    {"llama4 llama4_text", "{sliding_window_pattern: 4, n_shared_experts: 1, attention_chunk_size: 8192}"},
    {"gpt_oss", "{largest_graph: 1024}"},
    {"gemma", "{tie_word_embeddings: true}"},
    {"gemma2", "{tie_word_embeddings: true, norms_per_layer: 4, sliding_window_pattern: 2}"},
    {"gemma3 gemma3_text",
     "{tie_word_embeddings: true, norms_per_layer: 4, sliding_window_pattern: 6, use_qk_norm: true, head_dim: 256, "
     "num_attention_heads: 8, num_key_value_heads: 4, vocab_size: 262208, max_position_embeddings: 131072}"},
    {"glm4", "{norms_per_layer: 4}"},
    {"cohere", "{tie_word_embeddings: true, norms_per_layer: 1}"},
    {"cohere2", "{tie_word_embeddings: true, norms_per_layer: 1, sliding_window_pattern: 4}"},
    {"phi", "{gated_mlp: false, norms_per_layer: 1, attention_bias: true}"},
    {"gptj", "{gated_mlp: false, norms_per_layer: 1}"},
    {"gpt_neox nemotron", "{gated_mlp: false}"},
    {"gpt2 gpt_bigcode opt starcoder2", "{gated_mlp: false, tie_word_embeddings: true, attention_bias: true}"},
    {"bloom mpt", "{gated_mlp: false, tie_word_embeddings: true, seq_length: 2048}"},
    {"falcon",
     "{gated_mlp: false, tie_word_embeddings: true, norms_per_layer: 1, multi_query: true, seq_length: 2048}"},
}};

/// Keys that give away an architecture that is not modelled, by how they start.
struct Giveaway {
  std::string_view key;
  std::string_view feature;
};

constexpr std::array<Giveaway, 13> kGiveaways = {{
    {"linear_", "linear attention"},
    {"attn_type_list", "linear attention"},
    {"mamba", "state-space (Mamba) layers"},
    {"ssm_", "state-space (Mamba) layers"},
    {"state_size", "state-space (Mamba) layers"},
    {"hybrid_override_pattern", "state-space (Mamba) layers"},
    {"index_topk", "sparse attention"},
    {"block_configs", "layers of differing shapes"},
    {"hybrid_layer_pattern", "layers of differing shapes"},
    {"num_kv_shared_layers", "a KV cache shared between layers"},
    {"cross_attention_layers", "cross-attention"},
    {"is_encoder_decoder", "an encoder and cross-attention"},
    {"attention_hidden_size", "recurrent (RWKV) layers"},
}};

using Keys = std::initializer_list<std::string_view>;

const Value* find_in_any_case(const Value& map, std::string_view key) {
  if (map.is_null())
    return nullptr;
  for (const auto& [name, value] : map.entries())
    if (name.size() == key.size() && lower(name) == key && !value.is_null())
      return &value;
  return nullptr;
}

/// Looks a key up in the text model's part of the file, then at its top, then in the family's defaults.
class Config {
 public:
  explicit Config(const Value& root) : root_(root) {
    if (!root.is_map())
      root.fail("a config.json holds one object, with keys such as hidden_size");
    for (const std::string_view key : {"text_config", "llm_config", "language_config"})
      if (const Value* nested = root.find(key))
        text_ = nested;
    if (const Value* named = find({"model_type"}))
      type_ = lower(named->text());
    for (const Family& family : kFamilies) {
      const std::vector<std::string> types = split(family.types, ' ');
      if (std::find(types.begin(), types.end(), type_) != types.end())
        defaults_ = parse_yaml(family.defaults, type_);
    }
  }

  const Value& text() const { return *text_; }
  const std::string& type() const { return type_; }
  bool is_known_family() const { return defaults_.is_map(); }

  const Value* find(Keys keys) const {
    for (const Value* map : {text_, &root_, &defaults_})
      for (const std::string_view key : keys)
        if (const Value* value = find_in_any_case(*map, key))
          return value;
    return nullptr;
  }

  int whole(Keys keys, int most) const {
    const Value* value = find(keys);
    if (value == nullptr)
      text_->fail(fmt::format("the model's configuration has no '{}'", *keys.begin()));
    return static_cast<int>(value->integer(1, most));
  }

  int whole_or(Keys keys, int fallback, int least, int most) const {
    const Value* value = find(keys);
    return value != nullptr ? static_cast<int>(value->integer(least, most)) : fallback;
  }

  bool flag(Keys keys, bool fallback) const {
    const Value* value = find(keys);
    return value != nullptr ? value->boolean() : fallback;
  }

 private:
  const Value& root_;
  const Value* text_ = &root_;
  std::string type_;
  Value defaults_;
};

[[noreturn]] void refuse(const Config& config, const Value& where, std::string_view feature) {
  where.fail(fmt::format("this {} model uses {}, which is not modelled", config.type(), feature));
}

bool is_off(const Value& value) {
  if (value.is_list() || value.is_map())
    return false;
  return value.is_null() || value.text() == "false" || value.text() == "0";
}

void refuse_other_architectures(const Config& config, const Value& root) {
  for (const auto& [key, value] : config.text().entries())
    for (const Giveaway& giveaway : kGiveaways)
      if (key.starts_with(giveaway.key) && !is_off(value))
        refuse(config, value, giveaway.feature);
  const Value* classes = root.find("architectures");
  if (classes == nullptr || !classes->is_list() || classes->items().empty())
    return;
  const std::string& name = classes->items().front().text();
  const bool generates = name.find("CausalLM") != std::string::npos || name.find("LMHead") != std::string::npos ||
                         name.find("Generation") != std::string::npos || name.find("Chat") != std::string::npos;
  if (!generates)
    classes->fail(fmt::format("{} is not modelled: only decoders that generate text are", name));
}

int read_kv_heads(const Config& config, int heads) {
  if (config.flag({"multi_query"}, false) && !config.flag({"new_decoder_architecture"}, false))
    return 1;
  return config.whole_or({"num_key_value_heads", "num_kv_heads", "n_head_kv", "multi_query_group_num"}, heads, 1,
                         kMostHeads);
}

/// vLLM stretches the length by a rope_scaling factor, except in schemes whose stated length already has it.
int read_max_length(const Config& config) {
  const int stated = config.whole(
      {"max_position_embeddings", "n_positions", "max_seq_len", "seq_length", "max_sequence_length"}, kMostLength);
  const Value* scaling = config.find({"rope_scaling", "rope_parameters"});
  if (scaling == nullptr || scaling->find("factor") == nullptr || config.type().starts_with("gemma3"))
    return stated;
  const Value* named = scaling->find("rope_type") != nullptr ? scaling->find("rope_type") : scaling->find("type");
  const std::string scheme = named != nullptr ? named->text() : "";
  if (scheme != "yarn" && scheme != "linear" && scheme != "dynamic")
    return stated;
  const Value* original = scheme == "yarn" ? scaling->find("original_max_position_embeddings") : nullptr;
  const double base = original != nullptr ? static_cast<double>(original->integer(1, kMostLength)) : stated;
  return static_cast<int>(std::min<double>(base * scaling->at("factor").number(1, kMostLength), kMostLength));
}

void read_local_layers(const Config& config, Model& model) {
  const int chunk = config.whole_or({"attention_chunk_size"}, 0, 0, kMostLength);
  const bool slides = config.flag({"use_sliding_window"}, true);
  const int window = chunk > 0 ? chunk : slides ? config.whole_or({"sliding_window"}, 0, 0, kMostLength) : 0;
  const Value* types = config.find({"layer_types"});
  if (types != nullptr && std::ssize(types->items()) != model.layers)
    types->fail(fmt::format("lists {} layers, but the model has {}", types->items().size(), model.layers));
  const int period = types != nullptr ? 0 : config.whole_or({"sliding_window_pattern"}, 0, 1, kMostLayers);
  const int first = config.whole_or({"max_window_layers"}, 0, 0, kMostLayers);
  for (int index = 0; index < model.layers; ++index) {
    bool local = index >= first && (period == 0 || (index + 1) % period != 0);
    if (types != nullptr) {
      const Value& type = types->items()[index];
      local = type.text() == "sliding_attention" || type.text() == "chunked_attention";
      if (!local && type.text() != "full_attention" && type.text() != "attention")
        refuse(config, type, join(split(type.text(), '_'), " "));
    }
    if (!local || window == 0 || window >= model.max_length)
      continue;
    model.layer_kinds[index].local = true;
    model.local_window = window;
    if (chunk > 0)
      model.local_attention = LocalAttention::kChunked;
  }
}

void read_experts(const Config& config, Model& model) {
  const int count =
      config.whole_or({"num_local_experts", "num_experts", "n_routed_experts", "moe_num_experts"}, 0, 0, kMostExperts);
  if (count <= 1)
    return;
  Experts& experts = model.experts;
  experts.count = count;
  experts.per_token = config.whole({"num_experts_per_tok", "experts_per_token", "moe_topk", "moe_k"}, kMostExperts);
  experts.width = config.whole({"moe_intermediate_size", "intermediate_size"}, kMostWidth);
  const int shared = config.whole_or({"n_shared_experts", "num_shared_experts"}, 0, 0, kMostWidth / experts.width);
  experts.shared_width = config.whole_or({"shared_expert_intermediate_size", "shared_intermediate_size"},
                                         shared * experts.width, 0, kMostWidth);
  const int first = config.whole_or({"first_k_dense_replace"}, 0, 0, kMostLayers);
  const int frequency = config.whole_or({"moe_layer_freq"}, 1, 1, kMostLayers);
  const int step = config.whole_or({"decoder_sparse_step", "interleave_moe_layer_step"}, 1, 1, kMostLayers);
  for (int index = first; index < model.layers; ++index)
    model.layer_kinds[index].moe = index % frequency == 0 && (index + 1) % step == 0;
  if (const Value* dense = config.find({"mlp_only_layers"}))
    for (const Value& index : dense->items())
      model.layer_kinds[index.integer(0, model.layers - 1)].moe = false;
}

void read_latent(const Config& config, Model& model) {
  if (config.find({"kv_lora_rank"}) == nullptr)
    return;
  model.latent = {config.whole_or({"q_lora_rank"}, 0, 0, kMostWidth), config.whole({"kv_lora_rank"}, kMostWidth),
                  config.whole({"qk_nope_head_dim"}, kMostHeads), config.whole({"qk_rope_head_dim"}, kMostHeads),
                  config.whole({"v_head_dim"}, kMostHeads)};
  model.kv_heads = 1;
  model.head_dim = model.latent.nope_dim + model.latent.rope_dim;
}

void read_precisions(const Config& config, const Value* quantization_file, Model& model) {
  // vLLM serves a float32 checkpoint in 16 bits unless told otherwise.
  const Value* dtype = config.find({"torch_dtype", "dtype"});
  if (dtype != nullptr && parse_precision(dtype->text()) == Precision::kFp16)
    model.dtype = Precision::kFp16;
  model.weights = model.kv_cache = model.dtype;
  if (const Value* quantization = config.find({"quantization_config", "compression_config"}))
    read_quantization(*quantization, model);
  else if (quantization_file != nullptr)
    read_quantization(*quantization_file, model);
}

}  // namespace

Model read_hugging_face_config(const Value& root, const Value* quantization_file, const std::string& name) {
  constexpr int kClassicMlpRatio = 4;
  const Config config(root);
  refuse_other_architectures(config, root);
  Model model;
  model.name = !name.empty() ? name : config.type().empty() ? "custom" : "custom " + config.type();
  model.layers = config.whole({"num_hidden_layers", "n_layer", "n_layers", "num_layers"}, kMostLayers);
  model.hidden = config.whole({"hidden_size", "n_embd", "d_model", "n_embed"}, kMostWidth);
  model.heads = config.whole({"num_attention_heads", "n_head", "n_heads"}, kMostHeads);
  model.kv_heads = read_kv_heads(config, model.heads);
  model.head_dim = config.whole_or({"head_dim", "kv_channels"}, model.hidden / model.heads, 1, kMostHeads);
  model.vocabulary = config.whole({"vocab_size", "padded_vocab_size"}, kMostVocabulary);
  model.max_length = read_max_length(config);
  model.largest_graph = config.whole_or({"largest_graph"}, 0, 0, kMostWidth);
  model.tied_embeddings = config.flag({"tie_word_embeddings"}, false);
  model.gated_mlp = config.flag({"gated_mlp"}, true);
  model.qk_norm = config.flag({"use_qk_norm", "qk_layernorm"}, false);
  const Value* norm_type = config.find({"qk_norm_type"});
  model.qk_norm_spans_heads = model.qk_norm && norm_type != nullptr && norm_type->text() == "per_layer";
  model.qkv_bias = config.flag({"attention_bias"}, false);
  model.norms_per_layer = config.whole_or({"norms_per_layer"}, model.norms_per_layer, 1, 4);
  model.layer_kinds.resize(model.layers);
  read_local_layers(config, model);
  read_experts(config, model);
  read_latent(config, model);
  const Keys width = {"intermediate_size_mlp", "intermediate_size", "ffn_dim", "ffn_hidden_size", "n_inner"};
  const bool all_experts =
      std::all_of(model.layer_kinds.begin(), model.layer_kinds.end(), [](const Layer& layer) { return layer.moe; });
  const int usual_width = all_experts ? model.experts.width : kClassicMlpRatio * model.hidden;
  model.mlp_width = config.whole_or(width, usual_width, 1, kMostWidth);
  if (config.find(width) == nullptr && model.gated_mlp && !all_experts)
    add_note(model, "the configuration has no intermediate_size, so it is taken to be 4 x hidden_size");
  for (Layer& layer : model.layer_kinds)
    layer = usual_layer(model, layer.local, layer.moe);
  read_precisions(config, quantization_file, model);
  if (root.find("vision_config") != nullptr || &config.text() != &root)
    add_note(model, "the vision part is left out");
  if (!config.is_known_family())
    add_note(model, fmt::format("model_type '{}' is unknown, so it is priced as a Llama-style decoder", config.type()));
  check_model(model, root);
  return model;
}

}  // namespace kernelsight
