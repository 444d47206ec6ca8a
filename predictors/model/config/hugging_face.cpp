// Reading the shape from a Hugging Face config.json.
#include <fmt/core.h>

#include <algorithm>

#include "predictors/model/config/config_keys.hpp"
#include "predictors/model/model_format.hpp"
#include "predictors/model/precision.hpp"
#include "support/text.hpp"

namespace kernelsight {
namespace {

int read_layer_count(const ConfigKeys& config) {
  const ConfigKeys::Names names = {"num_hidden_layers", "n_layer", "n_layers", "num_layers"};
  const Value* kinds = config.find({"hybrid_override_pattern", "layers_block_type"});
  if (kinds == nullptr || config.find(names) != nullptr)
    return config.whole(names, kMostLayers);
  const std::size_t count = kinds->is_list() ? kinds->items().size() : kinds->text().size();
  return static_cast<int>(std::clamp<std::size_t>(count, 1, kMostLayers));
}

int read_kv_heads(const ConfigKeys& config, int heads) {
  const int stated = config.whole_or({"num_key_value_heads", "num_kv_heads", "n_head_kv", "n_kv_heads", "kv_n_heads",
                                      "multi_query_group_num", "num_attention_groups", "num_query_groups"},
                                     heads, 1, kMostHeads);
  return config.flag({"multi_query"}, false) && !config.flag({"new_decoder_architecture"}, false) ? 1 : stated;
}

/// vLLM stretches the length by a rope_scaling factor, except in schemes whose stated length already has it.
int read_max_length(const ConfigKeys& config) {
  const int stated = config.whole({"max_position_embeddings", "n_positions", "max_seq_len", "seq_length",
                                   "max_sequence_length", "model_max_length", "max_seq_length"},
                                  kMostLength);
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

void read_config_latent(const ConfigKeys& config, Model& model) {
  if (config.find({"kv_lora_rank"}) == nullptr)
    return;
  model.latent = {config.whole_or({"q_lora_rank"}, 0, 0, kMostWidth),
                  config.whole({"kv_lora_rank"}, kMostWidth),
                  config.whole({"qk_nope_head_dim"}, kMostHeads),
                  config.whole({"qk_rope_head_dim"}, kMostHeads),
                  config.whole_or({"v_head_dim"}, std::max(1, model.hidden / model.heads), 1, kMostHeads),
                  config.flag({"mla_use_output_gate"}, false)};
  model.kv_heads = 1;
  model.head_dim = model.latent.nope_dim + model.latent.rope_dim;
  if (config.whole_or({"qk_head_dim"}, model.head_dim, 1, 2 * kMostHeads) != model.head_dim)
    config.find({"qk_head_dim"})->fail("must be qk_nope_head_dim + qk_rope_head_dim");
}

void read_config_precisions(const ConfigKeys& config, const Value* quantization_file, Model& model) {
  // vLLM serves a float32 checkpoint in 16 bits unless told otherwise.
  const Value* dtype = config.find({"torch_dtype", "dtype"});
  if (dtype != nullptr && parse_precision(dtype->text()) == Precision::kFp16)
    model.dtype = Precision::kFp16;
  model.weights = model.kv_cache = model.state = model.dtype;
  const Value* state = config.find({"mamba_ssm_cache_dtype", "mamba_ssm_dtype", "state_dtype"});
  if (state != nullptr && has_state(model) && parse_precision(state->text()) == Precision::kFp32)
    model.state = Precision::kFp32;
  // ModelOpt's own file says more than the block that it puts in config.json.
  const Value* block = config.find({"quantization_config", "compression_config"});
  const Value* method = block != nullptr ? block->find("quant_method") : nullptr;
  if (quantization_file != nullptr && (method == nullptr || method->text().starts_with("modelopt")))
    block = quantization_file;
  if (block != nullptr)
    read_quantization(*block, model);
  if (config.find({"compress_ratios"}) != nullptr)
    model.kv_cache = Precision::kFp8;  // as the model was trained
  const Value* experts = config.find({"expert_dtype"});
  if (experts != nullptr && experts->text() == "fp4" && model.weights == Precision::kFp8Block)
    model.quantized.exceptions[WeightPart::kExperts] = {Precision::kMxfp4};
}

}  // namespace

Model read_hugging_face_config(const Value& root, const Value* quantization_file, const std::string& name) {
  const ConfigKeys config(root);
  config.refuse_other_architectures();
  Model model;
  model.name = !name.empty() ? name : config.type().empty() ? "custom" : "custom " + config.type();
  model.layers = read_layer_count(config);
  model.hidden = config.whole({"hidden_size", "n_embd", "d_model", "n_embed"}, kMostWidth);
  model.heads = config.whole({"num_attention_heads", "n_head", "n_heads"}, kMostHeads);
  model.kv_heads = read_kv_heads(config, model.heads);
  model.head_dim =
      config.whole_or({"head_dim", "attention_head_dim", "kv_channels"}, model.hidden / model.heads, 1, kMostHeads);
  model.vocabulary = config.whole({"vocab_size", "padded_vocab_size"}, kMostVocabulary);
  model.max_length = read_max_length(config);
  model.layer_embedding = config.whole_or({"hidden_size_per_layer_input"}, 0, 0, kMostHeads);
  model.largest_graph = config.whole_or({"largest_graph"}, 0, 0, kMostWidth);
  model.tied_embeddings = config.flag({"tie_word_embeddings"}, false);
  const Value* activation = config.find({"mlp_hidden_act", "hidden_act"});
  model.gated_mlp = config.flag({"gated_mlp"}, activation == nullptr || activation->text() != "relu2");
  model.qk_norm = config.flag({"use_qk_norm", "qk_layernorm"}, false);
  const Value* norm_type = config.find({"qk_norm_type"});
  model.qk_norm_spans_heads = model.qk_norm && norm_type != nullptr && norm_type->text() == "per_layer";
  model.qkv_bias = config.flag({"attention_bias"}, false);
  model.norms_per_layer = config.whole_or({"norms_per_layer"}, model.norms_per_layer, 1, 4);
  read_config_latent(config, model);
  read_config_layers(config, model);
  read_config_encoders(config, model);
  config.refuse_unread_shapes(model);
  read_config_precisions(config, quantization_file, model);
  if (config.whole_or({"attn_res_block_size"}, 0, 0, kMostLayers) > 0)
    add_note(model, "attention over the outputs of earlier layers (attention residuals) is taken to cost nothing");
  if (!config.is_known_family())
    add_note(model,
             fmt::format("model_type {} is unknown, so whatever its keys leave unsaid is taken to be as in Llama",
                         in_quotes(config.type())));
  finish_model(model, root);
  return model;
}

}  // namespace kernelsight
