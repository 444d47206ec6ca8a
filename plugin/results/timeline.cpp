// Each replica is a process. Its stages are threads, whose steps hold their kernels; requests and flows overlap each
// other, so they are asynchronous events.
#include "plugin/results/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "plugin/deployment/deployment.hpp"
#include "plugin/results/latency.hpp"
#include "predictors/step/step_pricer.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "support/time_units.hpp"

namespace kernelsight {
namespace {

// Pricing a step kernel by kernel takes about a millisecond and writes a few kilobytes.
constexpr std::size_t kMostStepsWithKernels = 5000;
constexpr int kNetworkProcess = 1;

std::string json_text(const std::string& text) {
  return to_json(Value(text), -1);
}

/// Viewers keep whole nanoseconds, and drop a slice that rounding pushes out of its parent.
double nanoseconds(Seconds time) {
  return std::round(time * 1e9);
}

class TraceFile {
 public:
  TraceFile(OutputFiles& files, const std::string& path) : files_(files), path_(path) {
    files_.append(path_,
                  fmt::format(R"({{"format_version":{},"displayTimeUnit":"ms","traceEvents":[)", kFormatVersion));
  }

  void name_process(int process, const std::string& name) { put_name("process_name", process, 0, name); }
  void name_thread(int process, int thread, const std::string& name) { put_name("thread_name", process, thread, name); }

  void slice(int process, int thread, const char* category, const std::string& name, Seconds start, Seconds end,
             const std::string& arguments = "") {
    if (const double length = nanoseconds(end) - nanoseconds(start); length > 0) {
      put(fmt::format(R"("ph":"X","pid":{},"tid":{},"cat":"{}","name":{},"ts":{:.3f},"dur":{:.3f},"args":{{{}}})",
                      process, thread, category, json_text(name), nanoseconds(start) / 1e3, length / 1e3, arguments));
    }
  }

  /// Events of one `id` share a track and nest.
  void edge(char phase, int process, const char* category, std::int64_t id, const std::string& name, Seconds time,
            const std::string& arguments = "") {
    put(fmt::format(R"("ph":"{}","pid":{},"tid":0,"cat":"{}","id":{},"name":{},"ts":{:.3f},"args":{{{}}})", phase,
                    process, category, id, json_text(name), nanoseconds(time) / 1e3, arguments));
  }

  void close() { files_.append(path_, "\n]}\n"); }

 private:
  void put_name(const char* kind, int process, int thread, const std::string& name) {
    put(fmt::format(R"("ph":"M","pid":{},"tid":{},"name":"{}","args":{{"name":{}}})", process, thread, kind,
                    json_text(name)));
  }

  void put(const std::string& members) {
    files_.append(path_, fmt::format("{}\n{{{}}}", is_empty_ ? "" : ",", members));
    is_empty_ = false;
  }

  OutputFiles& files_;
  const std::string& path_;
  bool is_empty_ = true;
};

class TimelineWriter {
 public:
  TimelineWriter(TraceFile& trace, const Deployment& deployment, const RunResult& result)
      : trace_(trace), deployment_(deployment), result_(result) {}

  void put_requests(int service, Seconds from, Seconds to) {
    const std::vector<RequestRecord>& requests = result_.services[service].requests;
    for (std::size_t index = 0; index < requests.size() && requests[index].arrival < to; ++index) {
      if (requests[index].finished >= from) {
        put_request(service, index, requests[index]);
      }
    }
  }

  void put_step(const StepSpan& step, bool with_kernels) {
    const int process = process_of(step.service, step.replica);
    const int thread = thread_of(process, step);
    std::int64_t prefill_tokens = 0;
    std::int64_t decodes = 0;
    for (const BatchShape& rank : step.ranks) {
      decodes += rank.decodes;
      for (const PrefillChunk& chunk : rank.prefills) {
        prefill_tokens += chunk.tokens;
      }
    }
    const char* name = prefill_tokens == 0 ? "decode" : decodes == 0 ? "prefill" : "mixed";
    trace_.slice(
        process, thread, "step", fmt::format("{} step", name), step.start, step.end,
        fmt::format(R"("prefill_tokens":{},"decodes":{},"drafting_ms":{:.6f},"hidden_communication_ms":{:.6f})",
                    prefill_tokens, decodes, step.drafting / kMillisecond, step.hidden / kMillisecond));
    const Seconds computed = std::min(step.end, step.start + step.compute);
    const Seconds communicated = std::min(step.end, computed + step.communication);
    if (with_kernels) {
      put_kernels(process, thread, step, computed);
    } else {
      trace_.slice(process, thread, "kernel", "kernels", step.start, computed - step.drafting);
      trace_.slice(process, thread, "kernel", "drafting", computed - step.drafting, computed);
    }
    if (step.hidden > 0) {
      trace_.edge('b', process, "overlap", ++last_id_, "communication under kernels",
                  std::max(step.start, computed - step.hidden));
      trace_.edge('e', process, "overlap", last_id_, "communication under kernels", computed);
    }
    trace_.slice(process, thread, "communication", "communication", computed, communicated);
    trace_.slice(process, thread, "host", "host", communicated, step.end);
  }

  void put_flows(Seconds to) {
    trace_.name_process(kNetworkProcess, "network");
    for (const FlowResult& flow : result_.network.timeline) {
      const std::string arguments =
          fmt::format(R"("from":{},"to":{},"bytes":{:.0f},"finished":{})", json_text(flow.from), json_text(flow.to),
                      flow.bytes, flow.end < kNever);
      trace_.edge('b', kNetworkProcess, "flow", ++last_id_, flow.name, flow.start, arguments);
      trace_.edge('e', kNetworkProcess, "flow", last_id_, flow.name,
                  flow.end < kNever ? flow.end : std::max(to, flow.start));
    }
  }

 private:
  int process_of(int service, int replica) {
    const int next = kNetworkProcess + 1 + static_cast<int>(processes_.size());
    const auto [found, is_new] = processes_.try_emplace({service, replica}, next);
    if (is_new) {
      const std::string& name = deployment_.services[service].name;
      trace_.name_process(next, replica < 0 ? name + " not placed" : fmt::format("{} replica {}", name, replica));
    }
    return found->second;
  }

  /// The independent DP ranks of a replica run the same stage at the same time, and each then needs its own thread.
  int thread_of(int process, const StepSpan& step) {
    std::vector<Lane>& lanes = lanes_[{process, step.stage}];
    auto lane = std::find_if(lanes.begin(), lanes.end(),
                             [&](const Lane& one) { return nanoseconds(one.free_at) <= nanoseconds(step.start); });
    if (lane == lanes.end()) {
      lane = lanes.insert(lane, {++last_thread_});
      trace_.name_thread(process, lane->thread, fmt::format("stage {}", step.stage));
    }
    lane->free_at = step.end;
    return lane->thread;
  }

  void put_request(int service, std::size_t index, const RequestRecord& request) {
    const int process = process_of(service, request.replica);
    const std::int64_t id = ++last_id_;
    trace_.edge(
        'b', process, "request", id, "request", request.arrival,
        fmt::format(R"("id":{},"class":{},"input_tokens":{},"output_tokens":{},"cached_tokens":{},"reason":"{}")",
                    index, json_text(deployment_.services[service].classes[request.request_class].name),
                    request.input_tokens, request.output_tokens, request.cached_tokens, reason_of(request.outcome)));
    if (is_completed(request)) {
      Seconds start = request.arrival;
      for (const auto& [name, end] : {std::pair{"waiting", request.arrival + request.scheduled_after},
                                      {"prefill", request.first_token},
                                      {"decode", request.finished}}) {
        trace_.edge('b', process, "request", id, name, start);
        start = std::clamp(end, start, request.finished);
        trace_.edge('e', process, "request", id, name, start);
      }
    }
    trace_.edge('e', process, "request", id, "request", request.finished);
  }

  /// Each slice is all the calls of one kernel in the stage, scaled to the time that the stage really took.
  void put_kernels(int process, int thread, const StepSpan& step, Seconds end) {
    const Service& service = deployment_.services[step.service];
    const int index = result_.services[step.service].replicas[step.replica].pool;
    const Pool& pool = service.pools[index];
    StepPricer& pricer =
        pricers_.try_emplace({step.service, index}, *service.model, pool.device, pool.engine, pool.kernels, *pool.host)
            .first->second;
    std::vector<KernelLine> kernels = pricer.explain(step.ranks).kernels;
    std::erase_if(kernels, [&](const KernelLine& kernel) { return kernel.stage != step.stage; });
    Seconds total = 0;
    for (const KernelLine& kernel : kernels) {
      total += kernel.time;
    }
    Seconds start = step.start;
    for (const KernelLine& kernel : kernels) {
      const Seconds until = std::min(end, start + kernel.time / total * (end - step.start));
      trace_.slice(process, thread, "kernel", kernel.name, start, until,
                   fmt::format(R"("shape":{},"calls":{},"bound":{})", json_text(kernel.shape), kernel.calls,
                               json_text(kernel.bound)));
      start = until;
    }
  }

  struct Lane {
    int thread = 0;
    Seconds free_at = 0;
  };
  using Key = std::pair<int, int>;

  TraceFile& trace_;
  const Deployment& deployment_;
  const RunResult& result_;
  std::map<Key, int> processes_;            // by service and replica
  std::map<Key, std::vector<Lane>> lanes_;  // by process and stage
  std::map<Key, StepPricer> pricers_;       // by service and pool
  int last_thread_ = 1'000'000;             // viewers take a thread with a process's number for its main thread
  std::int64_t last_id_ = 0;
};

}  // namespace

void write_timeline(OutputFiles& files, const std::string& path, const Deployment& deployment, const RunResult& result,
                    const RunOptions& options, Warnings& warnings) {
  TraceFile trace(files, path);
  TimelineWriter writer(trace, deployment, result);
  const std::vector<StepSpan>& steps = result.timeline;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    writer.put_step(steps[index], index < kMostStepsWithKernels);
  }
  for (int service = 0; service < std::ssize(result.services); ++service) {
    writer.put_requests(service, options.timeline_from, options.timeline_to);
  }
  writer.put_flows(options.timeline_to);
  trace.close();
  if (steps.empty()) {
    warn(warnings, "timeline_empty", "no step ran inside the timeline's window");
  } else if (steps.size() > kMostStepsWithKernels) {
    warn(warnings, "timeline_kernels",
         fmt::format("the timeline shows single kernels for only the first {} of its {} steps; choose a shorter window",
                     with_commas(kMostStepsWithKernels), with_commas(std::ssize(steps))));
  }
}

}  // namespace kernelsight
