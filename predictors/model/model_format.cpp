// The catalog's format.
#include "predictors/model/model_format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <variant>

#include "predictors/model/engine_rules.hpp"
#include "predictors/model/layers/mixer.hpp"
#include "predictors/model/precision.hpp"
#include "support/text.hpp"
#include "support/value.hpp"

namespace kernelsight {
namespace {

constexpr std::string_view kNotePrefix = "model: ";
constexpr std::string_view kNoteCode = "model_approximated";
constexpr std::string_view kWeightOnly = "_a16";
constexpr std::int64_t kMostVisionParameters = std::int64_t{1} << 42;

/// In the order of WeightPart.
constexpr std::array<std::string_view, 7> kPartKeys = {"attention_input", "attention_output", "recurrent", "dense_mlp",
                                                       "shared_experts",  "experts",          "lm_head"};

int whole(const Value& map, std::string_view key, int most) {
  return static_cast<int>(map.at(key).integer(1, most));
}

int whole_or(const Value& map, std::string_view key, int fallback, int least, int most) {
  const Value* value = map.find(key);
  return value != nullptr ? static_cast<int>(value->integer(least, most)) : fallback;
}

bool flag_or(const Value& map, std::string_view key, bool fallback) {
  const Value* value = map.find(key);
  return value != nullptr ? value->boolean() : fallback;
}

Precision precision_or(const Value& map, std::string_view key, Precision fallback,
                       const std::vector<Precision>& allowed) {
  const Value* value = map.find(key);
  if (value == nullptr)
    return fallback;
  const std::optional<Precision> precision = parse_precision(value->text());
  if (!precision || std::find(allowed.begin(), allowed.end(), *precision) == allowed.end())
    value->fail("must be one of " + precision_list(allowed));
  return *precision;
}

/// Sets `kind` in every layer but those that `exceptions` lists.
void mark_layers(Model& model, bool Layer::* kind, const Value* exceptions) {
  for (Layer& layer : model.layer_kinds)
    layer.*kind = true;
  if (exceptions == nullptr)
    return;
  for (const Value& index : exceptions->items())
    model.layer_kinds[index.integer(0, model.layers - 1)].*kind = false;
}

Value layers_without(const Model& model, bool Layer::* kind) {
  Value indices = Value::list();
  for (int index = 0; index < model.layers; ++index)
    if (!(model.layer_kinds[index].*kind))
      indices.push(index);
  return indices;
}

void read_local(const Value& local, Model& model) {
  local.allow_keys({"window", "chunked", "full_every", "full_layers"});
  model.local_window = whole(local, "window", kMostLength);
  if (flag_or(local, "chunked", false))
    model.local_attention = LocalAttention::kChunked;
  mark_layers(model, &Layer::local, local.find("full_layers"));
  if (const int period = whole_or(local, "full_every", 0, 2, kMostLayers); period > 0)
    for (int index = period - 1; index < model.layers; index += period)
      model.layer_kinds[index].local = false;
}

void read_experts(const Value& experts, Model& model) {
  experts.allow_keys(
      {"count", "per_token", "width", "shared_width", "dense_layers", "latent_width", "groups", "groups_per_token"});
  model.experts = {whole(experts, "count", kMostExperts), whole(experts, "per_token", kMostExperts),
                   whole(experts, "width", kMostWidth), whole_or(experts, "shared_width", 0, 0, kMostWidth)};
  model.experts.latent_width = whole_or(experts, "latent_width", 0, 0, kMostWidth);
  model.experts.groups = whole_or(experts, "groups", 1, 1, model.experts.count);
  model.experts.groups_per_token = whole_or(experts, "groups_per_token", model.experts.groups, 1, model.experts.groups);
  mark_layers(model, &Layer::moe, experts.find("dense_layers"));
}

void read_latent(const Value& latent, Model& model) {
  latent.allow_keys({"q_rank", "kv_rank", "nope_dim", "rope_dim", "value_dim", "output_gate"});
  model.latent = {whole_or(latent, "q_rank", 0, 0, kMostWidth), whole(latent, "kv_rank", kMostWidth),
                  whole(latent, "nope_dim", kMostHeads),        whole(latent, "rope_dim", kMostHeads),
                  whole(latent, "value_dim", kMostHeads),       flag_or(latent, "output_gate", false)};
  model.kv_heads = 1;
  model.head_dim = model.latent.nope_dim + model.latent.rope_dim;
}

void read_vision(const Value& vision, Model& model) {
  vision.allow_keys({"parameters", "width", "patches"});
  model.vision = {vision.at("parameters").integer(0, kMostVisionParameters),
                  whole_or(vision, "width", 0, 0, kMostWidth), whole_or(vision, "patches", 0, 0, kMostLength)};
}

QuantizedParts read_quantized_parts(const Value& map) {
  std::vector<std::string_view> keys = {"attention", "mlp", "int4_group", "weight_only", "draft"};
  keys.insert(keys.end(), kPartKeys.begin(), kPartKeys.end());
  map.allow_keys(keys);
  QuantizedParts parts{flag_or(map, "attention", true), flag_or(map, "mlp", true),
                       whole_or(map, "int4_group", QuantizedParts{}.int4_group, 1, kMostWidth),
                       flag_or(map, "weight_only", false), flag_or(map, "draft", true)};
  for (std::size_t part = 0; part < kPartKeys.size(); ++part) {
    const Value* value = map.find(kPartKeys[part]);
    if (value == nullptr)
      continue;
    std::string_view name = value->text();
    const bool weight_only = name.ends_with(kWeightOnly);
    name.remove_suffix(weight_only ? kWeightOnly.size() : 0);
    const std::optional<Precision> precision = parse_precision(name);
    if (!precision)
      value->fail(fmt::format("must be one of {}, with {} after it for 16-bit arithmetic",
                              precision_list(kWeightPrecisions), kWeightOnly));
    parts.exceptions[static_cast<WeightPart>(part)] = {*precision, weight_only};
  }
  return parts;
}

Value describe_quantized_parts(const QuantizedParts& parts) {
  Value map = Value::map();
  map.set("attention", parts.attention).set("mlp", parts.mlp).set("int4_group", parts.int4_group);
  if (parts.weight_only)
    map.set("weight_only", true);
  if (!parts.draft)
    map.set("draft", false);
  for (const auto& [part, format] : parts.exceptions)
    map.set(kPartKeys.at(static_cast<std::size_t>(part)),
            fmt::format("{}{}", precision_name(format.precision), format.weight_only ? kWeightOnly : ""));
  return map;
}

void read_precisions(const Value& shape, Model& model) {
  model.dtype = precision_or(shape, "dtype", Precision::kBf16, kActivationPrecisions);
  model.weights = precision_or(shape, "weights", model.dtype, kWeightPrecisions);
  model.kv_cache = precision_or(shape, "kv_cache", model.dtype, kCachePrecisions);
  model.state = precision_or(shape, "state", model.dtype, kActivationPrecisions);
  if (const Value* parts = shape.find("quantized"))
    model.quantized = read_quantized_parts(*parts);
  if (const Value* builds = shape.find("builds")) {
    for (const auto& [name, parts] : builds->entries()) {
      const std::optional<Precision> precision = parse_precision(name);
      if (!precision || !is_quantized(*precision))
        parts.fail("a build is named after its precision: fp8, fp8_block, nvfp4, mxfp4 or int4");
      model.builds[*precision] = read_quantized_parts(parts);
    }
  }
}

void describe_precisions(const Model& model, Value& shape) {
  shape.set("dtype", precision_name(model.dtype)).set("weights", precision_name(model.weights));
  shape.set("kv_cache", precision_name(model.kv_cache));
  if (has_state(model))
    shape.set("state", precision_name(model.state));
  if (is_quantized(model.weights))
    shape.set("quantized", describe_quantized_parts(model.quantized));
  Value builds = Value::map();
  for (const auto& [precision, parts] : model.builds)
    builds.set(precision_name(precision), describe_quantized_parts(parts));
  if (!model.builds.empty())
    shape.set("builds", std::move(builds));
}

Value describe_experts(const Model& model) {
  const Experts& experts = model.experts;
  Value map = Value::map();
  map.set("count", experts.count).set("per_token", experts.per_token).set("width", experts.width);
  map.set("shared_width", experts.shared_width);
  if (!needs_layer_kinds(model))
    map.set("dense_layers", layers_without(model, &Layer::moe));
  if (experts.latent_width > 0)
    map.set("latent_width", experts.latent_width);
  if (experts.groups > 1)
    map.set("groups", experts.groups).set("groups_per_token", experts.groups_per_token);
  return map;
}

void check_layer_kinds(const Model& model, const Value& source) {
  bool caches = false;
  bool indexes = false;
  for (const Layer& layer : model.layer_kinds) {
    const auto* attention = std::get_if<GroupedAttention>(&layer.mixer);
    const auto* sparse = std::get_if<SparseLatentAttention>(&layer.mixer);
    if (attention != nullptr && attention->heads % attention->kv_heads != 0)
      source.fail(
          fmt::format("{} attention heads cannot share {} KV heads evenly", attention->heads, attention->kv_heads));
    if (attention != nullptr && attention->borrows_cache && !caches)
      source.fail("a layer borrows its cache, but none before it has one");
    if (sparse != nullptr && sparse->reuses_index && !indexes)
      source.fail("a layer reuses an index, but none before it makes one");
    const MixerShard whole = shard_mixer(model, layer.mixer, 1);
    caches = caches || whole.cached_values > 0;
    indexes = indexes || sparse != nullptr;
  }
  if (!caches)
    source.fail("a model without any attention layer that caches its tokens is not modelled");
}

void warn_of_unmeasured_layers(Model& model) {
  const auto say = [&](std::string_view text) {
    warn(model.warnings, "unmeasured_layers", fmt::format("{}{}", kNotePrefix, text));
  };
  for (const auto& [layer, count] : count_layer_kinds(model, 0, model.layers)) {
    if (std::holds_alternative<Mamba2Mixer>(layer.mixer))
      say("Mamba2's decode scan has no measurements, and is priced from the bytes of its state");
    if (std::holds_alternative<BlockSparseAttention>(layer.mixer))
      say("block-sparse attention has no measurements, and is priced as ordinary attention to as many tokens");
    if (std::holds_alternative<CompressedAttention>(layer.mixer))
      say("compressed attention and hyper-connections have no measurements, and are priced from DeepSeek-V3.2's "
          "kernels");
    if (const auto* delta = std::get_if<GatedDeltaNet>(&layer.mixer); delta != nullptr && delta->decay_rank > 0)
      say("Kimi delta attention has no measurements, and is priced as a gated delta net of its size");
    if (const auto* sparse = std::get_if<SparseLatentAttention>(&layer.mixer);
        sparse != nullptr && sparse->reuses_index)
      say("sparse attention that reuses an earlier layer's index has no measurements, and is priced without its "
          "indexer");
  }
}

}  // namespace

Model read_model_shape(const Value& shape) {
  shape.allow_keys({"name",
                    "aliases",
                    "base",
                    "layers",
                    "hidden",
                    "heads",
                    "kv_heads",
                    "head_dim",
                    "mlp_width",
                    "vocabulary",
                    "max_length",
                    "tied_embeddings",
                    "qk_norm",
                    "qkv_bias",
                    "gated_mlp",
                    "local",
                    "norms_per_layer",
                    "latent",
                    "experts",
                    "dtype",
                    "weights",
                    "kv_cache",
                    "quantized",
                    "notes",
                    "qk_norm_spans_heads",
                    "largest_graph",
                    "kinds",
                    "pattern",
                    "draft",
                    "vision",
                    "layer_embedding",
                    "state",
                    "builds"});
  Model model;
  model.name = shape.find("name") != nullptr ? shape.at("name").text() : "custom";
  model.layers = whole(shape, "layers", kMostLayers);
  model.hidden = whole(shape, "hidden", kMostWidth);
  model.heads = whole(shape, "heads", kMostHeads);
  model.kv_heads = whole_or(shape, "kv_heads", model.heads, 1, kMostHeads);
  model.head_dim = whole_or(shape, "head_dim", model.hidden / model.heads, 1, kMostHeads);
  model.mlp_width = whole(shape, "mlp_width", kMostWidth);
  model.vocabulary = whole(shape, "vocabulary", kMostVocabulary);
  model.max_length = whole(shape, "max_length", kMostLength);
  model.largest_graph = whole_or(shape, "largest_graph", 0, 0, kMostWidth);
  model.layer_embedding = whole_or(shape, "layer_embedding", 0, 0, kMostHeads);
  model.tied_embeddings = flag_or(shape, "tied_embeddings", false);
  model.gated_mlp = flag_or(shape, "gated_mlp", true);
  model.qk_norm = flag_or(shape, "qk_norm", false);
  model.qk_norm_spans_heads = flag_or(shape, "qk_norm_spans_heads", false);
  model.qkv_bias = flag_or(shape, "qkv_bias", false);
  model.norms_per_layer = whole_or(shape, "norms_per_layer", model.norms_per_layer, 1, 4);
  model.layer_kinds.resize(model.layers);
  if (const Value* local = shape.find("local"))
    read_local(*local, model);
  if (const Value* experts = shape.find("experts"))
    read_experts(*experts, model);
  if (const Value* latent = shape.find("latent"))
    read_latent(*latent, model);
  read_layer_kinds(shape, model);
  if (const Value* vision = shape.find("vision"))
    read_vision(*vision, model);
  read_precisions(shape, model);
  if (const Value* notes = shape.find("notes"))
    for (const Value& note : notes->items())
      add_note(model, note.text());
  finish_model(model, shape);
  return model;
}

Value describe_model(const Model& model) {
  Value shape = Value::map();
  shape.set("name", model.name).set("layers", model.layers).set("hidden", model.hidden).set("heads", model.heads);
  shape.set("kv_heads", model.kv_heads).set("head_dim", model.head_dim).set("mlp_width", model.mlp_width);
  shape.set("vocabulary", model.vocabulary).set("max_length", model.max_length);
  shape.set("tied_embeddings", model.tied_embeddings).set("gated_mlp", model.gated_mlp).set("qk_norm", model.qk_norm);
  shape.set("qkv_bias", model.qkv_bias).set("norms_per_layer", model.norms_per_layer);
  if (model.largest_graph > 0)
    shape.set("largest_graph", model.largest_graph);
  if (model.qk_norm_spans_heads)
    shape.set("qk_norm_spans_heads", true);
  if (model.layer_embedding > 0)
    shape.set("layer_embedding", model.layer_embedding);
  if (model.local_window > 0) {
    Value local = Value::map();
    local.set("window", model.local_window).set("chunked", model.local_attention == LocalAttention::kChunked);
    if (!needs_layer_kinds(model))
      local.set("full_layers", layers_without(model, &Layer::local));
    shape.set("local", std::move(local));
  }
  if (model.is_moe())
    shape.set("experts", describe_experts(model));
  if (model.is_latent()) {
    Value latent = Value::map();
    latent.set("q_rank", model.latent.q_rank)
        .set("kv_rank", model.latent.kv_rank)
        .set("nope_dim", model.latent.nope_dim);
    latent.set("rope_dim", model.latent.rope_dim).set("value_dim", model.latent.value_dim);
    if (model.latent.output_gate)
      latent.set("output_gate", true);
    shape.set("latent", std::move(latent));
  }
  describe_layer_kinds(model, shape);
  if (const VisionTower& vision = model.vision; vision.parameters > 0)
    shape.set(
        "vision",
        Value::map().set("parameters", vision.parameters).set("width", vision.width).set("patches", vision.patches));
  describe_precisions(model, shape);
  Value notes = Value::list();
  for (const Warning& warning : model.warnings)
    if (warning.code == kNoteCode)
      notes.push(warning.message.substr(kNotePrefix.size()));
  if (!notes.items().empty())
    shape.set("notes", std::move(notes));
  return shape;
}

void finish_model(Model& model, const Value& source) {
  if (model.head_dim < 1 || model.head_dim > 2 * kMostHeads)
    source.fail(fmt::format("a hidden size of {} over {} heads is no usable head size", model.hidden, model.heads));
  if (model.heads % model.kv_heads != 0)
    source.fail(fmt::format("{} attention heads cannot share {} KV heads evenly", model.heads, model.kv_heads));
  if (model.experts.per_token > model.experts.count)
    source.fail(fmt::format("a token cannot choose {} of {} experts", model.experts.per_token, model.experts.count));
  if (model.is_latent() && model.local_window > 0)
    source.fail("latent attention with a window is not modelled");
  const auto any = [&](bool Layer::* kind) {
    return std::any_of(model.layer_kinds.begin(), model.layer_kinds.end(), [&](const Layer& l) { return l.*kind; });
  };
  if (model.is_moe() && !any(&Layer::moe))
    source.fail("the model has experts, but no layer uses them");
  if (model.local_window > 0 && !any(&Layer::local))
    source.fail("the model has a window, but no layer uses it");
  if (model.max_length < 2)
    source.fail("the model's length must allow a prompt and an output token");
  check_layer_kinds(model, source);
  warn_of_unmeasured_layers(model);
}

void add_note(Model& model, const std::string& note) {
  warn(model.warnings, std::string(kNoteCode), std::string(kNotePrefix) + note);
}

}  // namespace kernelsight
