// The catalog's keys for layers that differ: `kinds`, `pattern` and `draft`.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <variant>

#include "predictors/model/model_format.hpp"
#include "support/text.hpp"
#include "support/value.hpp"

namespace kernelsight {
namespace {

/// A key of a kind's map. It must be given if the kind's default is below `least`.
template <class Kind>
struct KindKey {
  std::string_view name;
  int Kind::* number = nullptr;
  int least = 1;
  int most = kMostHeads;
  bool Kind::* flag = nullptr;
};

constexpr auto kAttentionKeys = std::to_array<KindKey<GroupedAttention>>({
    {"heads", &GroupedAttention::heads},
    {"kv_heads", &GroupedAttention::kv_heads},
    {"head_dim", &GroupedAttention::head_dim},
    {"value_dim", &GroupedAttention::value_dim, 0},
    {.name = "output_gate", .flag = &GroupedAttention::output_gate},
    {.name = "borrows_cache", .flag = &GroupedAttention::borrows_cache},
});
constexpr auto kSparseKeys = std::to_array<KindKey<SparseLatentAttention>>({
    {"index_heads", &SparseLatentAttention::index_heads},
    {"index_dim", &SparseLatentAttention::index_dim},
    {"top_k", &SparseLatentAttention::top_k, 1, kMostLength},
    {.name = "reuses_index", .flag = &SparseLatentAttention::reuses_index},
});
constexpr auto kBlockSparseKeys = std::to_array<KindKey<BlockSparseAttention>>({
    {"index_heads", &BlockSparseAttention::index_heads},
    {"index_dim", &BlockSparseAttention::index_dim},
    {"top_k", &BlockSparseAttention::top_k, 1, kMostWidth},
});
constexpr auto kCompressedKeys = std::to_array<KindKey<CompressedAttention>>({
    {"q_rank", &CompressedAttention::q_rank, 1, kMostWidth},
    {"output_rank", &CompressedAttention::output_rank, 1, kMostWidth},
    {"output_groups", &CompressedAttention::output_groups},
    {"window", &CompressedAttention::window, 1, kMostWidth},
    {"ratio", &CompressedAttention::ratio, 0},
    {"top_k", &CompressedAttention::top_k, 0, kMostWidth},
    {"index_heads", &CompressedAttention::index_heads, 0},
    {"index_dim", &CompressedAttention::index_dim, 0},
    {"streams", &CompressedAttention::streams, 1, kMostStreams},
});
constexpr auto kDeltaKeys = std::to_array<KindKey<GatedDeltaNet>>({
    {"key_heads", &GatedDeltaNet::key_heads},
    {"value_heads", &GatedDeltaNet::value_heads},
    {"key_dim", &GatedDeltaNet::key_dim},
    {"value_dim", &GatedDeltaNet::value_dim},
    {"conv_kernel", &GatedDeltaNet::conv_kernel, 1, kMostConvolution},
    {"decay_rank", &GatedDeltaNet::decay_rank, 0},
    {"gate_rank", &GatedDeltaNet::gate_rank, 0},
});
constexpr auto kMambaKeys = std::to_array<KindKey<Mamba2Mixer>>({
    {"heads", &Mamba2Mixer::heads},
    {"head_dim", &Mamba2Mixer::head_dim},
    {"state_size", &Mamba2Mixer::state_size},
    {"groups", &Mamba2Mixer::groups},
    {"conv_kernel", &Mamba2Mixer::conv_kernel, 1, kMostConvolution},
    {"chunk", &Mamba2Mixer::chunk},
});

template <class Kind, std::size_t Count>
Kind read_kind_keys(const Value& map, const std::array<KindKey<Kind>, Count>& keys, Kind kind) {
  std::vector<std::string_view> names;
  names.reserve(Count);
  for (const KindKey<Kind>& key : keys)
    names.push_back(key.name);
  map.allow_keys(names);
  for (const KindKey<Kind>& key : keys) {
    const bool given = map.find(key.name) != nullptr;
    if (key.flag != nullptr && given)
      kind.*key.flag = map.at(key.name).boolean();
    else if (key.number != nullptr && (given || kind.*key.number < key.least))
      kind.*key.number = static_cast<int>(map.at(key.name).integer(key.least, key.most));
  }
  return kind;
}

template <class Kind, std::size_t Count>
Value describe_kind_keys(const Kind& kind, const std::array<KindKey<Kind>, Count>& keys) {
  Value map = Value::map();
  for (const KindKey<Kind>& key : keys) {
    if (key.flag != nullptr && kind.*key.flag)
      map.set(key.name, true);
    else if (key.number != nullptr && kind.*key.number > 0)
      map.set(key.name, kind.*key.number);
  }
  return map;
}

Mixer read_mixer(const Value& kind, const Model& model, bool local) {
  const std::vector<std::string_view> names = {"attention",  "sparse",      "block_sparse",
                                               "compressed", "gated_delta", "mamba2"};
  if (std::count_if(names.begin(), names.end(), [&](std::string_view name) { return kind.find(name) != nullptr; }) > 1)
    kind.fail("a layer has only one of attention, sparse, block_sparse, compressed, gated_delta and mamba2");
  if (const Value* keys = kind.find("attention"); keys != nullptr && !model.is_latent()) {
    const GroupedAttention usual{model.heads, model.kv_heads, model.head_dim, 0, local ? model.local_window : 0};
    GroupedAttention attention = read_kind_keys(*keys, kAttentionKeys, usual);
    attention.value_dim = attention.value_dim > 0 ? attention.value_dim : attention.head_dim;
    return attention;
  }
  if (local)
    kind.fail("only attention that is not latent can be local");
  if (const Value* keys = kind.find("attention")) {
    if (!keys->entries().empty())
      keys->fail("takes no keys in a model with `latent`, which gives its shape");
    return model.latent;
  }
  if (const Value* keys = kind.find("sparse")) {
    if (!model.is_latent())
      keys->fail("sparse attention needs the model's `latent`");
    return read_kind_keys(*keys, kSparseKeys, SparseLatentAttention{model.latent});
  }
  if (const Value* keys = kind.find("block_sparse"))
    return read_kind_keys(*keys, kBlockSparseKeys,
                          BlockSparseAttention{{model.heads, model.kv_heads, model.head_dim, model.head_dim}});
  if (const Value* keys = kind.find("compressed"))
    return read_kind_keys(*keys, kCompressedKeys, CompressedAttention{});
  if (const Value* keys = kind.find("gated_delta"))
    return read_kind_keys(*keys, kDeltaKeys, GatedDeltaNet{});
  if (const Value* keys = kind.find("mamba2"))
    return read_kind_keys(*keys, kMambaKeys, Mamba2Mixer{});
  return NoMixer{};
}

/// `moe` is what the layer has if its kind does not say.
Layer read_layer_kind(const Value& kind, const Model& model, bool moe) {
  kind.allow_keys({"attention", "sparse", "block_sparse", "compressed", "gated_delta", "mamba2", "local", "mlp"});
  const bool local = kind.find("local") != nullptr && kind.at("local").boolean();
  if (local && model.local_window == 0)
    kind.fail("a local layer needs the model's `local: {window}`");
  Layer layer{local, moe, read_mixer(kind, model, local), moe ? 0 : model.mlp_width};
  const Value* mlp = kind.find("mlp");
  if (mlp == nullptr)
    return layer;
  const bool is_width = parse_number(mlp->text()).has_value();
  const std::size_t choice = is_width ? 0 : mlp->choice({"none", "dense", "experts"});
  layer.moe = choice == 2;
  layer.mlp_width = is_width ? static_cast<int>(mlp->integer(1, kMostWidth)) : choice == 1 ? model.mlp_width : 0;
  if (layer.moe && !model.is_moe())
    mlp->fail("the model has no `experts`");
  return layer;
}

/// The kinds that a pattern names: by a letter each, or in a list.
std::vector<const Value*> kinds_in(const Value& pattern, const Value& shape) {
  std::vector<std::string> names;
  if (pattern.is_list())
    for (const Value& item : pattern.items())
      names.push_back(item.text());
  else
    for (const char letter : pattern.text())
      names.emplace_back(1, letter);
  std::erase(names, " ");
  if (names.empty() || std::ssize(names) > kMostLayers)
    pattern.fail(fmt::format("must name from 1 to {} layers", kMostLayers));
  std::vector<const Value*> kinds;
  for (const std::string& name : names) {
    kinds.push_back(shape.at("kinds").find(name));
    if (kinds.back() == nullptr)
      pattern.fail(fmt::format("`kinds` has no {}", in_quotes(name)));
  }
  return kinds;
}

Value describe_layer_kind(const Layer& layer, const Model& model) {
  Value kind = Value::map();
  if (const auto* attention = std::get_if<GroupedAttention>(&layer.mixer))
    kind.set("attention", describe_kind_keys(*attention, kAttentionKeys));
  else if (std::holds_alternative<LatentAttention>(layer.mixer))
    kind.set("attention", Value::map());
  else if (const auto* sparse = std::get_if<SparseLatentAttention>(&layer.mixer))
    kind.set("sparse", describe_kind_keys(*sparse, kSparseKeys));
  else if (const auto* blocks = std::get_if<BlockSparseAttention>(&layer.mixer))
    kind.set("block_sparse", describe_kind_keys(*blocks, kBlockSparseKeys));
  else if (const auto* compressed = std::get_if<CompressedAttention>(&layer.mixer))
    kind.set("compressed", describe_kind_keys(*compressed, kCompressedKeys));
  else if (const auto* delta = std::get_if<GatedDeltaNet>(&layer.mixer))
    kind.set("gated_delta", describe_kind_keys(*delta, kDeltaKeys));
  else if (const auto* mamba = std::get_if<Mamba2Mixer>(&layer.mixer))
    kind.set("mamba2", describe_kind_keys(*mamba, kMambaKeys));
  if (layer.local)
    kind.set("local", true);
  if (layer.mlp_width > 0 && layer.mlp_width != model.mlp_width)
    return kind.set("mlp", layer.mlp_width);
  return kind.set("mlp", layer.moe ? "experts" : layer.mlp_width > 0 ? "dense" : "none");
}

Layer usual_draft_layer(const Model& model) {
  return usual_layer(model, false, model.layer_kinds.back().moe);
}

}  // namespace

void read_layer_kinds(const Value& shape, Model& model) {
  for (Layer& layer : model.layer_kinds)
    layer = usual_layer(model, layer.local, layer.moe);
  if (shape.find("pattern") != nullptr || shape.find("kinds") != nullptr) {
    const std::vector<const Value*> kinds = kinds_in(shape.at("pattern"), shape);
    for (int index = 0; index < model.layers; ++index)
      model.layer_kinds[index] = read_layer_kind(*kinds[index % kinds.size()], model, model.layer_kinds[index].moe);
  }
  const Value* draft = shape.find("draft");
  if (draft == nullptr)
    return;
  draft->allow_keys({"modules", "pattern"});
  const Value* modules = draft->find("modules");
  model.draft.count = modules != nullptr ? static_cast<int>(modules->integer(0, kMostDraftModules)) : 1;
  if (model.draft.count == 0)
    return;
  if (const Value* pattern = draft->find("pattern"))
    for (const Value* kind : kinds_in(*pattern, shape))
      model.draft.layers.push_back(read_layer_kind(*kind, model, model.layer_kinds.back().moe));
  else
    model.draft.layers = {usual_draft_layer(model)};
}

bool needs_layer_kinds(const Model& model) {
  return (model.draft.count > 0 && model.draft.layers != std::vector{usual_draft_layer(model)}) ||
         std::any_of(model.layer_kinds.begin(), model.layer_kinds.end(),
                     [&](const Layer& layer) { return layer != usual_layer(model, layer.local, layer.moe); });
}

void describe_layer_kinds(const Model& model, Value& shape) {
  constexpr std::size_t kLetters = 26;
  Value draft = Value::map().set("modules", model.draft.count);
  if (needs_layer_kinds(model)) {
    std::vector<Layer> distinct;
    Value kinds = Value::map();
    const auto names_of = [&](const std::vector<Layer>& layers) {
      std::vector<std::string> names;
      for (const Layer& layer : layers) {
        const auto at = static_cast<std::size_t>(std::find(distinct.begin(), distinct.end(), layer) - distinct.begin());
        names.push_back(at < kLetters ? std::string(1, static_cast<char>('A' + at)) : fmt::format("K{}", at));
        if (at == distinct.size()) {
          distinct.push_back(layer);
          kinds.set(names.back(), describe_layer_kind(layer, model));
        }
      }
      return distinct.size() <= kLetters ? Value(join(names, "")) : Value::list({names.begin(), names.end()});
    };
    shape.set("pattern", names_of(model.layer_kinds));
    draft.set("pattern", names_of(model.draft.layers));
    shape.set("kinds", std::move(kinds));
  }
  if (model.draft.count > 0)
    shape.set("draft", std::move(draft));
}

}  // namespace kernelsight
