#include "predictors/model/config/module_patterns.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "support/text.hpp"

namespace kernelsight {
namespace {

class PatternWords {
 public:
  explicit PatternWords(const std::string& pattern)
      : text_(lower(pattern.starts_with("re:") ? pattern.substr(3) : pattern)) {
    // Any number of digits is any layer; a single digit picks some.
    constexpr std::pair<std::string_view, std::string_view> kDigits[] = {
        {"\\d", "[0-9]"}, {"[0-9]+", "*"}, {"[0-9]*", "*"}, {"[0-9]{", "*{"}};
    for (const auto& [written, meant] : kDigits)
      for (std::size_t at = text_.find(written); at != std::string::npos; at = text_.find(written))
        text_.replace(at, written.size(), meant);
    std::erase(text_, '\\');
    std::string spaced = text_;
    std::replace_if(spaced.begin(), spaced.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
    words_ = split(spaced, ' ');
    std::erase(words_, "");
  }

  bool contains(std::string_view part) const { return text_.find(part) != std::string::npos; }
  bool has(std::initializer_list<std::string_view> wanted) const {
    return std::find_first_of(words_.begin(), words_.end(), wanted.begin(), wanted.end()) != words_.end();
  }
  bool ends_in(std::string_view word) const { return !words_.empty() && words_.back() == word; }

  /// It names no module inside a layer.
  bool is_whole() const {
    return std::all_of(words_.begin(), words_.end(), [](const std::string& word) {
      return parse_number(word) || word == "model" || word == "language" || word == "backbone" || word == "layers" ||
             word == "mtp" || word == "mixer" || word == "linear";
    });
  }

  int layer(int layers) const {
    if (has({"mtp"}) && !contains("|"))
      return ModuleSet::kDraft;
    constexpr std::string_view kBefore = "layers.";
    const std::size_t at = text_.find(kBefore);
    if (at == std::string::npos)
      return ModuleSet::kEveryLayer;
    const std::string_view rest = std::string_view(text_).substr(at + kBefore.size());
    unsigned number = 0;
    if (std::from_chars(rest.data(), rest.data() + rest.size(), number).ec == std::errc{})
      return number < static_cast<unsigned>(layers) ? static_cast<int>(number) : ModuleSet::kDraft;
    const bool picks = (rest.starts_with('(') || rest.starts_with('[')) && !rest.starts_with("(*");
    return picks ? ModuleSet::kSomeLayers : ModuleSet::kEveryLayer;
  }

 private:
  std::string text_;
  std::vector<std::string> words_;
};

/// Norms, routers, encoders and the like, which take no part's precision.
bool names_small_module(const PatternWords& words) {
  return !words.contains("|") &&
         (words.contains("norm") || words.contains("vis") || words.contains("index") || words.ends_in("gate") ||
          words.has({"audio", "embed", "embeddings", "projector", "router", "conv1d", "bias", "latent", "routed"}));
}

/// Kimi calls its linear attention self_attn too.
bool has_channel_decay(const Model& model) {
  return std::any_of(model.layer_kinds.begin(), model.layer_kinds.end(), [](const Layer& layer) {
    const auto* delta = std::get_if<GatedDeltaNet>(&layer.mixer);
    return delta != nullptr && delta->decay_rank > 0;
  });
}

void add_mixer_parts(const PatternWords& words, const Model& model, std::set<WeightPart>& parts) {
  const bool projects = words.has({"proj"});
  const bool linear = words.contains("linear_attn") || words.has({"mamba"}) || (projects && words.has({"in", "out"}));
  if (linear && !words.has({"a", "b", "ba"}))
    parts.insert(WeightPart::kRecurrent);
  const bool specific = projects && words.has({"q", "k", "v", "kv", "qkv", "qkvo", "o", "g"});
  const bool attention = words.contains("self_attn") || (!linear && (specific || words.has({"attn", "attention"})));
  if (attention && (!specific || words.has({"q", "qkv", "qkvo"}))) {
    parts.insert(WeightPart::kAttention);
    if (has_channel_decay(model))
      parts.insert(WeightPart::kRecurrent);
  }
  if (attention && (!specific || words.has({"o", "qkvo"})))
    parts.insert(WeightPart::kAttentionOutput);
}

void add_feed_forward_parts(const PatternWords& words, bool in_expert_layer, bool exempts,
                            std::set<WeightPart>& parts) {
  const bool projects = words.has({"proj"}) && words.has({"gate", "up", "down"});
  const bool block = words.has({"mlp", "ffn", "moe"}) || words.contains("feed_forward");
  if (words.has({"shared", "share"})) {
    parts.insert(WeightPart::kSharedExperts);
  } else if (words.has({"experts"})) {
    parts.insert(WeightPart::kExperts);
  } else if (projects || block) {
    parts.insert(WeightPart::kMlp);
    // mlp.up_proj is a dense MLP's; "mlp" or "up_proj" alone is also the experts'.
    const bool dense_only = projects && block && !words.contains("mlp.*") && !words.contains("mlp..*");
    if (!dense_only || in_expert_layer)
      parts.insert(WeightPart::kSharedExperts);
    if (!dense_only && !exempts)
      parts.insert(WeightPart::kExperts);
  }
}

}  // namespace

ModuleSet modules_named(const std::string& pattern, const Model& model, bool exempts) {
  const PatternWords words(pattern);
  ModuleSet modules{.layer = words.layer(model.layers)};
  if (words.is_whole()) {
    modules.parts = {WeightPart::kAttention, WeightPart::kAttentionOutput, WeightPart::kRecurrent,
                     WeightPart::kMlp,       WeightPart::kSharedExperts,   WeightPart::kExperts};
  } else if (!names_small_module(words)) {
    if (words.contains("lm_head"))
      modules.parts.insert(WeightPart::kLmHead);
    add_mixer_parts(words, model, modules.parts);
    add_feed_forward_parts(words, modules.layer >= 0 && model.layer_kinds[modules.layer].moe, exempts, modules.parts);
    // A part has one precision, which for an MLP is that of its two larger projections.
    if (exempts && modules.parts.contains(WeightPart::kMlp) && words.has({"down"}) && !words.has({"gate", "up"}) &&
        modules.layer != ModuleSet::kDraft)
      modules.layer = ModuleSet::kSomeLayers;
  }
  return modules;
}

}  // namespace kernelsight
