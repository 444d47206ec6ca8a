// The kernels that are priced by fitted curves: those of SGLang and TensorRT-LLM, experts that serve other ranks'
// tokens, sparse attention and recurrences. Shapes are those of one call on one GPU. Nothing here is fitted.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <variant>

#include "predictors/hardware/device.hpp"
#include "predictors/kernels/kernel.hpp"

namespace kernelsight {

/// A [tokens, k] x [k, n] product in 16 bits for each head, as around a latent decode.
struct HeadProducts {
  std::int64_t tokens = 1;
  std::int64_t heads = 1;
  std::int64_t n = 1;
  std::int64_t k = 1;
};

/// The routed experts of one rank. Without `rows` it is only the sorting and summing of `tokens`, within another call.
struct RankExperts {
  Precision weights = Precision::kBf16;
  bool weight_only = false;
  bool fp8_inputs = false;  // beside mxfp4 weights
  bool gated = true;
  std::int64_t hidden = 1;
  std::int64_t width = 1;
  double experts = 0;  // that get a token
  double rows = 0;     // token-expert pairs
  double tokens = 0;   // that the kernel is handed
};

struct HeadLayout {
  Precision kv_cache = Precision::kBf16;
  std::int64_t heads = 1;
  std::int64_t kv_heads = 1;
  std::int64_t key_dim = 128;
  std::int64_t value_dim = 128;
  bool latent = false;  // in a decode the values are then the leading part of the keys
};

/// Causal attention without projections.
struct PrefillCore {
  HeadLayout layout;
  std::int64_t batch = 1;
  std::int64_t q_len = 1;
  std::int64_t history = 0;
  std::int64_t window = 0;
};

/// The `queries` of a sequence share one reading of its cache.
struct DecodeCore {
  HeadLayout layout;
  double batch = 1;
  std::int64_t queries = 1;
  std::int64_t context = 1;
};

/// Sparse attention without its projections: small operators, index scores, top-k and attention to the tokens chosen.
struct SparseCore {
  HeadLayout layout;
  bool decode = true;
  double batch = 1;
  std::int64_t q_len = 1;
  std::int64_t context = 1;      // the new tokens included
  std::int64_t index_heads = 0;  // 0: another layer's choice is used
  std::int64_t index_dim = 0;
  std::int64_t top_k = 1;
};

/// The short causal convolution before a recurrence.
struct Convolution {
  bool decode = true;
  std::int64_t batch = 1;
  std::int64_t q_len = 1;
  std::int64_t channels = 1;
};

enum class Recurrence { kGatedDelta, kMamba2 };

/// A decode of several tokens stores the state after each, as any may be the last one accepted.
struct StateScan {
  Recurrence kind = Recurrence::kGatedDelta;
  bool decode = true;
  Precision state = Precision::kFp32;
  std::int64_t batch = 1;
  std::int64_t q_len = 1;
  std::int64_t heads = 1;
  std::int64_t state_values = 1;  // of one sequence
  std::int64_t channels = 1;
};

using EngineShape =
    std::variant<Gemm, HeadProducts, RankExperts, PrefillCore, DecodeCore, SparseCore, Convolution, StateScan>;

struct EngineKernel {
  EngineShape shape;
  std::string_view implementations;  // see backends.hpp
};

/// What has curves of its own. Their file stores these numbers, so new ones go at the end.
enum class Operation : std::uint32_t {
  kGemm,
  kHeadProducts,
  kExperts,
  kExpertsFp8Inputs,
  kPrefill,
  kDecode,
  kLatentPrefill,
  kLatentDecode,
  kSparsePrefill,
  kSparseDecode,
  kConvPrefill,
  kConvDecode,
  kDeltaPrefill,
  kDeltaDecode,
  kMambaPrefill,
};
inline constexpr std::array<std::string_view, 15> kOperationNames = {
    "gemm",           "head_products", "experts",        "experts_fp8_inputs", "attention_prefill", "attention_decode",
    "latent_prefill", "latent_decode", "sparse_prefill", "sparse_decode",      "conv_prefill",      "conv_decode",
    "delta_prefill",  "delta_decode",  "mamba2_prefill"};

/// What a call asks of a GPU, as times at the datasheet's rates.
struct Work {
  Operation operation = Operation::kGemm;
  Precision precision = Precision::kBf16;  // whose curves describe the kernel that runs
  bool stand_in = false;                   // they are of another kernel, as none of this one were measured
  bool launched = true;
  double flops = 0;          // useful ones
  Bytes bytes = 0;           // that must come from memory
  Seconds peak_compute = 0;  // `flops` at the peak

  // These three overlap.
  Seconds memory = 0;
  Seconds arithmetic = 0;  // with whole tiles
  Seconds chain = 0;       // steps that follow one another, at a nominal latency each
  /// Passes over activations and costs of each task, which come on top.
  std::array<Seconds, 3> extras{};
};

Work work_of(const EngineShape& shape, const Device& device);

}  // namespace kernelsight
