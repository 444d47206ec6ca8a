// Trains the pool of heads, and the ceiling, on rows drawn from several devices.
#pragma once

#include <span>

#include "predictors/efficiency/heads.hpp"

namespace kernelsight {

struct Sample {
  Demand demand;
  OperatingPoint point;
  Seconds time = 0;
  double residual = 0;  // log(time / the time that its own device's prior gives)
};
using Samples = std::span<const Sample* const>;

Heads train_heads(Samples samples);

/// The residual that a fifth of the rows beat, by the pinball loss.
Perceptron train_ceiling(Samples samples, const Scaling& scaling);

/// A launch floor t0 for forms that have no other: the time that few rows beat.
Seconds launch_floor(Samples samples);

}  // namespace kernelsight
