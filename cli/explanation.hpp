// What `explain` shows: one pool's memory, and one of its steps.
#pragma once

#include <string>
#include <vector>

#include "plugin/deployment/deployment.hpp"
#include "predictors/step/step_pricer.hpp"

namespace kernelsight::cli {

struct TransferLine {
  std::string name;  // such as "all_reduce (TP)"
  int stage = 0;
  Bytes bytes = 0;  // of one call
  int calls = 0;
  Seconds time = 0;  // of all its calls, on an idle network
  std::string algorithm;
  std::string basis;
  TokenExchange exchange{};
  bool overlapped = false;
};

struct Explanation {
  const Service* service = nullptr;
  const Pool* pool = nullptr;
  BatchShape batch;
  StepExplanation step;  // without its traffic, which `transfers` lists
  std::vector<TransferLine> transfers;
  Seconds compute = 0;
  Seconds communication = 0;  // without what is hidden
  Seconds hidden = 0;         // communication beside kernels
  Seconds drafting = 0;       // a drafter's kernels and communication, which the others include
  Seconds host = 0;
  std::string basis;
  Warnings warnings;

  Seconds total() const { return compute + communication + host; }
};

/// Under lock-step data parallelism, every rank runs `batch`.
Explanation explain_step(const Deployment& deployment, int service, int pool, const BatchShape& batch);

Value explanation_json(const Explanation& explanation);
std::string explanation_text(const Explanation& explanation);

}  // namespace kernelsight::cli
