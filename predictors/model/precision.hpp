// Number formats: their names and sizes, and which of a model's weights are held in which.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "predictors/model/model.hpp"

namespace kernelsight {

inline const std::vector<Precision> kActivationPrecisions = {Precision::kBf16, Precision::kFp16, Precision::kFp32};
inline const std::vector<Precision> kCachePrecisions = {Precision::kBf16, Precision::kFp16, Precision::kFp32,
                                                        Precision::kFp8};
inline const std::vector<Precision> kWeightPrecisions = {Precision::kBf16,  Precision::kFp16,     Precision::kFp32,
                                                         Precision::kFp8,   Precision::kFp8Block, Precision::kNvfp4,
                                                         Precision::kMxfp4, Precision::kInt4};

/// Reads our names, PyTorch's and vLLM's: "bfloat16", "half", "fp8_e4m3", "modelopt_fp4", "awq_marlin".
std::optional<Precision> parse_precision(std::string_view name);
std::string precision_list(const std::vector<Precision>& precisions);

constexpr bool is_quantized(Precision precision) {
  return precision != Precision::kFp32 && precision != Precision::kBf16 && precision != Precision::kFp16;
}

/// The size of one value, with its share of the scales.
Bytes bytes_per_value(Precision precision, int int4_group = 128);

/// The precision of the build that `quantization` asks for. Engines have one name for fp8, whatever its scales.
Precision served_precision(const Model& model, Precision asked);

/// The layout of the model's build in that precision: its own, a published one, or the usual one.
QuantizedParts quantized_parts(const Model& model, Precision weights);

/// How the engine holds a part. Embeddings, norms and routers stay in the engine's dtype.
WeightFormat weight_format(const Model& model, const EngineSettings& engine, WeightPart part);

/// Of the recurrent layers' matrices: the engine's setting, else fp32 under SGLang, else the checkpoint's.
Precision state_precision(const Model& model, const EngineSettings& engine);

}  // namespace kernelsight
