#include "support/figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "support/text.hpp"

namespace kernelsight {

std::string number_text(double value) {
  if (!std::isfinite(value)) {
    return "-";
  }
  return std::abs(value) >= 99.95 ? with_commas(std::llround(value)) : fmt::format("{:.3g}", value);
}

std::string money_text(double value) {
  return std::isfinite(value) ? fmt::format("{:.{}f}", value, value < 0.01 ? 4 : 2) : "-";
}

std::string time_text(Seconds value) {
  return std::isfinite(value) ? format_quantity(value, Dimension::kTime) : "-";
}

std::string percent_text(double share) {
  return std::isfinite(share) ? fmt::format("{:+.0f}%", 100 * share) : "-";
}

std::string gpus_text(int gpus) {
  return with_commas(gpus) + (gpus == 1 ? " GPU" : " GPUs");
}

std::string metric_name(std::string metric) {
  std::transform(metric.begin(), metric.end(), metric.begin(), [](unsigned char c) { return std::toupper(c); });
  return metric;
}

std::string percentile_name(double percentile, const std::string& metric, const std::string& scope) {
  return fmt::format("p{:g} {}{}", percentile, metric_name(metric), scope.empty() ? "" : " of " + scope);
}

}  // namespace kernelsight
