// The checks that every engine makes at start-up. In order: default_engine, set_precisions, the engine's own defaults
// and the user's values (plugin/engines/), resolve_engine. Their InputErrors name the engine's key, but no file.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "predictors/model/engine_settings.hpp"
#include "predictors/model/memory.hpp"
#include "support/error.hpp"

namespace kernelsight {

struct Device;

/// "vllm", "sglang" or "trtllm".
std::string_view engine_name(EngineKind kind);
/// "vLLM", "SGLang" or "TensorRT-LLM".
std::string_view engine_title(EngineKind kind);

/// Major, minor and patch.
using Release = std::array<int, 3>;

/// Of "0.10.2", "v0.11", "0.5.3rc1" or "1.1.0-dev.2". Nothing for other text.
std::optional<Release> parse_release(std::string_view version);

/// Throws InputError if `version` is no release.
bool version_at_least(std::string_view version, int major, int minor);

/// EngineSettings as constructed, with the checkpoint's precisions. max_num_batched_tokens, max_num_seqs and
/// max_model_len are left at 0, for resolve_engine.
EngineSettings default_engine(const Model& model);

/// Takes vLLM's --dtype, --quantization and --kv-cache-dtype, and the names of precision_name. Each may be empty
/// or "auto", for the checkpoint's.
void set_precisions(EngineSettings& engine, const Model& model, std::string_view dtype, std::string_view quantization,
                    std::string_view kv_cache_dtype);

struct BatchLimits {
  int tokens = 8192;
  int sequences = 1024;
};

/// Fills in each of the three limits that is 0, refuses whatever the engine would or what is not modelled, and sizes
/// the memory. A max_model_len of 0 becomes the model's, or with a warning the longest that fits in the KV pool.
MemoryPlan resolve_engine(EngineSettings& engine, const Model& model, const Device& device, Warnings& warnings,
                          BatchLimits usual = {});

/// "fp32", "bf16", "fp16", "fp8", "fp8_block", "nvfp4", "mxfp4" or "int4".
std::string_view precision_name(Precision precision);

/// Whether a request with this many tokens of KV can finish when it has the whole pool to itself.
bool pool_holds(const MemoryPlan& plan, const EngineSettings& engine, std::int64_t tokens);

}  // namespace kernelsight
