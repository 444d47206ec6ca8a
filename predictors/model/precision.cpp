#include "predictors/model/precision.hpp"

#include <algorithm>
#include <array>

#include "predictors/model/engine_rules.hpp"
#include "predictors/model/model.hpp"
#include "support/text.hpp"

namespace kernelsight {
namespace {

struct Format {
  std::string_view name;
  std::string_view other_names;
  Bytes bytes;
};

constexpr std::array<Format, 8> kFormats = {{
    {"fp32", "float32 float", 4},
    {"bf16", "bfloat16", 2},
    {"fp16", "float16 half", 2},
    {"fp8", "float8 fp8_e4m3 fp8_e5m2 float8_e4m3fn fbgemm_fp8 modelopt modelopt_fp8 fp8_dynamic", 1},
    {"fp8_block", "block_fp8", 1 + 4.0 / (128 * 128)},
    {"nvfp4", "fp4 modelopt_fp4", 0.5 + 1.0 / 16},
    {"mxfp4", "", 0.5 + 1.0 / 32},
    {"int4", "w4a16 awq awq_marlin gptq gptq_marlin moe_wna16", 0.5},
}};

const Format& format_of(Precision precision) {
  return kFormats.at(static_cast<std::size_t>(precision));
}

}  // namespace

std::string_view precision_name(Precision precision) {
  return format_of(precision).name;
}

std::optional<Precision> parse_precision(std::string_view name) {
  std::string key = lower(trim(name));
  std::replace(key.begin(), key.end(), '-', '_');
  if (key.starts_with("torch."))
    key.erase(0, key.find('.') + 1);
  if (key.empty())
    return std::nullopt;
  for (std::size_t index = 0; index < kFormats.size(); ++index) {
    const std::vector<std::string> others = split(kFormats[index].other_names, ' ');
    if (key == kFormats[index].name || std::find(others.begin(), others.end(), key) != others.end())
      return static_cast<Precision>(index);
  }
  return std::nullopt;
}

std::string precision_list(const std::vector<Precision>& precisions) {
  std::vector<std::string> names;
  for (const Precision precision : precisions)
    names.emplace_back(precision_name(precision));
  return join(names, ", ");
}

Bytes bytes_per_value(Precision precision, int int4_group) {
  constexpr Bytes kInt4ScaleBytes = 2;
  return format_of(precision).bytes + (precision == Precision::kInt4 ? kInt4ScaleBytes / int4_group : 0);
}

Precision served_precision(const Model& model, Precision asked) {
  const bool in_blocks = model.weights == Precision::kFp8Block || model.builds.contains(Precision::kFp8Block);
  return asked == Precision::kFp8 && model.weights != asked && in_blocks ? Precision::kFp8Block : asked;
}

QuantizedParts quantized_parts(const Model& model, Precision weights) {
  if (weights == model.weights)
    return model.quantized;
  if (const auto build = model.builds.find(weights); build != model.builds.end())
    return build->second;
  // Published 4-bit builds leave the draft module in 16 bits, and the fp4 builds of MoE models attention too.
  const bool four_bits = bytes_per_value(weights) < 1;
  const bool of_experts = model.is_moe() && four_bits;
  return {.attention = !of_experts || (weights == Precision::kInt4 && model.quantized.attention),
          .mlp = !of_experts || model.quantized.mlp,
          .draft = !four_bits || model.draft.count == 0};
}

WeightFormat weight_format(const Model& model, const EngineSettings& engine, WeightPart part) {
  const WeightFormat plain{engine.dtype};
  if (!is_quantized(engine.weights) || part == WeightPart::kNeverQuantized)
    return plain;
  const QuantizedParts parts = quantized_parts(model, engine.weights);
  if (const auto own = parts.exceptions.find(part); own != parts.exceptions.end())
    return is_quantized(own->second.precision) ? own->second : plain;
  const bool in_mlp = part == WeightPart::kMlp || part == WeightPart::kSharedExperts;
  const bool low =
      part == WeightPart::kExperts || (part != WeightPart::kLmHead && (in_mlp ? parts.mlp : parts.attention));
  return low ? WeightFormat{engine.weights, parts.weight_only} : plain;
}

Precision state_precision(const Model& model, const EngineSettings& engine) {
  return engine.state.value_or(engine.kind == EngineKind::kSglang ? Precision::kFp32 : model.state);
}

}  // namespace kernelsight
