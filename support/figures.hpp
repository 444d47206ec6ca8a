// Figures as sentences and tables show them. An undefined one is a dash.
#pragma once

#include <string>

#include "support/units.hpp"

namespace kernelsight {

std::string number_text(double value);  // three significant digits, or the whole number with commas
std::string money_text(double value);
std::string time_text(Seconds value);
std::string percent_text(double share);  // with its sign
std::string gpus_text(int gpus);
std::string metric_name(std::string metric);  // "ttft" as "TTFT"
/// Such as "p99 TTFT", or "p99 TTFT of chat" with a scope.
std::string percentile_name(double percentile, const std::string& metric, const std::string& scope);

}  // namespace kernelsight
