#include "validation/exchange_fit.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "plugin/collectives/exchange_model.hpp"
#include "predictors/efficiency/least_squares.hpp"
#include "predictors/hardware/device.hpp"

namespace kernelsight {
namespace {

/// A sweep, with what each of its samples asks of the links.
struct LoadedSweep {
  const CollectiveSweep* sweep = nullptr;
  std::shared_ptr<const CollectiveGroup> group;  // which owns the loads' pattern
  std::vector<ExchangeLoad> loads;

  double generation() const { return group->device().compute_capability; }
  const std::string& device() const { return measured_as(group->device()); }
};
using LoadedSweeps = std::vector<LoadedSweep>;

LoadedSweep load_sweep(const PlacedSweep& placed) {
  LoadedSweep loaded{placed.sweep, std::make_shared<const CollectiveGroup>(placed.topology(), placed.gpus)};
  // DeepEP's benchmark draws each token's experts; TensorRT-LLM's deals them to the ranks in turn.
  const Exchange method = placed.sweep->exchange->method;
  const bool is_dealt = method == Exchange::kNvlinkOneSided || method == Exchange::kNvlinkTwoSided;
  for (const CollectiveSample& sample : placed.sweep->samples)
    loaded.loads.push_back(
        exchange_load(*loaded.group, sample.tokens, is_dealt ? ExpertSpread::kEven : ExpertSpread::kRandom));
  return loaded;
}

std::map<ExchangeKernel, LoadedSweeps> by_exchange_kernel(const std::vector<PlacedSweep>& sweeps) {
  std::map<ExchangeKernel, LoadedSweeps> kernels;
  for (const PlacedSweep& placed : sweeps)
    if (placed.refused.empty() && placed.sweep->exchange)
      kernels[*placed.sweep->exchange].push_back(load_sweep(placed));
  return kernels;
}

template <typename Keep>
LoadedSweeps sweeps_where(LoadedSweeps sweeps, const Keep& keep) {
  std::erase_if(sweeps, [&](const LoadedSweep& sweep) { return !keep(sweep); });
  return sweeps;
}

/// Minimises the Huber loss of log(predicted / measured). A weak belief holds the constants that the sweeps leave free.
ExchangeConstants fit_generation(const LoadedSweeps& sweeps) {
  constexpr double kKnee = 0.05;
  constexpr double kBeliefSpread = 1;  // of a constant's logarithm
  constexpr int kStarts = 5;           // the larger of two times has local minima
  const ExchangeKernel kernel = *sweeps.front().sweep->exchange;
  ExchangeConstants fit{.method = kernel.method, .op = kernel.op, .compute_capability = sweeps.front().generation()};
  std::set<std::string> devices;
  for (const LoadedSweep& each : sweeps) {
    fit.crossed_network = fit.crossed_network || each.group->islands() > 1;
    fit.fitted_on.push_back(each.sweep->fingerprint());
    devices.insert(each.device());
  }
  fit.devices.assign(devices.begin(), devices.end());

  std::vector<double*> free;
  std::vector<least_squares::Unknown> logs;
  for (const ExchangeConstantSpec& spec : exchange_constant_specs()) {
    if (spec.of_network && !fit.crossed_network)
      continue;
    free.push_back(&(fit.*spec.member));
    logs.push_back({.start = std::log(*free.back()),
                    .spread = kBeliefSpread,
                    .high = spec.unit > 0 ? least_squares::kUnlimited : 0});
  }
  const auto misfits = [&](const std::vector<double>& values) {
    for (std::size_t i = 0; i < free.size(); ++i)
      *free[i] = std::exp(values[i]);
    std::vector<least_squares::Residual> residuals;
    for (const LoadedSweep& each : sweeps)
      for (std::size_t i = 0; i < each.loads.size(); ++i)
        residuals.push_back({std::log(each.loads[i].time(fit) / each.sweep->samples[i].time),
                             {.weight = 1 / kKnee / kKnee, .knee = kKnee}});
    return residuals;
  };
  misfits(least_squares::minimise(logs, misfits, {.least_gain = 0.1, .restarts = kStarts}).values);
  return fit;
}

std::vector<ExchangeConstants> fit_generations(const LoadedSweeps& sweeps) {
  std::map<double, LoadedSweeps> generations;
  for (const LoadedSweep& sweep : sweeps)
    generations[sweep.generation()].push_back(sweep);
  std::vector<ExchangeConstants> fits;
  fits.reserve(generations.size());
  for (const auto& [generation, of_generation] : generations)
    fits.push_back(fit_generation(of_generation));
  return fits;
}

/// Within each generation, the sweeps with each value of `label` are predicted from the rest.
template <typename Label>
void leave_out_each(const LoadedSweeps& sweeps, const Label& label, std::vector<ComparedPoint>& points) {
  std::set<std::pair<double, decltype(label(sweeps.front()))>> folds;
  for (const LoadedSweep& sweep : sweeps)
    folds.emplace(sweep.generation(), label(sweep));
  for (const auto& fold : folds) {
    const LoadedSweeps kept = sweeps_where(sweeps, [&](const LoadedSweep& sweep) {
      return sweep.generation() == fold.first && label(sweep) != fold.second;
    });
    if (kept.empty())
      continue;
    const ExchangeConstants fit = fit_generation(kept);
    for (const LoadedSweep& sweep : sweeps)
      for (std::size_t i = 0; std::pair(sweep.generation(), label(sweep)) == fold && i < sweep.loads.size(); ++i)
        points.push_back({sweep.sweep->samples[i].time, sweep.loads[i].time(fit)});
  }
}

}  // namespace

std::vector<ExchangeConstants> fit_exchanges(const std::vector<PlacedSweep>& sweeps) {
  std::vector<ExchangeConstants> all;
  for (const auto& [kernel, of_kernel] : by_exchange_kernel(sweeps))
    for (ExchangeConstants& fit : fit_generations(of_kernel))
      all.push_back(std::move(fit));
  return all;
}

std::vector<HeldOutError> cross_validate_exchanges(const std::vector<PlacedSweep>& sweeps) {
  std::map<std::pair<std::string, std::string>, std::vector<ComparedPoint>> points;
  for (const auto& [kernel, of_kernel] : by_exchange_kernel(sweeps)) {
    const std::string name(all_to_all_name(kernel.method));
    leave_out_each(of_kernel, [](const LoadedSweep& sweep) { return sweep.device(); }, points[{name, "each device"}]);
    leave_out_each(
        of_kernel, [](const LoadedSweep& sweep) { return sweep.group->size(); }, points[{name, "each rank count"}]);
    for (const ExchangeConstants& fit : fit_generations(of_kernel))
      for (const LoadedSweep& sweep : of_kernel)
        for (std::size_t i = 0; sweep.generation() != fit.compute_capability && i < sweep.loads.size(); ++i)
          points[{name, "each generation"}].push_back({sweep.sweep->samples[i].time, sweep.loads[i].time(fit)});
  }
  std::vector<HeldOutError> errors;
  for (const auto& [key, of_key] : points)
    if (!of_key.empty())
      errors.push_back({key.first, key.second, summarize_errors(of_key)});
  return errors;
}

std::vector<Seconds> predict_exchanges(const PlacedSweep& placed) {
  const LoadedSweep loaded = load_sweep(placed);
  const ExchangeKernel kernel = *placed.sweep->exchange;
  const ExchangeConstants constants =
      placed.constants->find_exchange(loaded.group->device(), kernel.method, kernel.op).first;
  std::vector<Seconds> times;
  times.reserve(loaded.loads.size());
  for (const ExchangeLoad& load : loaded.loads)
    times.push_back(load.time(constants));
  return times;
}

}  // namespace kernelsight
