// Runs that are known by their totals and means, and not request by request.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "plugin/workload/workload_spec.hpp"
#include "support/random.hpp"
#include "validation/recording.hpp"

namespace kernelsight {
namespace {

/// `count` lengths, shuffled, that spread as `shape` does and have this mean.
std::vector<int> lengths_like(std::vector<double> shape, std::size_t count, double mean, std::string_view stream) {
  std::sort(shape.begin(), shape.end());
  std::vector<double> spread(count);
  double sum = 0;
  for (std::size_t i = 0; i < count; ++i) {
    sum += spread[i] = shape[(2 * i + 1) * shape.size() / (2 * count)];
  }
  Random random(1, stream);
  std::vector<int> lengths;
  double owed = 0;  // by rounding
  for (const double each : spread) {
    owed += each * mean * static_cast<double>(count) / sum;
    lengths.push_back(static_cast<int>(std::clamp<double>(std::round(owed), 1, kMostTokens)));
    owed -= lengths.back();
    std::swap(lengths.back(), lengths[static_cast<std::size_t>(random.integer(0, std::ssize(lengths) - 1))]);
  }
  return lengths;
}

}  // namespace

void rebuild_requests(const RunMeans& means, const std::vector<double>& inputs, const std::vector<double>& outputs,
                      Recording& recording) {
  const std::vector<int> prompts = lengths_like(inputs, means.requests, means.input_tokens, "prompts");
  const std::vector<int> replies = lengths_like(outputs, means.requests, means.output_tokens, "replies");
  recording.requests.assign(means.requests + means.unfinished, {});
  for (std::size_t id = 0; id < recording.requests.size(); ++id) {
    recording.requests[id].input_tokens = prompts[id % means.requests];
    recording.requests[id].output_tokens = replies[id % means.requests];
  }
  recording.means = means;
  recording.notes.push_back(
      fmt::format("the file does not list every request. Its {} requests are rebuilt from its totals and settings, "
                  "and one row compares their means.",
                  means.requests));
}

}  // namespace kernelsight
