// One deployment as it stands, under one or more seeds, with all that a report on it shows.
#pragma once

#include <kernelsight/studies.hpp>
#include <string>

#include "plugin/deployment/deployment.hpp"
#include "plugin/results/run_result.hpp"
#include "plugin/results/summary.hpp"
#include "plugin/results/writers.hpp"
#include "support/files.hpp"

namespace kernelsight::studies {

struct SingleRun {
  SingleRun(const Value& document, const StudyOptions& study, const RunOptions& run_options = {});

  /// The files of write_results(), and timeline.json if the options have a window for it.
  void write(OutputFiles& files, const std::string& folder, Warnings& warnings) const;

  RunOptions options;
  Deployment deployment;
  RunResult result;  // the first seed's
  Summary summary;   // the first seed's
  Value over_seeds;  // what `run --json` prints
};

/// The models and their hardware.
std::string run_subject(const Deployment& deployment);

}  // namespace kernelsight::studies
