// What the datasheet alone rules out. No simulated step beats the datasheet, and these bounds leave out attention,
// communication and the host, so they cannot cut a design that a simulation would pass.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kernelsight {
struct Service;
}

namespace kernelsight::studies {

struct Bounds {
  std::vector<int> least_replicas;  // by pool
  std::string impossible;           // why no number of replicas meets the SLO; empty if one might
};

/// For the requests that `seed` gives.
Bounds bound_service(const Service& service, std::uint64_t seed);

/// The relative error of the kernel predictor, weighted by time over a prefill and a decode step of typical size.
double error_band(const Service& service, double input_tokens, double output_tokens);

}  // namespace kernelsight::studies
