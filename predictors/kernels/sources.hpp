// What sources.yaml says of the `source` of a row of measurements.
#pragma once

#include <string_view>

#include "predictors/kernels/demand.hpp"

namespace kernelsight {

/// How a time was taken.
enum class Harness {
  kMicrobenchmark,  // the kernel alone, replayed in a CUDA graph
  kInModel,         // a profiler's kernel time inside a model
};

Harness harness_of(std::string_view source);

/// Whether the source measured an older engine.
bool is_outdated(std::string_view source);

/// Whether its kernels of this family are others than those that vLLM runs.
bool is_foreign(std::string_view source, Family family);

}  // namespace kernelsight
