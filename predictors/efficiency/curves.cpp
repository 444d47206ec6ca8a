#include "predictors/efficiency/curves.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "predictors/efficiency/parameters.hpp"
#include "predictors/kernels/backends.hpp"
#include "support/error.hpp"

namespace kernelsight {
namespace {

// Where a curve comes from, nearest first. A device of another kind runs kernels that are more like Hopper's than
// like Blackwell's.
enum Remoteness { kOwnCurve, kRelativesCurve, kSameArchitecture, kHoppersCurve, kForeignCurve };

constexpr double kMostPastRows = 1.3;  // beyond its largest row by this factor, a curve is extrapolated

}  // namespace

Seconds CurveConstants::time(const Work& work) const {
  const std::array overlapping = {slowdowns[0] * work.memory, slowdowns[1] * work.arithmetic,
                                  slowdowns[2] * work.chain};
  const Seconds longest = *std::max_element(overlapping.begin(), overlapping.end());
  double sum = 1;
  for (const Seconds term : overlapping)
    if (term > 0)
      sum += term < longest ? std::pow(term / longest, sharpness) : 1;
  Seconds total = (work.launched ? floor : 0) + longest * std::pow(sum - 1, 1 / sharpness);
  for (std::size_t index = 0; index < extras.size(); ++index)
    total += extras[index] * work.extras[index];
  return total;
}

std::string_view near_relative(std::string_view device_id) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kRelatives = {{{"b300", "b200"},
                                                                                        {"gb300", "gb200"},
                                                                                        {"b200", "gb200"},
                                                                                        {"gb200", "b200"},
                                                                                        {"h100-sxm", "h200-sxm"},
                                                                                        {"h200-sxm", "h100-sxm"}}};
  for (const auto& [device, relative] : kRelatives)
    if (device == device_id)
      return relative;
  return {};
}

CurveBook::CurveBook(std::vector<KernelCurve> curves, Device device, std::string own)
    : curves_(std::move(curves)), device_(std::move(device)), own_(std::move(own)) {}

int CurveBook::remoteness(const KernelCurve& curve) const {
  if (curve.device == own_)
    return kOwnCurve;
  // A device that may not use its own curves, as in Tier A, takes them only if nothing else is there.
  if (curve.device == device_.base_id)
    return kForeignCurve;
  if (curve.device == near_relative(device_.base_id))
    return kRelativesCurve;
  if (curve.architecture == device_.architecture)
    return kSameArchitecture;
  return curve.architecture == GpuArchitecture::kHopper ? kHoppersCurve : kForeignCurve;
}

/// Of each implementation the nearest device's curve. Failing those named, any of the architecture will do; then
/// another architecture's; and last those of 16 bits.
const std::vector<const KernelCurve*>& CurveBook::candidates(const Work& work, std::string_view implementations) const {
  std::vector<const KernelCurve*>& found = chosen_[{work.operation, work.precision, implementations}];
  for (const Precision precision : {work.precision, Precision::kBf16})
    for (const int farthest : {kSameArchitecture, kHoppersCurve, kForeignCurve})
      for (const std::string_view names : {implementations, kAnyImplementation}) {
        if (!found.empty())
          return found;
        for (const KernelCurve& curve : curves_) {
          if (curve.operation != work.operation || curve.precision != precision || remoteness(curve) > farthest ||
              !names_implementation(names, curve.implementation))
            continue;
          const auto same = std::find_if(found.begin(), found.end(), [&](const KernelCurve* other) {
            return other->implementation == curve.implementation;
          });
          if (same == found.end())
            found.push_back(&curve);
          else if (remoteness(curve) < remoteness(**same))
            *same = &curve;
        }
      }
  if (found.empty())
    throw InputError(fmt::format("the fitted parameters have no curve for {}: fit them on tables that include it",
                                 kOperationNames.at(static_cast<std::size_t>(work.operation))));
  return found;
}

KernelPrediction CurveBook::predict(const EngineKernel& kernel) const {
  constexpr std::array<std::string_view, 4> kPipelines = {"dram", "tensor", "latency", "launch"};
  const Work work = work_of(kernel.shape, device_);
  const std::vector<const KernelCurve*>& curves = candidates(work, kernel.implementations);
  const KernelCurve* best = curves.front();
  Seconds least = std::numeric_limits<double>::infinity();
  for (const KernelCurve* curve : curves)
    if (const Seconds time = curve->constants.time(work); time < least) {
      least = time;
      best = curve;
    }
  const CurveConstants& constants = best->constants;
  const std::array terms = {constants.slowdowns[0] * work.memory, constants.slowdowns[1] * work.arithmetic,
                            constants.slowdowns[2] * work.chain, work.launched ? constants.floor : 0};
  const bool own = best->device == own_;
  const bool unmeasured =
      work.stand_in || best->architecture != device_.architecture || best->precision != work.precision;
  const Seconds roofline = std::max(work.peak_compute, work.bytes / device_.memory_bandwidth);
  const Seconds time = std::max(least, roofline);
  return {.time = time,
          .roofline = roofline,
          .eta = roofline > 0 ? time / roofline : 0,
          .flops = work.flops,
          .bytes = work.bytes,
          .basis = own ? Basis::kFitted : Basis::kDatasheet,
          .extrapolated = unmeasured || (work.flops > kMostPastRows * best->most_flops &&
                                         work.bytes > kMostPastRows * best->most_bytes),
          .error_band = unmeasured ? kUnknownBand : std::max(best->band, own ? 0 : best->borrowed_band),
          .pipeline = kPipelines.at(std::max_element(terms.begin(), terms.end()) - terms.begin())};
}

}  // namespace kernelsight
