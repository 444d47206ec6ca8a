// The time of an engine's kernel, from eight constants for each implementation, precision and measured device:
//
//   t = floor + ((a x memory)^p + (b x arithmetic)^p + (c x chain)^p)^(1/p) + sum of (e_i x extras_i)
//
// The terms are those of Work, so a curve follows the datasheet of whatever device borrows it. a and b are 1 or more.
#pragma once

#include <array>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "predictors/efficiency/kernel_predictor.hpp"

namespace kernelsight {

struct CurveConstants {
  Seconds floor = 0;
  std::array<double, 3> slowdowns{};  // a, b and c
  std::array<double, 3> extras{};
  double sharpness = 1;  // p

  Seconds time(const Work& work) const;
};

struct KernelCurve {
  Operation operation = Operation::kGemm;
  Precision precision = Precision::kBf16;
  std::string implementation;  // ENGINE/KERNEL, as the tables name them
  std::string device;
  GpuArchitecture architecture = GpuArchitecture::kHopper;
  CurveConstants constants;
  double most_flops = 0;  // of its rows
  Bytes most_bytes = 0;
  double band = 0;           // for shapes that were left out
  double borrowed_band = 0;  // for the device's near relative
};

/// The catalog device that is the same chip at other rates, and lends its efficiencies; empty if there is none.
std::string_view near_relative(std::string_view device_id);

/// The curves as one device sees them.
class CurveBook {
 public:
  /// `own` is the catalog device whose curves count as this one's; empty if none do.
  CurveBook(std::vector<KernelCurve> curves, Device device, std::string own);

  /// The fastest of the kernel's implementations, never below the roofline.
  KernelPrediction predict(const EngineKernel& kernel) const;

 private:
  int remoteness(const KernelCurve& curve) const;
  const std::vector<const KernelCurve*>& candidates(const Work& work, std::string_view implementations) const;

  std::vector<KernelCurve> curves_;
  Device device_;
  std::string own_;
  mutable std::map<std::tuple<Operation, Precision, std::string_view>, std::vector<const KernelCurve*>> chosen_;
};

}  // namespace kernelsight
