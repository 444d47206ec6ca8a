// Each fit minimises  sum of huber(log(predicted / measured))  +  kPull x sum of log(1 + log(constant / its start)^2).
// The second term holds a constant that the data leave free, and hardly resists one that they move far.
// A prediction is the lowest of several lines, so the sum has kinks and local minima, and the solver restarts.
#include "validation/nccl_fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>

#include "plugin/collectives/collective_options.hpp"
#include "plugin/collectives/engine_all_reduce.hpp"
#include "predictors/efficiency/least_squares.hpp"
#include "predictors/hardware/device.hpp"

namespace kernelsight {
namespace {

constexpr double kHuberWidth = 0.05;  // errors above 5% count in proportion, so that outliers do not lead
constexpr double kPull = 0.02;
constexpr double kWidestFactor = 1000;  // by which a constant may leave its start
constexpr int kRestarts = 60;
constexpr int kRestartsWithAllProtocols = 1000;  // of a fabric, in which ring and tree compete in each protocol
constexpr Bytes kSmallMessage = kMiB;
constexpr Seconds kLongestLocalHop = 10e-6;  // or a sweep on two nodes could blame NVLink for a slow network
constexpr double kPoorFit = 1.15;

using Samples = std::vector<CollectiveSample>;

struct FreeConstant {
  double* value;
  double most;
};

using Residuals = std::vector<least_squares::Residual>;

/// Leaves the constants where the residuals that `add_misfits` appends, which depend on them, are least.
void fit_constants(const std::vector<FreeConstant>& constants, int restarts,
                   const std::function<void(Residuals&)>& add_misfits) {
  std::vector<double> start;
  std::vector<least_squares::Unknown> logs;
  for (const auto& [value, most] : constants) {
    start.push_back(*value);
    logs.push_back({.low = -std::log(kWidestFactor), .high = std::log(std::min(kWidestFactor, most / *value))});
  }
  const auto model = [&](const std::vector<double>& values) {
    Residuals residuals;
    for (std::size_t i = 0; i < values.size(); ++i) {
      *constants[i].value = std::min(start[i] * std::exp(values[i]), constants[i].most);
      residuals.push_back({values[i], {.weight = 2 * kPull, .outlier = 0.5}});
    }
    add_misfits(residuals);
    return residuals;
  };
  model(least_squares::minimise(logs, model, {.least_gain = 1e-4, .restarts = restarts}).values);
}

void add_misfits(const CollectiveOptions& options, const Samples& samples, Residuals& residuals) {
  for (const CollectiveSample& sample : samples)
    residuals.push_back({std::log(fastest(options, sample.bytes).time(sample.bytes) / sample.time),
                         {.weight = 1 / kHuberWidth, .knee = kHuberWidth}});
}

/// The samples of a sweep that one kernel ran.
struct Series {
  const PlacedSweep* placed = nullptr;
  std::shared_ptr<const CollectiveGroup> group;
  CollectiveKernel kernel = CollectiveKernel::kNccl;
  Samples samples;
  IslandEfficiency island;

  const CollectiveSweep& sweep() const { return *placed->sweep; }
  CollectiveOptions options(const FabricConstants& fabric) const {
    return network_options(*group, sweep().op, fabric, island);
  }
};

std::vector<Series> series_of(const std::vector<PlacedSweep>& sweeps) {
  std::vector<Series> all;
  for (const PlacedSweep& placed : sweeps) {
    if (!placed.refused.empty() || placed.sweep->exchange)
      continue;
    const auto group = std::make_shared<const CollectiveGroup>(placed.topology(), placed.gpus);
    const CollectiveLibrary library =
        placed.sweep->op == CollectiveOp::kAllReduce ? placed.sweep->library : CollectiveLibrary::kNccl;
    std::map<CollectiveKernel, Samples> by_kernel;
    for (const CollectiveSample& sample : placed.sweep->samples)
      by_kernel[all_reduce_kernel(*group, library, sample.bytes)].push_back(sample);
    // What an engine hands on to NCCL covers too few sizes to make NCCL's curve.
    if (library.engine)
      by_kernel.erase(CollectiveKernel::kNccl);
    for (auto& [kernel, samples] : by_kernel)
      all.push_back({&placed, group, kernel, std::move(samples), island_efficiency(*group, *placed.constants)});
  }
  return all;
}

CollectiveCurve fit_curve(const Series& series) {
  CollectiveCurve curve = unfitted_curve(*series.group, series.sweep().op, series.kernel);
  std::vector<FreeConstant> constants;
  for (Protocol& protocol : curve.protocols)
    constants.insert(constants.end(), {{&protocol.latency, kNever}, {&protocol.efficiency, 1}});
  fit_constants(constants, kRestarts, [&](Residuals& residuals) {
    // The protocols keep their order, so that the last stays the one for large messages.
    const bool in_order = std::is_sorted(curve.protocols.begin(), curve.protocols.end(),
                                         [](Protocol a, Protocol b) { return a.latency < b.latency; });
    residuals.push_back({in_order ? 0 : least_squares::kUnlimited});
    add_misfits(local_options(*series.group, curve), series.samples, residuals);
  });
  return curve;
}

FabricConstants fit_fabric(std::vector<Series> cases) {
  // A longer ring of sends takes the time of its unluckiest pair, which says little about one transfer.
  const auto is_send = [](const Series& series) { return series.sweep().op == CollectiveOp::kSendReceive; };
  if (std::any_of(cases.begin(), cases.end(), [&](const auto& s) { return is_send(s) && s.group->islands() == 2; }))
    std::erase_if(cases, [&](const Series& series) { return is_send(series) && series.group->islands() > 2; });
  Bytes smallest = kNever;
  for (const Series& series : cases)
    for (const CollectiveSample& sample : series.samples)
      smallest = std::min(smallest, sample.bytes);

  FabricConstants fabric;
  std::vector<FreeConstant> constants;
  for (const FabricConstantSpec& spec : fabric_constant_specs()) {
    const Seconds longest = spec.member == &FabricConstants::simple_local_hop ? kLongestLocalHop : kNever;
    if (!spec.needs_small_sizes || smallest < kSmallMessage) {
      constants.push_back({&(fabric.*spec.member), spec.is_time ? longest : 1});
    }
  }
  fit_constants(constants, smallest < kSmallMessage ? kRestartsWithAllProtocols : kRestarts, [&](Residuals& residuals) {
    for (const Series& series : cases)
      add_misfits(series.options(fabric), series.samples, residuals);
  });
  return fabric;
}

/// The series that cross a network, by network and device.
std::map<std::string, std::vector<Series>> by_fabric(const std::vector<Series>& all) {
  std::map<std::string, std::vector<Series>> fabrics;
  for (const Series& series : all)
    if (series.group->islands() > 1)
      fabrics[series.placed->constants->network + " " + measured_as(series.group->device())].push_back(series);
  return fabrics;
}

void check_largest(const Series& series, const CollectiveOptions& options, Warnings& warnings) {
  const CollectiveSample& largest = *std::max_element(series.samples.begin(), series.samples.end(),
                                                      [](const auto& a, const auto& b) { return a.bytes < b.bytes; });
  const CollectiveOption& option = fastest(options, largest.bytes);
  if (largest.bytes * option.pattern->seconds_per_byte(1, 1) > kPoorFit * largest.time)
    warn(warnings, "faster_than_links",
         fmt::format("{} was measured faster than the platform's links allow: give the true platform with --deployment",
                     series.sweep().label()));
}

/// The sum of the logarithms of a curve's times, from 1 KiB to 1 GiB.
double slowness(const CollectiveOptions& options) {
  double sum = 0;
  for (int power = 10; power <= 30; ++power)
    sum += std::log(fastest(options, std::exp2(power)).time(std::exp2(power)));
  return sum;
}

/// Repeats by one source are pooled. Of several sources the fastest is kept: the others' times include the gaps
/// between launches, or a fault of their machine.
std::vector<CollectiveCurve> fit_curves(const std::vector<Series>& all, Warnings& warnings) {
  using Key = std::tuple<std::string, CollectiveOp, CollectiveKernel, int>;
  std::map<Key, std::map<std::string, std::vector<const Series*>>> sources;
  for (const Series& series : all)
    if (series.group->islands() == 1)
      sources[{measured_as(series.group->device()), series.sweep().op, series.kernel, series.group->size()}]
             [series.sweep().source]
                 .push_back(&series);
  std::vector<CollectiveCurve> curves;
  for (const auto& [key, of_key] : sources) {
    CollectiveCurve& best = curves.emplace_back();
    double least = kNever;
    for (const auto& [source, repeats] : of_key) {
      Series pooled = *repeats.front();
      std::string fitted_on = pooled.sweep().fingerprint();
      for (std::size_t i = 1; i < repeats.size(); ++i) {
        pooled.samples.insert(pooled.samples.end(), repeats[i]->samples.begin(), repeats[i]->samples.end());
        fitted_on += " " + repeats[i]->sweep().fingerprint();
      }
      const CollectiveCurve curve = fit_curve(pooled);
      const CollectiveOptions options = local_options(*pooled.group, curve);
      check_largest(pooled, options, warnings);
      if (slowness(options) < least) {
        least = slowness(options);
        best = curve;
        best.fitted_on = fitted_on;
      }
    }
  }
  return curves;
}

/// The series with only every other size of its sweep, from the first or the second.
Series alternate(Series series, int parity) {
  std::set<Bytes> sizes;
  for (const CollectiveSample& sample : series.sweep().samples)
    sizes.insert(sample.bytes);
  std::erase_if(series.samples, [&](const CollectiveSample& sample) {
    return std::distance(sizes.begin(), sizes.find(sample.bytes)) % 2 != parity;
  });
  return series;
}

}  // namespace

CollectiveFit fit_collectives(const std::vector<PlacedSweep>& sweeps, Warnings& warnings) {
  const std::vector<Series> all = series_of(sweeps);
  CollectiveFit fit{.curves = fit_curves(all, warnings)};
  const CollectiveConstants with_curves{.user = fit};
  for (auto& [name, cases] : by_fabric(all)) {
    for (Series& series : cases)
      series.island = island_efficiency(*series.group, with_curves);
    FabricConstants& fabric = fit.fabrics.emplace_back(fit_fabric(cases));
    fabric.network = cases.front().placed->constants->network;
    fabric.device = measured_as(cases.front().group->device());
    fabric.compute_capability = cases.front().group->device().compute_capability;
    for (const Series& series : cases) {
      fabric.fitted_on.push_back(series.sweep().fingerprint());
      check_largest(series, series.options(fabric), warnings);
    }
  }
  return fit;
}

std::vector<HeldOutError> cross_validate_collectives(const std::vector<PlacedSweep>& sweeps) {
  std::map<std::pair<std::string, std::string>, std::vector<ComparedPoint>> points;
  const auto score = [&](const Series& series, const CollectiveOptions& options, const char* left_out) {
    const CollectiveSweep& sweep = series.sweep();
    std::string data = sweep.source;
    if (series.group->islands() == 1)
      data += fmt::format(" {} {}", sweep.library_label(), op_name(sweep.op));
    else if (sweep.op == CollectiveOp::kSendReceive)
      data += " sendrecv";
    for (const CollectiveSample& sample : series.samples)
      points[{data, left_out}].push_back({sample.time, fastest(options, sample.bytes).time(sample.bytes)});
  };
  const std::vector<Series> all = series_of(sweeps);
  for (const Series& series : all)
    for (int parity = 0; parity < 2 && series.group->islands() == 1; ++parity)
      score(alternate(series, 1 - parity), local_options(*series.group, fit_curve(alternate(series, parity))),
            "alternate sizes");
  for (const auto& [name, cases] : by_fabric(all)) {
    const Series& first = cases.front();
    for (int parity = 0; parity < 2 && cases.size() == 1; ++parity)
      score(alternate(first, 1 - parity), first.options(fit_fabric({alternate(first, parity)})), "alternate sizes");
    for (std::size_t i = 0; i < cases.size() && cases.size() > 1; ++i) {
      std::vector<Series> others = cases;
      others.erase(others.begin() + static_cast<std::ptrdiff_t>(i));
      score(cases[i], cases[i].options(fit_fabric(std::move(others))), "each case");
    }
  }
  std::vector<HeldOutError> errors;
  errors.reserve(points.size());
  for (const auto& [key, of_key] : points)
    errors.push_back({key.first, key.second, summarize_errors(of_key)});
  return errors;
}

}  // namespace kernelsight
