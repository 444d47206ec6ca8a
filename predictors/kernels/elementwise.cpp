// The small kernels. vLLM launches one block of threads for each token, and the threads stride over its row.
#include <algorithm>
#include <cmath>

#include "predictors/kernels/demand.hpp"

namespace kernelsight {
namespace {

constexpr double kMostThreads = 1024;
constexpr double kWarp = 32;
constexpr double kMostResidentBlocks = 16;
constexpr double kElementsPerLoad = 8;
constexpr double kSamplerChunk = 4096;  // logits that one task of a reduction takes

Demand single_pass(const RowPass& pass, const Device& device) {
  return {.stages = {elementwise_stage(pass, device)}, .sizes = log_sizes({pass.rows, pass.width})};
}

}  // namespace

Stage elementwise_stage(const RowPass& pass, const Device& device) {
  const double sms = device.sm_count;
  const double sm_threads = device.shared_memory_per_sm > 128 * 1024 ? 2048 : 1536;  // data-centre SMs hold more
  const double threads = std::clamp(pass.width / kElementsPerLoad, kWarp, kMostThreads);
  const double elements = std::ceil(pass.rows / sms) * pass.width;  // of the busiest SM
  Stage stage{.kind = StageKind::kElementwise, .tasks = pass.rows};
  stage.flops = pass.rows * pass.width * pass.flops;
  stage.peak_compute = stage.flops / device.fp32_flops;
  stage.bytes = stage.footprint = pass.rows * pass.width * pass.bytes;
  stage.fma = elements * std::max(1.0, pass.flops) * sms / device.fp32_flops;
  stage.sfu = elements * pass.exponentials / (kSfuOpsPerCycle * device.clock_hertz);
  stage.l2 = elements * pass.bytes / (2 * kSmBytesPerCycle * device.clock_hertz);
  const double resident = std::min(kMostResidentBlocks, std::floor(sm_threads / threads));
  stage.rounds = std::max(1.0, std::ceil(pass.rows / sms) / resident);
  stage.stalls = 1 + (stage.rounds - 1) / resident;
  stage.steps = stage.rounds * std::max(1.0, pass.width / kElementsPerLoad / threads);
  return stage;
}

Demand family_demand(const RmsNorm& shape, const Device& device) {
  const double operands = shape.variant == NormVariant::kFusedAdd ? 4 : 2;
  Demand demand = single_pass({real(shape.tokens), real(shape.hidden), operands * kActivationBytes, 5}, device);
  demand.traits = {static_cast<float>(operands)};
  return demand;
}

Demand family_demand(const Rope& shape, const Device& device) {
  const double width = real(shape.heads + shape.kv_heads) * real(shape.head_dim);
  Demand demand = single_pass({real(shape.tokens), width, 2 * kActivationBytes, 3}, device);
  demand.traits = {static_cast<float>(std::log(real(shape.kv_heads) * real(shape.head_dim)))};
  return demand;
}

Demand family_demand(const SiluMul& shape, const Device& device) {
  return single_pass({real(shape.tokens), real(shape.inter), 3 * kActivationBytes, 4, 2}, device);
}

Demand family_demand(const KvWrite& shape, const Device& device) {
  const double width = 2 * real(shape.kv_heads) * real(shape.head_dim);
  return single_pass({real(shape.tokens), width, kActivationBytes + kv_element_bytes(shape.kv_cache), 0}, device);
}

Demand family_demand(const Embedding& shape, const Device& device) {
  return single_pass({real(shape.tokens), real(shape.hidden), 2 * kActivationBytes, 0}, device);
}

Demand family_demand(const ResidualAdd& shape, const Device& device) {
  return single_pass({real(shape.tokens), real(shape.hidden), 3 * kActivationBytes}, device);
}

Demand family_demand(const Fp8Quant& shape, const Device& device) {
  return single_pass({real(shape.tokens), real(shape.hidden), kActivationBytes + 1, 3}, device);
}

Demand family_demand(const Sampler& shape, const Device& device) {
  // The logits are widened to 32 bits, then searched for their largest.
  const double chunk = std::min(kSamplerChunk, real(shape.vocab));
  const double rows = real(shape.batch) * real(shape.vocab) / chunk;
  return {.stages = {elementwise_stage({rows, chunk, kActivationBytes + 4, 0}, device),
                     elementwise_stage({real(shape.batch), real(shape.vocab), 4}, device)},
          .sizes = log_sizes({real(shape.batch), real(shape.vocab)})};
}

}  // namespace kernelsight
