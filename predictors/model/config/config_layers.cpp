// Which layer of a config.json is of which kind.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <variant>

#include "predictors/model/config/config_keys.hpp"
#include "predictors/model/model_format.hpp"
#include "support/text.hpp"

namespace kernelsight {
namespace {

/// In Nemotron-H a layer is only one of these; elsewhere one of the first four is followed by an MLP or experts.
enum class Block { kFull, kLocal, kDelta, kMamba, kMlp, kExperts };

struct BlockName {
  std::string_view name;
  Block block;
};

constexpr auto kBlockNames = std::to_array<BlockName>({
    {"full_attention", Block::kFull},
    {"attention", Block::kFull},
    {"deepseek_sparse_attention", Block::kFull},
    {"*", Block::kFull},
    {"sliding_attention", Block::kLocal},
    {"chunked_attention", Block::kLocal},
    {"linear_attention", Block::kDelta},
    {"mamba", Block::kMamba},
    {"M", Block::kMamba},
    {"mlp", Block::kMlp},
    {"-", Block::kMlp},
    {"moe", Block::kExperts},
    {"E", Block::kExperts},
});

Block block_named(const ConfigKeys& config, const Value& where, const std::string& name) {
  for (const BlockName& known : kBlockNames)
    if (known.name == name)
      return known.block;
  config.refuse(where, "layers of the kind " + in_quotes(name));
}

/// A list of names, or text with a letter for each layer.
std::vector<Block> read_blocks(const ConfigKeys& config, const Value& given) {
  std::vector<Block> blocks;
  if (given.is_list())
    for (const Value& item : given.items())
      blocks.push_back(block_named(config, item, item.text()));
  else
    for (const char letter : given.text())
      blocks.push_back(block_named(config, given, std::string(1, letter)));
  if (blocks.empty() || std::ssize(blocks) > kMostLayers)
    given.fail(fmt::format("must name from 1 to {} layers", kMostLayers));
  return blocks;
}

/// The kinds that follow from a period, a first windowed layer, or lists of layers.
std::vector<Block> implied_blocks(const ConfigKeys& config, int layers) {
  const Value* pattern = config.find({"sliding_window_pattern", "_sliding_window_pattern"});
  const std::string letters = pattern != nullptr && !parse_number(pattern->text()) ? pattern->text() : "";
  const int period = pattern != nullptr && letters.empty() ? static_cast<int>(pattern->integer(1, kMostLayers)) : 0;
  const int first = config.whole_or({"max_window_layers"}, 0, 0, kMostLayers);
  const int interval = config.whole_or({"full_attention_interval"}, 1, 1, kMostLayers);
  const std::vector<Value>* windowed = config.by_layer({"hybrid_layer_pattern"}, layers);
  std::vector<Block> blocks;
  for (int index = 0; index < layers; ++index) {
    const bool local = windowed != nullptr ? (*windowed)[index].integer(0, 1) == 1
                       : !letters.empty()  ? letters[index % letters.size()] == 'L'
                                           : index >= first && (period == 0 || (index + 1) % period != 0);
    blocks.push_back((index + 1) % interval != 0 ? Block::kDelta : local ? Block::kLocal : Block::kFull);
  }
  if (const Value* attention = config.find({"attn_layer_indices"})) {
    std::fill(blocks.begin(), blocks.end(), Block::kMamba);
    for (const Value& index : attention->items())
      blocks[index.integer(0, layers - 1)] = Block::kFull;
  }
  if (const Value* linear = config.find({"linear_attn_config"});
      linear != nullptr && linear->find("kda_layers") != nullptr)
    for (const Value& number : linear->at("kda_layers").items())
      blocks[number.integer(1, layers) - 1] = Block::kDelta;
  return blocks;
}

std::vector<Block> model_blocks(const ConfigKeys& config, int layers) {
  if (const Value* kinds = config.find({"attn_type_list"}))
    for (const Value& kind : kinds->items())
      if (kind.integer(0, 1) == 0)
        config.refuse(kind, "lightning attention, a kind of linear attention");
  std::vector<Block> blocks = implied_blocks(config, layers);
  if (const Value* named = config.find({"hybrid_override_pattern", "layers_block_type", "layer_types"})) {
    blocks = read_blocks(config, *named);
    if (named->is_list())
      config.by_layer({"hybrid_override_pattern", "layers_block_type", "layer_types"}, layers);
    else if (std::ssize(blocks) != layers)
      named->fail(fmt::format("lists {} layers, but the model has {}", blocks.size(), layers));
    blocks.resize(layers);
  }
  return blocks;
}

void read_expert_sizes(const ConfigKeys& config, Model& model) {
  Experts experts;
  experts.count =
      config.whole_or({"num_local_experts", "num_experts", "n_routed_experts", "moe_num_experts", "num_routed_experts"},
                      0, 0, kMostExperts);
  const ConfigKeys::Names per_token = {"num_experts_per_tok",
                                       "experts_per_token",
                                       "num_experts_per_token",
                                       "moe_topk",
                                       "moe_top_k",
                                       "top_k_experts",
                                       "moe_k"};
  const ConfigKeys::Names width = {"moe_intermediate_size", "expert_intermediate_size", "intermediate_size",
                                   "ffn_hidden_size"};
  const bool stated =
      config.find({"num_local_experts", "num_experts", "n_routed_experts", "moe_num_experts"}) != nullptr;
  if (!config.flag({"enable_moe_block"}, true) || experts.count <= 1) {
    if (stated ||
        config.find({"enable_moe_block"}) != nullptr) {  // the sizes of experts that are switched off mean nothing
      config.find(per_token);
      config.find(width);
    }
    return;
  }
  experts.per_token = config.whole(per_token, kMostExperts);
  experts.width = config.whole(width, kMostWidth);
  const int shared =
      config.whole_or({"n_shared_experts", "num_shared_experts", "moe_num_shared_experts", "num_shared_expert"}, 0, 0,
                      kMostWidth / experts.width);
  experts.shared_width = config.whole_or({"shared_expert_intermediate_size", "shared_intermediate_size",
                                          "moe_shared_expert_intermediate_size", "share_expert_dim"},
                                         shared * experts.width, 0, kMostWidth);
  if (config.flag({"mlp_beside_experts"}, false))
    experts.shared_width = config.whole({"intermediate_size"}, kMostWidth);
  experts.latent_width = config.whole_or({"moe_latent_size", "routed_expert_hidden_size"}, 0, 0, kMostWidth);
  experts.groups = std::max(1, config.whole_or({"n_group", "num_expert_group"}, 1, 0, experts.count));
  experts.groups_per_token =
      std::clamp(config.whole_or({"topk_group"}, experts.groups, 0, kMostExperts), 1, experts.groups);
  model.experts = experts;
}

std::vector<bool> expert_layers(const ConfigKeys& config, int layers) {
  const int first =
      config.whole_or({"first_k_dense_replace", "num_dense_layers", "moe_layer_start_index"}, 0, 0, kMostLayers);
  const int last = config.whole_or({"moe_layer_end_index"}, -1, -1, kMostLayers);
  const int step =
      config.whole_or({"decoder_sparse_step", "interleave_moe_layer_step", "moe_layer_interval"}, 1, 1, kMostLayers);
  const Value* frequency = config.find({"moe_layer_freq"});
  const std::vector<Value>* marks =
      frequency != nullptr && frequency->is_list() ? config.by_layer({"moe_layer_freq"}, layers) : nullptr;
  const int period = marks != nullptr ? 1 : config.whole_or({"moe_layer_freq"}, 1, 1, kMostLayers);
  const std::vector<Value>* types = config.by_layer({"mlp_layer_types"}, layers);
  std::vector<bool> moe(layers);
  for (int index = 0; index < layers; ++index)
    moe[index] = types != nullptr ? (*types)[index].choice({"dense", "sparse"}) == 1
                 : marks != nullptr
                     ? (*marks)[index].integer(0, 1) == 1
                     : index >= first && (last < 0 || index <= last) && index % period == 0 && (index + 1) % step == 0;
  if (const Value* listed = config.find({"moe_layers", "moe_layers_enum"})) {
    const Value indices = listed->is_list() ? *listed : parse_yaml("[" + listed->text() + "]", "moe_layers_enum");
    moe.assign(layers, false);
    for (const Value& index : indices.items())
      moe[index.integer(0, layers - 1)] = true;
  }
  if (const Value* dense = config.find({"mlp_only_layers"}))
    for (const Value& index : dense->items())
      moe[index.integer(0, layers - 1)] = false;
  return moe;
}

void read_mlp_width(const ConfigKeys& config, Model& model, bool has_dense_layers) {
  constexpr int kClassicMlpRatio = 4;
  const ConfigKeys::Names names = {
      "dense_intermediate_size", "intermediate_size_mlp", "intermediate_size", "ffn_dim", "ffn_hidden_size", "n_inner"};
  const int ratio =
      config.whole_or({"expansion_ratio"}, kClassicMlpRatio, 1, kMostWidth / model.hidden + kClassicMlpRatio);
  model.mlp_width =
      config.whole_or(names, has_dense_layers ? ratio * model.hidden : model.experts.width, 1, kMostWidth);
  if (config.flag({"width_counts_both_inputs"}, false))
    model.mlp_width = std::max(1, model.mlp_width / 2);
  if (config.flag({"dense_width_is_shared"}, false))
    model.mlp_width = config.whole_or({"shared_intermediate_size"}, model.mlp_width, 1, kMostWidth);
  if (config.find(names) == nullptr && model.gated_mlp && has_dense_layers && config.find({"block_configs"}) == nullptr)
    add_note(model, "the configuration has no intermediate_size, so it is taken to be 4 x hidden_size");
}

/// Builds the layers of the model and of its draft module.
class LayerMaker {
 public:
  LayerMaker(const ConfigKeys& config, Model& model)
      : config_(config),
        model_(model),
        one_half_(config.flag({"one_half_a_layer"}, false) || config.find({"hybrid_override_pattern"}) != nullptr) {
    const bool slides = config.flag({"use_sliding_window"}, true);
    const int sliding = slides && config.find({"compress_ratios"}) == nullptr
                            ? config.whole_or({"sliding_window", "sliding_window_size"}, 0, 0, kMostLength)
                            : 0;
    const int chunk = config.whole_or({"attention_chunk_size"}, 0, 0, kMostLength);
    chunked_ = chunk > 0 && config.find({"hybrid_layer_pattern"}) == nullptr;
    window_ = chunked_ ? chunk : sliding;
  }

  bool has_one_half() const { return one_half_; }

  /// A dense MLP gets its width later.
  Layer make(Block block, bool moe) {
    const bool feeds = block == Block::kMlp || block == Block::kExperts;
    Layer layer{.moe = block == Block::kExperts || (moe && !feeds && !one_half_)};
    if (layer.moe && !model_.is_moe())
      config_.text().fail("the model's configuration has layers of experts, but no 'n_routed_experts'");
    layer.mlp_width = !layer.moe && (feeds || !one_half_) ? 1 : 0;
    if (block == Block::kMamba ||
        (block == Block::kDelta && config_.find({"mamba_num_heads", "mamba_n_heads"}) != nullptr))
      layer.mixer = read_config_mamba2(config_);
    else if (block == Block::kDelta)
      layer.mixer = read_config_gated_delta(config_);
    else if (!feeds)
      layer.mixer = read_config_attention(config_, model_, block == Block::kLocal && window_ > 0);
    layer.local = block == Block::kLocal && window_ > 0 && window_ < model_.max_length;
    if (layer.local) {
      model_.local_window = window_;
      model_.local_attention = chunked_ ? LocalAttention::kChunked : LocalAttention::kSlidingWindow;
      if (auto* grouped = std::get_if<GroupedAttention>(&layer.mixer))
        grouped->window = window_;
    }
    return layer;
  }

 private:
  const ConfigKeys& config_;
  Model& model_;
  bool one_half_;
  bool chunked_ = false;
  int window_ = 0;
};

}  // namespace

void read_config_layers(const ConfigKeys& config, Model& model) {
  read_expert_sizes(config, model);
  LayerMaker maker(config, model);
  const std::vector<Block> blocks = model_blocks(config, model.layers);
  const std::vector<bool> moe = model.is_moe() ? expert_layers(config, model.layers) : std::vector<bool>(model.layers);
  for (int index = 0; index < model.layers; ++index)
    model.layer_kinds.push_back(maker.make(blocks[index], moe[index]));

  model.draft.count = config.whole_or({"num_nextn_predict_layers", "mtp_num_hidden_layers"}, 0, 0, kMostDraftModules);
  if (model.draft.count > 0) {
    const Value* named = config.find({"mtp_hybrid_override_pattern", "mtp_layers_block_type"});
    std::vector<Block> draft = {Block::kFull};
    if (maker.has_one_half())
      draft.push_back(model.is_moe() ? Block::kExperts : Block::kMlp);
    for (const Block block : named != nullptr ? read_blocks(config, *named) : draft)
      model.draft.layers.push_back(maker.make(block, moe.back()));
  }

  read_mlp_width(config, model,
                 !model.is_moe() || std::any_of(model.layer_kinds.begin(), model.layer_kinds.end(),
                                                [](const Layer& layer) { return layer.mlp_width > 0; }));
  for (std::vector<Layer>* layers : {&model.layer_kinds, &model.draft.layers})
    for (Layer& layer : *layers)
      layer.mlp_width *= model.mlp_width;
  vary_config_layers(config, model);
}

}  // namespace kernelsight
