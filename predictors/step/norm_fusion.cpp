#include "predictors/step/norm_fusion.hpp"

#include <array>

namespace kernelsight {
namespace {

/// vLLM's limits in MiB, by the number of GPUs: 2, 4, 6 and 8.
using FusionLimits = std::array<double, 4>;
constexpr FusionLimits kHopperFusionLimits = {64, 2, 0, 0.5};
constexpr FusionLimits kBlackwellFusionLimits = {64, 32, 0, 1};
constexpr FusionLimits kBlackwellUltraFusionLimits = {64, 64, 0, 2};
constexpr Bytes kFusionLimitOf16 = 64 * kMiB;  // Blackwell only
// SGLang fuses up to 2048 tokens, which is this at a width of 8192. TensorRT-LLM always does, but past such a size the
// norm's own traffic shows.
constexpr Bytes kOtherEnginesFusionLimit = 32 * kMiB;
constexpr int kLargestNode = 8;

}  // namespace

bool asks_for_fusion(const EngineSettings& engine) {
  // In vLLM it is a pass of the compiler.
  return engine.fuse_allreduce_rms && !(engine.enforce_eager && engine.kind == EngineKind::kVllm);
}

Bytes norm_fusion_limit(const Device& device, EngineKind engine, int gpus) {
  const bool blackwell = device.architecture == GpuArchitecture::kBlackwell;
  if (gpus < 2 || device.nvlink_bandwidth == 0 || !(blackwell || device.architecture == GpuArchitecture::kHopper))
    return 0;
  if (engine != EngineKind::kVllm)
    return kOtherEnginesFusionLimit;
  if (gpus > kLargestNode || gpus % 2 == 1)
    return blackwell && gpus == 2 * kLargestNode ? kFusionLimitOf16 : 0;
  const FusionLimits& of_blackwell =
      device.compute_capability > 10.2 ? kBlackwellUltraFusionLimits : kBlackwellFusionLimits;
  return kMiB * (blackwell ? of_blackwell : kHopperFusionLimits).at(gpus / 2 - 1);
}

bool fuses_norm(const Device& device, const EngineSettings& engine, Bytes bytes) {
  const int gpus = engine.tensor_parallel_size;
  return asks_for_fusion(engine) && gpus <= kLargestNode && bytes < norm_fusion_limit(device, engine.kind, gpus);
}

}  // namespace kernelsight
