// The files of `--out`. Nothing is replaced until the caller commits `files`.
#pragma once

#include <array>
#include <string>

namespace kernelsight {

class OutputFiles;
class Value;
struct Deployment;
struct RunResult;

/// All that a run may leave in its folder.
inline constexpr std::array kRunFiles = {"summary.json", "deployment.yaml", "run.yaml",
                                         "requests.csv", "timeseries.csv",  "links.csv",
                                         "flows.csv",    "report.html",     "timeline.json"};

/// Writes kRunFiles, except the report and the timeline.
void write_results(OutputFiles& files, const std::string& folder, const Deployment& deployment, const RunResult& result,
                   const Value& summary);

}  // namespace kernelsight
