#include "validation/calibration/priors.hpp"

#include <algorithm>

#include "plugin/deployment/deployment.hpp"
#include "predictors/model/model.hpp"
#include "validation/experiment.hpp"

namespace kernelsight {
namespace {

/// Host times belong to an era of vLLM. Only the common level spans eras, so that the quirk of an old release on one
/// device does not reach today's.
std::vector<Level> host_levels(double spread) {
  return {{{}, spread},
          {{"release"}, spread / 2},
          {{"architecture", "release"}, spread / 2},
          {{"architecture", "device", "release"}, spread * 3 / 4}};
}

/// A scale corrects the measurements of one kernel on one device. Little of it carries to other devices, and none to
/// other kernels.
std::vector<Level> kernel_levels(const std::vector<std::string>& kernel, double spread) {
  std::vector<Level> levels = {{{}, spread / 2},
                               {{"architecture"}, spread / 2},
                               {{"architecture", "device"}, spread},
                               {{"architecture", "device", "release"}, spread / 2}};
  for (Level& level : levels) {
    level.traits.insert(level.traits.end(), kernel.begin(), kernel.end());
  }
  return levels;
}

}  // namespace

std::span<const HostPrior> priors() {
  using H = HostConstants;
  const std::vector<double> scale = {1.15};
  static const std::vector<HostPrior> all = {
      {&H::admission_delay, 3e-3, host_levels(1), {2}, 15e-3, Relevance::kAtClient},
      {&H::admission_per_token, 1.5e-6, host_levels(0.6), {2}, 8e-6, Relevance::kAtClient},
      {&H::reply_delay, 1e-3, {}, {}, 0, Relevance::kAtClient},
      {&H::step_overhead, 1.5e-3, host_levels(0.5), {2}, 1e-3},
      {&H::sequence_overhead, 10e-6, host_levels(0.7), {2}, 20e-6},
      {&H::serial_tail, 150e-6, host_levels(0.8), {2}, 1e-3},
      {&H::sequence_tail, 8e-6, host_levels(0.7), {2}, 20e-6},
      {&H::dispatch_per_launch, 1e-6, {}, {}},
      {&H::eager_launch_per_layer, 400e-6, host_levels(0.4), {0.4, 0.7, 1.4, 2, 3}},
      {&H::piecewise_launch_per_layer, 70e-6, host_levels(0.4), {1.5}},
      {&H::expert_launch_per_layer, 250e-6, host_levels(0.5), {0.4, 2}, 0, Relevance::kExperts},
      {&H::all_reduce_wait, 1e-6, host_levels(0.8), {2}, 2e-6, Relevance::kSeveralGpus},
      {&H::decode_gemm_scale, 1, kernel_levels({"weights"}, 0.06), scale},
      {&H::prefill_gemm_scale, 1, kernel_levels({"weights"}, 0.1), scale},
      {&H::decode_experts_scale, 1, kernel_levels({"weights"}, 0.1), scale, 0, Relevance::kExperts},
      {&H::prefill_experts_scale, 1, kernel_levels({"weights"}, 0.1), scale, 0, Relevance::kExperts},
      {&H::marlin_slowdown, 2, {{{}, 0.6}, {{"architecture"}, 0.1}}, {1.7}, 0, Relevance::kExperts},
      {&H::decode_attention_scale, 1, kernel_levels({"attention", "kv_cache"}, 0.1), {1.3}},
      {&H::prefill_attention_scale, 1, kernel_levels({"attention", "kv_cache"}, 0.1), {1.5}},
      {&H::small_kernel_scale, 1, kernel_levels({}, 0.15), {1.5}},
  };
  return all;
}

const HostConstantSpec& HostPrior::spec() const {
  const std::span<const HostConstantSpec> specs = host_constant_specs();
  return *std::find_if(specs.begin(), specs.end(), [&](const HostConstantSpec& spec) { return spec.member == member; });
}

bool HostPrior::bears_on(const Trial& trial) const {
  const Service& service = trial.deployment->services.front();
  switch (relevance) {
    case Relevance::kAtClient:
      return !trial.timed_at_engine;
    case Relevance::kSeveralGpus:
      return service.pools.front().engine.gpus() > 1;
    case Relevance::kExperts:
      return service.model->is_moe();
    case Relevance::kAlways:
      break;
  }
  return true;
}

}  // namespace kernelsight
