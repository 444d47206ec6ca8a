// The time of a kernel on a device: t = max(t_roof x eta, t0), Eq. 2 of the KernelSight-LM paper.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "predictors/hardware/device.hpp"
#include "predictors/kernels/engine_kernel.hpp"
#include "support/units.hpp"

namespace kernelsight {

/// What a prediction rests on, weakest first.
enum class Basis {
  kDatasheet,  // Tier A: heads shared by all devices
  kFitted,     // Tier B: a correction trained on public measurements of this device
  kMeasured,   // Tier B: the user's own measurements
};
std::string_view basis_name(Basis basis);

struct KernelPrediction {
  Seconds time = 0;
  Seconds roofline = 0;  // max(FLOPs / peak, bytes / bandwidth), from the datasheet
  double eta = 0;        // time / roofline
  double flops = 0;
  Bytes bytes = 0;
  Basis basis = Basis::kDatasheet;
  bool extrapolated = false;  // no measurement of this precision and size stands behind it
  double error_band = 0;      // the relative error that 90% of held-out rows stay within, such as 0.08
  std::string_view pipeline;  // what binds: "tensor", "fma", "sfu", "dram", "l2", "shared", "latency" or "launch"
};

enum class Tier { kA, kB };

struct PredictorSettings {
  Tier tier = Tier::kB;      // kA uses nothing that is specific to the device but its datasheet
  std::string fitted;        // a folder written by `fit`; empty for the shipped parameters
  std::string measurements;  // a folder of this device's tables, as `measure` writes them; empty for none
};

/// Sizes must be positive unless kernel.hpp says otherwise. A call takes tens of microseconds: keep its result.
class KernelPredictor {
 public:
  virtual ~KernelPredictor() = default;

  /// The kernel alone in a microbenchmark, whose data may stay in L2.
  virtual KernelPrediction predict(const Kernel& kernel) const = 0;

  /// The kernel inside a model, which streams its weights and KV cache from memory. Never below the roofline.
  virtual KernelPrediction predict_serving(const Kernel& kernel) const = 0;

  /// Likewise, for a kernel that has fitted curves. It takes under a microsecond.
  virtual KernelPrediction predict_by_curves(const EngineKernel& kernel) const = 0;

  /// Whether any prediction may have the basis kMeasured.
  virtual bool has_measurements() const { return false; }
};

/// Throws InputError for unreadable parameters or tables, for measurements of another device, and for measurements
/// with Tier A. Cheap without measurements.
std::shared_ptr<const KernelPredictor> open_kernel_predictor(const Device& device,
                                                             const PredictorSettings& settings = {});

}  // namespace kernelsight
