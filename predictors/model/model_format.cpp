// The catalog's format.
#include "predictors/model/model_format.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "predictors/model/engine_rules.hpp"
#include "predictors/model/precision.hpp"
#include "support/value.hpp"

namespace kernelsight {
namespace {

constexpr std::string_view kNotePrefix = "model: ";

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
  experts.allow_keys({"count", "per_token", "width", "shared_width", "dense_layers"});
  model.experts = {whole(experts, "count", kMostExperts), whole(experts, "per_token", kMostExperts),
                   whole(experts, "width", kMostWidth), whole_or(experts, "shared_width", 0, 0, kMostWidth)};
  mark_layers(model, &Layer::moe, experts.find("dense_layers"));
}

void read_latent(const Value& latent, Model& model) {
  latent.allow_keys({"q_rank", "kv_rank", "nope_dim", "rope_dim", "value_dim"});
  model.latent = {whole_or(latent, "q_rank", 0, 0, kMostWidth), whole(latent, "kv_rank", kMostWidth),
                  whole(latent, "nope_dim", kMostHeads), whole(latent, "rope_dim", kMostHeads),
                  whole(latent, "value_dim", kMostHeads)};
  model.kv_heads = 1;
  model.head_dim = model.latent.nope_dim + model.latent.rope_dim;
}

void read_precisions(const Value& shape, Model& model) {
  model.dtype = precision_or(shape, "dtype", Precision::kBf16, kActivationPrecisions);
  model.weights = precision_or(shape, "weights", model.dtype, kWeightPrecisions);
  model.kv_cache = precision_or(shape, "kv_cache", model.dtype, kCachePrecisions);
  if (const Value* parts = shape.find("quantized")) {
    parts->allow_keys({"attention", "mlp", "int4_group"});
    model.quantized = {flag_or(*parts, "attention", true), flag_or(*parts, "mlp", true),
                       whole_or(*parts, "int4_group", model.quantized.int4_group, 1, kMostWidth)};
  }
}

}  // namespace

Model read_model_shape(const Value& shape) {
  shape.allow_keys({"name",         "aliases",         "base",      "layers",    "hidden",
                    "heads",        "kv_heads",        "head_dim",  "mlp_width", "vocabulary",
                    "max_length",   "tied_embeddings", "qk_norm",   "qkv_bias",  "gated_mlp",
                    "local",        "norms_per_layer", "latent",    "experts",   "dtype",
                    "weights",      "kv_cache",        "quantized", "notes",     "qk_norm_spans_heads",
                    "largest_graph"});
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
  for (Layer& layer : model.layer_kinds)
    layer = usual_layer(model, layer.local, layer.moe);
  read_precisions(shape, model);
  if (const Value* notes = shape.find("notes"))
    for (const Value& note : notes->items())
      add_note(model, note.text());
  check_model(model, shape);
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
  if (model.local_window > 0)
    shape.set("local", Value::map()
                           .set("window", model.local_window)
                           .set("chunked", model.local_attention == LocalAttention::kChunked)
                           .set("full_layers", layers_without(model, &Layer::local)));
  if (model.is_moe())
    shape.set("experts", Value::map()
                             .set("count", model.experts.count)
                             .set("per_token", model.experts.per_token)
                             .set("width", model.experts.width)
                             .set("shared_width", model.experts.shared_width)
                             .set("dense_layers", layers_without(model, &Layer::moe)));
  if (model.is_latent())
    shape.set("latent", Value::map()
                            .set("q_rank", model.latent.q_rank)
                            .set("kv_rank", model.latent.kv_rank)
                            .set("nope_dim", model.latent.nope_dim)
                            .set("rope_dim", model.latent.rope_dim)
                            .set("value_dim", model.latent.value_dim));
  shape.set("dtype", precision_name(model.dtype)).set("weights", precision_name(model.weights));
  shape.set("kv_cache", precision_name(model.kv_cache));
  if (is_quantized(model.weights))
    shape.set("quantized", Value::map()
                               .set("attention", model.quantized.attention)
                               .set("mlp", model.quantized.mlp)
                               .set("int4_group", model.quantized.int4_group));
  Value notes = Value::list();
  for (const Warning& warning : model.warnings)
    notes.push(warning.message.substr(kNotePrefix.size()));
  if (!model.warnings.empty())
    shape.set("notes", std::move(notes));
  return shape;
}

void check_model(const Model& model, const Value& source) {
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
}

void add_note(Model& model, const std::string& note) {
  warn(model.warnings, "model_approximated", std::string(kNotePrefix) + note);
}

}  // namespace kernelsight
