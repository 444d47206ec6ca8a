#include "predictors/efficiency/fitting/curve_fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "predictors/efficiency/least_squares.hpp"
#include "predictors/efficiency/parameters.hpp"
#include "predictors/kernels/backends.hpp"
#include "predictors/model/engine_rules.hpp"
#include "support/random.hpp"
#include "support/statistics.hpp"

namespace kernelsight {
namespace {

constexpr std::size_t kFewestCurveRows = 40;
constexpr std::uint64_t kCurveFolds = 5;

struct CurvePoint {
  const Work* work = nullptr;
  Seconds time = 0;
  Seconds beside = 0;

  double ratio(const CurveConstants& constants) const { return (constants.time(*work) + beside) / time; }
};
using CurvePoints = std::vector<CurvePoint>;

CurveConstants constants_from(const std::vector<double>& logs) {
  const auto at = [&](std::size_t index) { return std::exp(logs[index]); };
  return {at(0), {1 + at(1), 1 + at(2), at(3)}, {at(4), at(5), at(6)}, 1 + at(7)};
}

/// The beliefs matter only where the rows say nothing, such as the arithmetic of a decode that memory always binds.
CurveConstants fit_constants(const CurvePoints& points) {
  constexpr double kNoise = 0.1;  // of a row's log time
  const std::vector<least_squares::Unknown> unknowns = {
      {std::log(5e-6), 2}, {std::log(0.15), 1}, {std::log(0.5), 0.7}, {0, 2}, {0, 2}, {0, 2}, {0, 2}, {std::log(2), 1}};
  const auto residuals = [&](const std::vector<double>& logs) {
    const CurveConstants constants = constants_from(logs);
    std::vector<least_squares::Residual> all;
    all.reserve(points.size());
    for (const CurvePoint& point : points)
      all.push_back({std::log(point.ratio(constants)) / kNoise, {.knee = 1}});
    return all;
  };
  return constants_from(least_squares::minimise(unknowns, residuals, {.least_gain = 0.02}).values);
}

std::vector<double> curve_errors(const CurveConstants& constants, const CurvePoints& points) {
  std::vector<double> errors;
  for (const CurvePoint& point : points)
    errors.push_back(std::abs(point.ratio(constants) - 1));
  return errors;
}

/// Rows of one shape stay together.
std::vector<double> errors_of_left_out(const CurvePoints& points) {
  std::array<CurvePoints, 2> parts;
  for (const CurvePoint& point : points) {
    const std::uint64_t key = mix(std::llround(point.work->flops), std::llround(point.work->bytes));
    parts.at(key % kCurveFolds == 0 ? 1 : 0).push_back(point);
  }
  return parts[0].empty() ? std::vector<double>{} : curve_errors(fit_constants(parts[0]), parts[1]);
}

double band_of(const std::vector<double>& errors) {
  return errors.empty() ? kUnknownBand : percentile(errors, kBandPercent);
}

struct CurveErrors {
  std::size_t curves = 0;
  std::size_t rows = 0;
  std::vector<double> shapes;
  std::vector<double> device;

  void add(const CurveErrors& other) {
    curves += other.curves;
    rows += other.rows;
    shapes.insert(shapes.end(), other.shapes.begin(), other.shapes.end());
    device.insert(device.end(), other.device.begin(), other.device.end());
  }

  Value described(Value row) const {
    const auto percent = [](const std::vector<double>& errors, double share) {
      return errors.empty() ? Value{} : Value(std::round(1000 * share) / 10);
    };
    return row.set("rows", rows)
        .set("shapes_out_mean_pct", percent(shapes, mean(shapes)))
        .set("shapes_out_median_pct", percent(shapes, median(shapes)))
        .set("device_out_mean_pct", percent(device, mean(device)))
        .set("device_out_median_pct", percent(device, median(device)));
  }
};

/// A sweep whose rows often beat the arithmetic peak did not do the work that it states.
bool is_unusable(const CurveSweep& sweep) {
  constexpr std::size_t kRowsPerSlip = 20;
  const auto impossible = static_cast<std::size_t>(std::count_if(
      sweep.rows.begin(), sweep.rows.end(), [](const CurveRow& row) { return row.time < row.work.peak_compute; }));
  return sweep.rows.size() < kFewestCurveRows || impossible * kRowsPerSlip > sweep.rows.size();
}

CurvePoints points_of(const CurveSweep& sweep, const std::vector<KernelCurve>& earlier) {
  const CurveBook book(earlier, sweep.device, sweep.device.id);
  CurvePoints points;
  for (const CurveRow& row : sweep.rows) {
    points.push_back({&row.work, row.time});
    for (const EngineShape& shape : row.beside)
      points.back().beside += book.predict({shape, kAnyImplementation}).time;
  }
  return points;
}

Value described_curve(const KernelCurve& curve) {
  const CurveConstants& constants = curve.constants;
  Value values = Value::list();
  for (const auto& group : {constants.slowdowns, constants.extras})
    for (const double value : group)
      values.push(value);
  return Value::map()
      .set("operation", kOperationNames.at(static_cast<std::size_t>(curve.operation)))
      .set("precision", precision_name(curve.precision))
      .set("implementation", curve.implementation)
      .set("device", curve.device)
      .set("floor_us", constants.floor * 1e6)
      .set("factors", values)
      .set("sharpness", constants.sharpness);
}

}  // namespace

CurveFits fit_curves(std::vector<CurveSweep> sweeps) {
  std::erase_if(sweeps, is_unusable);
  // Products come before the modules that were timed with them.
  std::stable_sort(sweeps.begin(), sweeps.end(),
                   [](const CurveSweep& a, const CurveSweep& b) { return a.curve.operation < b.curve.operation; });
  CurveFits fits;
  std::vector<CurvePoints> points;
  std::vector<CurveErrors> errors;
  for (const CurveSweep& sweep : sweeps) {
    points.push_back(points_of(sweep, fits.curves));
    errors.push_back({1, sweep.rows.size(), errors_of_left_out(points.back())});
    KernelCurve curve = sweep.curve;
    curve.constants = fit_constants(points.back());
    curve.band = band_of(errors.back().shapes);
    for (const CurveRow& row : sweep.rows) {
      curve.most_flops = std::max(curve.most_flops, row.work.flops);
      curve.most_bytes = std::max(curve.most_bytes, row.work.bytes);
    }
    fits.curves.push_back(std::move(curve));
  }
  std::map<Operation, CurveErrors> by_operation;
  for (std::size_t index = 0; index < sweeps.size(); ++index) {
    KernelCurve& curve = fits.curves[index];
    for (const KernelCurve& lender : fits.curves)
      if (lender.operation == curve.operation && lender.precision == curve.precision &&
          lender.implementation == curve.implementation && lender.device == near_relative(curve.device))
        errors[index].device = curve_errors(lender.constants, points[index]);
    curve.borrowed_band = band_of(errors[index].device);
    by_operation[curve.operation].add(errors[index]);
    fits.by_curve.push(errors[index].described(described_curve(curve)));
  }
  for (const auto& [operation, all] : by_operation)
    fits.by_operation.push(all.described(Value::map()
                                             .set("operation", kOperationNames.at(static_cast<std::size_t>(operation)))
                                             .set("curves", all.curves)));
  return fits;
}

}  // namespace kernelsight
