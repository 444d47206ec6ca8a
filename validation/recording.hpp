// A per-request recording of a server, whichever tool made it, and its replay.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/units.hpp"
#include "validation/experiment.hpp"

namespace kernelsight {

class TableReader;

struct RecordedRequest {
  Seconds arrival = kNoValue;  // since the first one; kNoValue if the tool does not say
  int input_tokens = 0;
  int output_tokens = 0;
  Seconds ttft = kNoValue;
  Seconds e2e = kNoValue;
  Seconds scheduled = kNoValue;  // from arrival to its first batch
  bool failed = false;           // so it is neither replayed nor scored
  bool warmup = false;           // replayed, but not scored
  std::vector<std::string> cells;
  std::size_t service = 0;  // these two place it in a run that Recording::document repeats
  std::size_t id = 0;
};

/// What a tool says of the requests that it completed.
struct RunMeans {
  std::size_t requests = 0;
  std::size_t unfinished = 0;  // further ones, in flight when the run was stopped
  double input_tokens = 0;
  double output_tokens = 0;
  Seconds ttft = kNoValue;
  Seconds tpot = kNoValue;
  Seconds e2e = kNoValue;
  bool tpot_by_token = false;  // each request counts by its tokens after the first
};

struct Recording {
  std::string name;
  std::vector<std::string> header;  // of RecordedRequest::cells
  std::vector<RecordedRequest> requests;
  Value document;           // the deployment; null if only --deployment can give it
  bool repeats = false;     // `document` has the workload too, which makes these very requests
  std::string trace;        // a file of the same requests, which also has their prefixes; may be empty
  int concurrency = 0;      // of a closed loop; 0 for an open one
  double rate = kNoValue;   // requests per second, as asked of the load generator
  double burstiness = 1;    // of the arrivals that are drawn where none were recorded
  bool knows_load = false;  // the tool said whether the loop was closed
  bool timed_at_engine = false;
  Seconds duration = kNoValue;  // of the whole run, for where no arrivals were recorded
  std::string model;            // as the tool names it; may be empty
  bool served_by_sglang = false;
  std::optional<RunMeans> means;  // if only these were measured, and `requests` stand in for the real ones
  std::vector<std::string> notes;
};

/// Makes up the requests of a run that is known by its means. Their lengths spread as `inputs` and `outputs` do.
void rebuild_requests(const RunMeans& means, const std::vector<double>& inputs, const std::vector<double>& outputs,
                      Recording& recording);

/// A folder with run.yaml and requests.csv; with deployment.yaml too if `kernelsight run` wrote it.
bool is_recording_folder(const std::string& path);
Recording read_recording_folder(const std::string& path, const ValidationOptions& options);

/// A table of requests: our own requests.csv, or LMBench's.
bool is_request_table(const TableReader& table);
Recording read_request_table(const std::string& path);

/// The runs in a result file of `vllm bench serve`, SGLang's bench_serving, GuideLLM, AIPerf, inference-perf or
/// LLMServingSim, given as the JSON values that it holds one after another. Empty if it is none of these.
std::vector<Recording> import_results(const std::string& path, const std::vector<Value>& values);

/// One trial for each recording, and one row for each request.
Experiment replay(const std::string& path, std::vector<Recording> recordings, const ValidationOptions& options);

/// The rows of several replays, together.
Comparison pool_recordings(const std::vector<const Comparison*>& comparisons);

}  // namespace kernelsight
