// vLLM's defaults and its checks at start-up. In order: default_engine, set_precisions, the user's other values,
// resolve_engine. Their InputErrors name the engine's key, but no file.
#pragma once

#include <string>
#include <string_view>

#include "predictors/model/engine_settings.hpp"
#include "predictors/model/memory.hpp"
#include "support/error.hpp"

namespace kernelsight {

struct Device;

/// Whether "0.10.2", "v0.11" or "0.19.0rc1" is that release or a later one. Throws InputError for other text.
bool version_at_least(std::string_view version, int major, int minor);

/// That release's defaults, with the checkpoint's precisions. max_num_batched_tokens, max_num_seqs and
/// max_model_len are left at 0, for resolve_engine.
EngineSettings default_engine(const Model& model, const std::string& version = EngineSettings{}.version);

/// Takes vLLM's --dtype, --quantization and --kv-cache-dtype, and the names of precision_name. Each may be empty
/// or "auto", for the checkpoint's.
void set_precisions(EngineSettings& engine, const Model& model, std::string_view dtype, std::string_view quantization,
                    std::string_view kv_cache_dtype);

/// Fills in each of the three limits that is 0, refuses whatever vLLM would or what is not modelled, and sizes the
/// memory. A max_model_len of 0 becomes the model's, or with a warning the longest that fits in the KV pool.
MemoryPlan resolve_engine(EngineSettings& engine, const Model& model, const Device& device, Warnings& warnings);

/// "fp32", "bf16", "fp16", "fp8", "fp8_block", "nvfp4", "mxfp4" or "int4".
std::string_view precision_name(Precision precision);

/// Whether a request with this many tokens of KV can finish when it has the whole pool to itself.
bool pool_holds(const MemoryPlan& plan, const EngineSettings& engine, std::int64_t tokens);

}  // namespace kernelsight
