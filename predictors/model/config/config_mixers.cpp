// The shape of each layer's mixer in a config.json.
#include <fmt/core.h>

#include <algorithm>
#include <variant>

#include "predictors/model/config/config_keys.hpp"
#include "predictors/model/model_format.hpp"

namespace kernelsight {
namespace {

GroupedAttention grouped_attention(const ConfigKeys& config, const Model& model, bool local) {
  GroupedAttention attention{model.heads, model.kv_heads, model.head_dim};
  if (local) {
    attention.heads = config.whole_or({"swa_num_attention_heads"}, model.heads, 1, kMostHeads);
    attention.kv_heads = config.whole_or({"swa_num_key_value_heads"}, model.kv_heads, 1, kMostHeads);
    attention.head_dim = config.whole_or({"swa_head_dim"}, model.head_dim, 1, kMostHeads);
    attention.value_dim = config.whole_or({"swa_v_head_dim", "v_head_dim"}, attention.head_dim, 1, kMostHeads);
    if (const Value* other = config.find({"attention_other_setting"}))
      attention.heads = static_cast<int>(other->at("num_attention_heads").integer(1, kMostHeads));
  } else {
    attention.kv_heads = config.whole_or({"num_global_key_value_heads"}, model.kv_heads, 1, kMostHeads);
    attention.head_dim = config.whole_or({"global_head_dim"}, model.head_dim, 1, kMostHeads);
    attention.value_dim = config.whole_or({"v_head_dim"}, attention.head_dim, 1, kMostHeads);
  }
  attention.output_gate = config.flag({"attn_output_gate", "attention_output_gate"}, false);
  return attention;
}

/// A layer with the window alone.
CompressedAttention compressed_attention(const ConfigKeys& config) {
  return {.q_rank = config.whole({"q_lora_rank"}, kMostWidth),
          .output_rank = config.whole({"o_lora_rank"}, kMostWidth),
          .output_groups = config.whole({"o_groups"}, kMostHeads),
          .window = config.whole({"sliding_window"}, kMostWidth),
          .streams = config.whole_or({"hc_mult"}, 1, 1, kMostStreams)};
}

/// The layers that pool four tokens have an indexer.
void read_compression(const ConfigKeys& config, const Value& ratio, CompressedAttention& attention) {
  attention.ratio = static_cast<int>(ratio.integer(0, kMostHeads));
  if (attention.ratio != 4)
    return;
  attention.top_k = config.whole({"index_topk"}, kMostWidth);
  attention.index_heads = config.whole({"index_n_heads"}, kMostHeads);
  attention.index_dim = config.whole({"index_head_dim"}, kMostHeads);
}

void read_block_sparse_layers(const ConfigKeys& config, const Value& sparse, Model& model) {
  if (const Value* used = sparse.find("use_sparse_attention"); used != nullptr && !used->boolean())
    return;
  const auto size = [&](std::string_view key) { return static_cast<int>(sparse.at(key).integer(1, kMostHeads)); };
  const GroupedAttention usual{model.heads, model.kv_heads, model.head_dim, model.head_dim};
  const BlockSparseAttention mixer{usual, size("sparse_num_index_heads"), size("sparse_index_dim"),
                                   std::min(size("sparse_topk_blocks") * size("sparse_block_size"), kMostWidth)};
  const Value& marks = sparse.at("sparse_attention_freq");
  const Value* without_values = sparse.find("sparse_disable_index_value");
  for (const Value* list : {&marks, without_values})
    if (list != nullptr && std::ssize(list->items()) < model.layers)
      list->fail(fmt::format("lists {} layers, but the model has {}", list->items().size(), model.layers));
  for (int index = 0; index < model.layers; ++index) {
    if (marks.items()[index].integer(0, kMostLayers) == 0)
      continue;
    if (without_values != nullptr && without_values->items()[index].integer(0, 1) == 0)
      config.refuse(*without_values, "block-sparse attention whose indexer has values of its own");
    if (model.layer_kinds[index].mixer != Mixer{usual})
      config.refuse(sparse, "block-sparse attention with a window, a gate or a latent cache");
    model.layer_kinds[index].mixer = mixer;
  }
  for (Layer& layer : model.draft.layers)
    if (layer.has_mixer() && model.layer_kinds.back().mixer == Mixer{mixer})
      layer.mixer = mixer;
}

/// A layer of a model that an architecture search has pruned (Llama-Nemotron).
void read_searched_layer(const ConfigKeys& config, const Value& block, const Model& model, Layer& layer) {
  constexpr int kWidthMultiple = 256;
  constexpr double kMostRatio = 64;
  const auto is_absent = [&](const Value& half) {
    for (const std::string_view key : {"replace_with_linear", "sparsify", "window_length"})
      if (const Value* value = half.find(key); value != nullptr && (value->is_list() || value->text() != "false"))
        config.refuse(*value, fmt::format("layers with {}", key));
    return half.find("no_op") != nullptr && half.at("no_op").boolean();
  };
  const Value& attention = block.at("attention");
  if (is_absent(attention))
    layer.mixer = NoMixer{};
  else if (auto* grouped = std::get_if<GroupedAttention>(&layer.mixer))
    grouped->kv_heads = model.heads / static_cast<int>(attention.at("n_heads_in_group").integer(1, model.heads));
  const Value& ffn = block.at("ffn");
  if (is_absent(ffn)) {
    layer.mlp_width = 0;
  } else if (const Value* width = ffn.find("intermediate_size")) {
    layer.mlp_width = static_cast<int>(width->integer(1, kMostWidth));
  } else {
    const auto columns = static_cast<std::int64_t>(2 * ffn.at("ffn_mult").number(0, kMostRatio) * model.hidden / 3);
    layer.mlp_width = static_cast<int>(ceil_div(columns, kWidthMultiple) * kWidthMultiple);
  }
}

}  // namespace

Mixer read_config_attention(const ConfigKeys& config, const Model& model, bool local) {
  if (config.find({"compress_ratios"}) != nullptr)
    return compressed_attention(config);
  if (!model.is_latent())
    return grouped_attention(config, model, local);
  if (config.find({"index_topk"}) == nullptr)
    return model.latent;
  return SparseLatentAttention{model.latent, config.whole({"index_n_heads"}, kMostHeads),
                               config.whole({"index_head_dim"}, kMostHeads), config.whole({"index_topk"}, kMostLength)};
}

GatedDeltaNet read_config_gated_delta(const ConfigKeys& config) {
  if (const Value* kimi = config.find({"linear_attn_config"})) {
    const auto heads = static_cast<int>(kimi->at("num_heads").integer(1, kMostHeads));
    const auto size = static_cast<int>(kimi->at("head_dim").integer(1, kMostHeads));
    const auto kernel = static_cast<int>(kimi->at("short_conv_kernel_size").integer(1, kMostConvolution));
    const Value* full_rank = kimi->find("use_full_rank_gate");
    return {heads, heads, size, size, kernel, size, full_rank != nullptr && full_rank->boolean() ? 0 : size};
  }
  if (config.find({"linear_num_key_heads", "linear_num_value_heads"}) == nullptr)
    config.refuse(config.text(), "a kind of linear attention other than the gated delta net");
  return {config.whole({"linear_num_key_heads"}, kMostHeads), config.whole({"linear_num_value_heads"}, kMostHeads),
          config.whole({"linear_key_head_dim"}, kMostHeads), config.whole({"linear_value_head_dim"}, kMostHeads),
          config.whole_or({"linear_conv_kernel_dim"}, GatedDeltaNet{}.conv_kernel, 1, kMostConvolution)};
}

Mamba2Mixer read_config_mamba2(const ConfigKeys& config) {
  const Mamba2Mixer usual;
  return {config.whole({"mamba_num_heads", "mamba_n_heads"}, kMostHeads),
          config.whole({"mamba_head_dim", "mamba_d_head"}, kMostHeads),
          config.whole({"ssm_state_size", "mamba_d_state", "mamba_state_dim"}, kMostHeads),
          config.whole({"n_groups", "mamba_n_groups", "mamba_num_groups"}, kMostHeads),
          config.whole_or({"conv_kernel", "mamba_d_conv"}, usual.conv_kernel, 1, kMostConvolution),
          config.whole_or({"chunk_size", "mamba_chunk_size"}, usual.chunk, 1, kMostHeads)};
}

void vary_config_layers(const ConfigKeys& config, Model& model) {
  const std::vector<Value>* searched = config.by_layer({"block_configs"}, model.layers);
  const std::vector<Value>* heads = config.by_layer({"num_attention_heads_per_layer"}, model.layers);
  const std::vector<Value>* kv_heads = config.by_layer({"num_key_value_heads_per_layer"}, model.layers);
  const std::vector<Value>* indexers = config.by_layer({"indexer_types"}, model.layers);
  const Value* index_pattern = config.find({"index_topk_pattern"});
  const int index_period = config.whole_or({"index_topk_freq"}, 1, 1, kMostLayers);
  const int index_offset = config.whole_or({"index_skip_topk_offset"}, 2, 0, kMostLayers);
  const std::vector<Value>* ratios = config.by_layer({"compress_ratios"}, model.layers);
  const int borrowing = config.whole_or({"num_kv_shared_layers"}, 0, 0, model.layers - 1);
  for (int index = 0; index < model.layers; ++index) {
    Layer& layer = model.layer_kinds[index];
    if (auto* grouped = std::get_if<GroupedAttention>(&layer.mixer)) {
      if (heads != nullptr)
        grouped->heads = static_cast<int>((*heads)[index].integer(1, kMostHeads));
      if (kv_heads != nullptr)
        grouped->kv_heads = static_cast<int>((*kv_heads)[index].integer(1, kMostHeads));
      grouped->borrows_cache = index >= model.layers - borrowing;
      if (grouped->borrows_cache && config.flag({"use_double_wide_mlp"}, false))
        layer.mlp_width *= 2;
    }
    if (auto* sparse = std::get_if<SparseLatentAttention>(&layer.mixer))
      sparse->reuses_index = indexers != nullptr        ? (*indexers)[index].choice({"full", "shared"}) == 1
                             : index_pattern != nullptr ? index_pattern->text().find('S', index) == std::size_t(index)
                                                        : std::max(index - index_offset + 1, 0) % index_period != 0;
    if (auto* compressed = std::get_if<CompressedAttention>(&layer.mixer); compressed != nullptr && ratios != nullptr)
      read_compression(config, (*ratios)[index], *compressed);
    if (searched != nullptr)
      read_searched_layer(config, (*searched)[index], model, layer);
  }
  if (const Value* sparse = config.find({"sparse_attention_config"}))
    read_block_sparse_layers(config, *sparse, model);
}

}  // namespace kernelsight
