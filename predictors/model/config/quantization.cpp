// Reading a checkpoint's precisions from the blocks that fp8, AWQ, GPTQ, compressed-tensors, ModelOpt and Quark write.
// Each scheme is laid over the modules that it names; a part then takes the format that most of its layers have.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "predictors/model/config/module_patterns.hpp"
#include "predictors/model/layers/mixer.hpp"
#include "predictors/model/model_format.hpp"
#include "predictors/model/precision.hpp"
#include "support/text.hpp"
#include "support/value.hpp"

namespace kernelsight {
namespace {

constexpr int kNvfp4Group = 16;

/// ModelOpt's names and other methods' that are no name of a precision. `stand_in` says what is not exact.
struct NamedScheme {
  std::string_view name;
  WeightFormat format;
  std::string_view stand_in;
};

constexpr std::string_view kAsBlockFp8 = "mxfp8 is priced as block fp8, whose weights are 3% smaller";
constexpr std::string_view kAsWeightOnly = "4-bit weights with 8-bit activations are priced with 16-bit arithmetic";
constexpr auto kNamedSchemes = std::to_array<NamedScheme>({
    {"fp8_per_channel_per_token", {Precision::kFp8}, ""},
    {"fp8_pb_wo", {Precision::kFp8Block}, ""},  // in spite of its name, engines quantise the activations
    {"fp8_block_scales", {Precision::kFp8Block}, ""},
    {"mxfp8", {Precision::kFp8Block}, kAsBlockFp8},
    {"nvfp4_awq", {Precision::kNvfp4}, ""},
    {"w4a16_nvfp4", {Precision::kNvfp4, true}, ""},
    {"w4a8_nvfp4_fp8", {Precision::kNvfp4, true}, kAsWeightOnly},
    {"w4a16_mxfp4", {Precision::kMxfp4}, ""},
    {"w4a8_mxfp4_fp8", {Precision::kMxfp4}, ""},
    {"w4a8_mxfp4_mxfp8", {Precision::kMxfp4}, ""},
    {"w4a16_awq", {Precision::kInt4}, ""},
    {"w4a16_gptq", {Precision::kInt4}, ""},
    {"int4_awq", {Precision::kInt4}, ""},
    {"auto-round", {Precision::kInt4}, ""},
    {"w4a8_awq", {Precision::kInt4}, kAsWeightOnly},
    {"w4afp8", {Precision::kInt4}, kAsWeightOnly},
});

std::string lower_text(const Value& map, std::string_view key) {
  const Value* value = map.find(key);
  return value != nullptr ? lower(value->text()) : "";
}

/// A group size of -1 means one scale for a whole row. 0: none is given.
int group_size(const Value& map, const Model& model) {
  const Value* given = map.find("group_size");
  const std::int64_t group = given != nullptr ? given->integer(-1, kMostWidth) : 0;
  return group < 0 ? model.hidden : static_cast<int>(group);
}

WeightFormat int4_format(const Value& map, Model& model) {
  if (const int group = group_size(map, model); group > 0)
    model.quantized.int4_group = group;
  return {Precision::kInt4};
}

WeightFormat named_format(const Value& map, const std::string& name, Model& model) {
  const auto* const named = std::find_if(kNamedSchemes.data(), kNamedSchemes.data() + kNamedSchemes.size(),
                                         [&](const NamedScheme& scheme) { return scheme.name == name; });
  const bool listed = named != kNamedSchemes.data() + kNamedSchemes.size();
  WeightFormat format = listed ? named->format : WeightFormat{parse_precision(name).value_or(model.dtype)};
  if (!is_quantized(format.precision))
    map.fail(fmt::format("{} quantisation is not modelled; fp8, nvfp4, mxfp4 and int4 are", in_quotes(name)));
  if (listed && !named->stand_in.empty())
    add_note(model, std::string(named->stand_in));
  if (format.precision == Precision::kInt4) {
    if (const Value* bits = map.find("bits"); bits != nullptr && bits->integer(1, 32) != 4)
      bits->fail(fmt::format("int{} weights are not modelled", bits->text()));
    return int4_format(map, model);
  }
  if (format.precision == Precision::kFp8 && map.find("weight_block_size") != nullptr)
    format.precision = Precision::kFp8Block;
  return format;
}

/// One scheme of compressed-tensors or Quark, which give the type of the weights and of the activations.
WeightFormat typed_format(const Value& weights, bool is_float, std::int64_t bits, bool has_activations, Model& model) {
  const int group = group_size(weights, model);
  const std::string layout = lower_text(weights, "strategy") + lower_text(weights, "qscheme");
  if (is_float && bits == 8) {
    if (layout.ends_with("group"))
      add_note(model, std::string(kAsBlockFp8));
    return {layout.ends_with("block") || layout.ends_with("group") ? Precision::kFp8Block : Precision::kFp8,
            !has_activations};
  }
  if (is_float && bits == 4)
    return group == kNvfp4Group ? WeightFormat{Precision::kNvfp4, !has_activations} : WeightFormat{Precision::kMxfp4};
  if (bits != 4)
    weights.fail(fmt::format("{}{} weights are not modelled", is_float ? "fp" : "int", bits));
  if (has_activations)
    add_note(model, std::string(kAsWeightOnly));
  return int4_format(weights, model);
}

WeightFormat quark_format(const Value& scheme, Model& model) {
  const Value* given = scheme.find("weight");
  if (given == nullptr)
    return {model.dtype};
  const Value& weights = given->is_list() && !given->items().empty() ? given->items().back() : *given;
  const std::string type = lower(weights.at("dtype").text());
  const std::size_t digit = type.find_first_of("2345678");
  if (digit == std::string::npos || type.find("16") != std::string::npos)
    return {model.dtype};
  return typed_format(weights, type.find("fp") != std::string::npos, type[digit] - '0',
                      scheme.find("input_tensors") != nullptr, model);
}

/// The format of each part in each layer.
class FormatTable {
 public:
  explicit FormatTable(Model& model) : model_(model) {
    for (int index = 0; index < model.layers; ++index) {
      const Layer& layer = model.layer_kinds[index];
      const auto add = [&](bool present, WeightPart part) {
        if (present)
          formats_[part][index] = {model.dtype};
      };
      add(layer.has_mixer(), is_recurrent(layer.mixer) ? WeightPart::kRecurrent : WeightPart::kAttention);
      add(layer.has_mixer() && !is_recurrent(layer.mixer), WeightPart::kAttentionOutput);
      add(layer.mlp_width > 0, WeightPart::kMlp);
      add(layer.moe && model.experts.shared_width > 0, WeightPart::kSharedExperts);
      add(layer.moe, WeightPart::kExperts);
    }
    formats_[WeightPart::kLmHead][0] = {model.dtype};
  }

  void apply(const std::string& pattern, WeightFormat format) {
    const bool low = is_quantized(format.precision);
    const ModuleSet modules = modules_named(pattern, model_, !low);
    const WeightPart largest = model_.is_moe() ? WeightPart::kExperts : WeightPart::kMlp;
    if ((modules.layer == ModuleSet::kDraft || modules.layer == ModuleSet::kEveryLayer) &&
        modules.parts.contains(largest))
      draft_ = low;
    uneven_ = uneven_ || (modules.layer == ModuleSet::kSomeLayers && !modules.parts.empty());
    // A scheme for a range of layers stands for all of them; an exemption for a range is taken to be of a few.
    const bool everywhere = modules.layer == ModuleSet::kEveryLayer || (modules.layer == ModuleSet::kSomeLayers && low);
    for (auto& [part, layers] : formats_) {
      if (!modules.parts.contains(part))
        continue;
      if (everywhere)
        for (auto& [index, held] : layers)
          held = format;
      else if (layers.contains(modules.layer))
        layers[modules.layer] = format;
    }
  }

  void store() {
    std::map<WeightPart, WeightFormat> usual;
    for (const auto& [part, layers] : formats_)
      usual[part] = commonest(layers);
    const auto is_low = [&](WeightPart part) { return usual.contains(part) && is_quantized(usual.at(part).precision); };
    std::optional<WeightFormat> main;
    for (const WeightPart part :
         {WeightPart::kExperts, WeightPart::kMlp, WeightPart::kSharedExperts, WeightPart::kAttention,
          WeightPart::kRecurrent, WeightPart::kAttentionOutput, WeightPart::kLmHead})
      if (!main && is_low(part))
        main = usual.at(part);
    if (uneven_)
      add_note(model_, "the few layers that the checkpoint leaves unquantised are priced like the rest");
    if (!main)
      return;
    model_.weights = main->precision;
    QuantizedParts& parts = model_.quantized;
    const WeightPart mlp = usual.contains(WeightPart::kMlp) ? WeightPart::kMlp : WeightPart::kSharedExperts;
    parts.attention = is_low(WeightPart::kAttention);
    parts.mlp = is_low(mlp) || !usual.contains(mlp);
    parts.weight_only = main->weight_only;
    parts.draft = draft_ || model_.draft.count == 0;
    const EngineSettings engine{.dtype = model_.dtype, .weights = model_.weights};
    for (const auto& [part, format] : usual)
      if (format != weight_format(model_, engine, part))
        parts.exceptions[part] = format;
  }

 private:
  WeightFormat commonest(const std::map<int, WeightFormat>& layers) {
    std::map<std::pair<Precision, bool>, int> votes;
    for (const auto& [index, format] : layers)
      ++votes[{format.precision, format.weight_only}];
    uneven_ = uneven_ || votes.size() > 1;
    const auto most = std::max_element(votes.rbegin(), votes.rend(),
                                       [](const auto& a, const auto& b) { return a.second < b.second; });
    return {most->first.first, most->first.second};
  }

  Model& model_;
  std::map<WeightPart, std::map<int, WeightFormat>> formats_;
  bool draft_ = false;
  bool uneven_ = false;
};

/// A scheme for every linear layer goes first, since one that names its targets overrides it.
void apply_groups(const Value& groups, Model& model, FormatTable& table) {
  if (groups.entries().empty())
    groups.fail("names no scheme");
  for (const bool general : {true, false}) {
    for (const auto& [name, group] : groups.entries()) {
      const Value* weights = group.find("weights");
      if (weights == nullptr)
        continue;
      const WeightFormat format =
          typed_format(*weights, lower_text(*weights, "type") == "float", weights->at("num_bits").integer(1, 32),
                       group.find("input_activations") != nullptr, model);
      const Value* targets = group.find("targets");
      for (const Value& target : targets != nullptr ? targets->items() : std::vector<Value>{"Linear"})
        if ((target.text() == "Linear") == general)
          table.apply(target.text(), format);
    }
  }
}

void apply_schemes(const Value& quantization, Model& model, FormatTable& table) {
  const std::string algorithm = lower_text(quantization, "quant_algo");
  const Value* groups = quantization.find("config_groups");
  const bool cache_only = quantization.find("kv_cache_scheme") != nullptr && algorithm.empty() &&
                          lower_text(quantization, "quant_method") == "compressed-tensors" &&
                          (groups == nullptr || groups->entries().empty());
  if (cache_only)
    return;
  if (const Value* layers = quantization.find("quantized_layers")) {
    for (const auto& [name, scheme] : layers->entries())
      table.apply(name, named_format(scheme, lower_text(scheme, "quant_algo"), model));
  } else if (groups != nullptr && (algorithm.empty() || algorithm == "mixed_precision")) {
    apply_groups(*groups, model, table);
  } else if (const Value* global = quantization.find("global_quant_config")) {
    table.apply("*", quark_format(*global, model));
    if (const Value* others = quantization.find("layer_quant_config"))
      for (const auto& [pattern, scheme] : others->entries())
        table.apply(pattern, quark_format(scheme, model));
  } else if (algorithm == "mixed_precision") {
    quantization.fail("MIXED_PRECISION needs the quantized_layers of the checkpoint's hf_quant_config.json");
  } else if (!algorithm.empty() || quantization.find("kv_cache_quant_algo") == nullptr) {
    const WeightFormat format =
        named_format(quantization, algorithm.empty() ? lower_text(quantization, "quant_method") : algorithm, model);
    table.apply("*", format);
    if (lower_text(quantization, "lm_head") == "true")
      table.apply("lm_head", format);
  }
}

void read_cache_precision(const Value& quantization, Model& model) {
  const Value* scheme = quantization.find("kv_cache_scheme");
  const Value* exported = quantization.find("export");
  const Value* quark = exported != nullptr ? exported->find("kv_cache_group") : nullptr;
  std::string name = lower_text(quantization, "kv_cache_quant_algo");
  if (scheme != nullptr)
    name = !scheme->is_map() ? lower(scheme->text()) : lower_text(*scheme, "num_bits") == "4" ? "fp4" : "fp8";
  if (quark != nullptr && !quark->items().empty())
    name = "fp8";
  if (name.empty() || name == "none")
    return;
  model.kv_cache = Precision::kFp8;
  if (parse_precision(name) != Precision::kFp8)
    add_note(model,
             fmt::format("the checkpoint's {} KV cache is not modelled, and is taken to be fp8", in_quotes(name)));
}

}  // namespace

void read_quantization(const Value& outer, Model& model) {
  const Value* inner = outer.find("quantization");
  const Value& quantization = inner != nullptr ? *inner : outer;
  FormatTable table(model);
  apply_schemes(quantization, model, table);
  for (const std::string_view key :
       {"modules_to_not_convert", "ignore", "ignored_layers", "exclude_modules", "exclude"})
    if (const Value* patterns = quantization.find(key))
      for (const Value& pattern : patterns->items())
        table.apply(pattern.text(), {model.dtype});
  if (const Value* rules = quantization.find("dynamic"); rules != nullptr && rules->is_map()) {  // GPTQModel's
    for (const auto& [pattern, settings] : rules->entries()) {
      if (pattern.starts_with("-:"))
        table.apply(pattern.substr(2), {model.dtype});
      else if (const Value* bits = settings.is_map() ? settings.find("bits") : nullptr; bits && bits->text() != "4")
        bits->fail("integer weights of this width are not modelled; int4 is");
    }
  }
  table.store();
  // The method that gpt-oss brought quantises the routed experts alone.
  if (lower_text(quantization, "quant_method") == "mxfp4" && model.is_moe())
    model.quantized = {.attention = false, .mlp = false};
  read_cache_precision(quantization, model);
}

}  // namespace kernelsight
