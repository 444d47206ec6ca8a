// The public Simulation as the command uses it: from a deployment that is checked already, to its whole result.
// Its memory is left to the end of the process.
#pragma once

#include <kernelsight/simulation.hpp>

#include "plugin/results/run_result.hpp"

namespace kernelsight {

struct Deployment;

class CheckedSimulation : public Simulation {
 public:
  CheckedSimulation(const Deployment& deployment, const RunOptions& options);

  RunResult take_result();
};

}  // namespace kernelsight
