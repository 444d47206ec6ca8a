// The result files of load generators, as recordings.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "plugin/workload/workload_spec.hpp"
#include "support/text.hpp"
#include "validation/recording.hpp"

namespace kernelsight {
namespace {

constexpr std::int64_t kMostImportedClients = 10'000'000;
constexpr Seconds kLongest = 1e7;

/// The value at a dotted key; nullptr if any part of it is absent.
const Value* find_in(const Value& root, std::string_view dotted_key) {
  const Value* value = &root;
  for (const std::string& key : split(dotted_key, '.')) {
    value = value != nullptr && value->is_map() ? value->find(key) : nullptr;
  }
  return value;
}

const Value* first_of(const Value& root, const std::vector<std::string_view>& dotted_keys) {
  for (const std::string_view key : dotted_keys) {
    if (const Value* value = find_in(root, key)) {
      return value;
    }
  }
  return nullptr;
}

int tokens_of(const Value* value) {
  return value == nullptr ? 0 : static_cast<int>(value->integer(0, kMostTokens));
}

std::string text_of(const Value* value) {
  return value == nullptr ? "" : value->text();
}

double number_of(const Value* value) {
  return value == nullptr ? kNoValue : value->number();
}

Seconds duration_of(const Value* value, Seconds unit = 1) {
  return value == nullptr ? kNoValue : unit * value->number(0, kLongest / unit);
}

const std::vector<Value>& column_of(const Value& run, std::string_view key, std::size_t size) {
  const std::vector<Value>& items = run.at(key).items();
  if (items.size() != size) {
    run.at(key).fail(fmt::format("has {} entries, but input_lens has {}", items.size(), size));
  }
  return items;
}

/// Whether `limit` requests were ever in flight, so that the client held others back.
bool reaches(const std::vector<RecordedRequest>& requests, int limit) {
  std::vector<std::pair<Seconds, int>> events;
  for (const RecordedRequest& request : requests) {
    if (std::isfinite(request.arrival + request.e2e)) {
      events.insert(events.end(), {{request.arrival, 1}, {request.arrival + request.e2e, -1}});
    }
  }
  std::sort(events.begin(), events.end());
  int in_flight = 0;
  return std::any_of(events.begin(), events.end(),
                     [&](const auto& event) { return (in_flight += event.second) >= limit; });
}

void read_vllm_load(const Value& run, Recording& recording) {
  recording.knows_load = true;
  const Value* rate = run.find("request_rate");
  recording.rate = rate == nullptr ? kNever : parse_number(rate->text()).value_or(kNever);
  if (recording.rate <= 0) {
    rate->fail("must be above 0");
  }
  if (const Value* burstiness = run.find("burstiness")) {
    recording.burstiness = parse_number(burstiness->text()).value_or(kNever);
  }
  if (const Value* most = run.find("max_concurrency")) {
    const auto limit = static_cast<int>(most->integer(1, kMostImportedClients));
    if (recording.rate == kNever || reaches(recording.requests, limit)) {
      recording.concurrency = limit;
    }
  }
  if (const Value* sent = run.find("num_prompts");
      sent != nullptr && sent->number() > static_cast<double>(recording.requests.size())) {
    recording.notes.push_back(fmt::format("the file lists {} of the {} requests sent, so the replay is less loaded.",
                                          recording.requests.size(), sent->text()));
  } else {
    recording.duration = duration_of(run.find("duration"));
  }
}

Recording import_vllm_bench(const Value& run) {
  if (run.find("input_lens") == nullptr || run.find("ttfts") == nullptr) {
    run.fail("is a summary of `vllm bench serve` with no requests in it; run the benchmark with --save-detailed");
  }
  const std::vector<Value>& inputs = run.at("input_lens").items();
  const std::vector<Value>& outputs = column_of(run, "output_lens", inputs.size());
  const std::vector<Value>& ttfts = column_of(run, "ttfts", inputs.size());
  const std::vector<Value>& gaps = column_of(run, "itls", inputs.size());
  Recording recording;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    RecordedRequest& request = recording.requests.emplace_back();
    request.input_tokens = tokens_of(&inputs[index]);
    request.output_tokens = outputs[index].is_null() ? 0 : tokens_of(&outputs[index]);
    if (run.find("errors") != nullptr) {
      const Value& error = column_of(run, "errors", inputs.size())[index];
      request.failed = !error.is_null() && !error.text().empty();
    }
    if (request.failed || request.output_tokens == 0) {
      continue;
    }
    request.ttft = request.e2e = duration_of(&ttfts[index]);
    for (const Value& gap : gaps[index].items()) {
      request.e2e += duration_of(&gap);
    }
    if (run.find("start_times") != nullptr) {
      request.arrival = column_of(run, "start_times", inputs.size())[index].number();
    }
  }
  read_vllm_load(run, recording);
  recording.model = text_of(run.find("model_id"));
  return recording;
}

/// GuideLLM's "inter-token latency" is vLLM's TPOT; its "time per output token" includes the first token.
RecordedRequest guidellm_request(const Value& item) {
  RecordedRequest request;
  request.arrival = number_of(first_of(item, {"request_start_time", "start_time", "info.timings.request_start"}));
  request.input_tokens = tokens_of(item.find("prompt_tokens"));
  request.output_tokens = tokens_of(item.find("output_tokens"));
  request.ttft = duration_of(item.find("time_to_first_token_ms"), 1e-3);
  request.e2e = request.ttft + (request.output_tokens - 1) * duration_of(item.find("inter_token_latency_ms"), 1e-3);
  if (std::isnan(request.e2e)) {
    request.e2e = duration_of(item.find("request_latency"));
  }
  return request;
}

Recording import_guidellm(const Value& benchmark) {
  Recording recording;
  for (const std::string_view group : {"successful", "errored", "incomplete"}) {
    if (const Value* items = benchmark.at("requests").find(group)) {
      for (const Value& item : items->items()) {
        recording.requests.push_back(guidellm_request(item));
        recording.requests.back().failed = group != "successful";
      }
    }
  }
  recording.model = text_of(first_of(benchmark, {"config.backend.model", "worker.backend_model"}));
  const Value* strategy = first_of(benchmark, {"config.strategy", "args.strategy", "scheduler.strategy"});
  const Value* type = strategy == nullptr ? nullptr : first_of(*strategy, {"type_", "kind"});
  if (type == nullptr) {
    return recording;
  }
  recording.name = type->text();
  recording.knows_load = true;
  recording.rate = number_of(strategy->find("rate"));
  if (type->text() == "synchronous") {
    recording.concurrency = 1;
  } else if (const Value* most = first_of(*strategy, {"streams", "max_concurrency"})) {
    const auto limit = static_cast<int>(most->integer(1, kMostImportedClients));
    if (std::isnan(recording.rate) || reaches(recording.requests, limit)) {
      recording.concurrency = limit;
    }
  }
  return recording;
}

Seconds aiperf_duration(const Value& line, const std::string& name) {
  const Value* metric = find_in(line, "metrics." + name);
  if (metric == nullptr) {
    return kNoValue;
  }
  constexpr std::array<Seconds, 5> kUnits = {1e-9, 1e-6, 1e-3, 1, 1};
  return duration_of(&metric->at("value"), kUnits.at(metric->at("unit").choice({"ns", "us", "ms", "s", "sec"})));
}

Recording import_aiperf(const std::vector<Value>& lines) {
  // Epoch nanoseconds do not fit a double, so the first is subtracted as an integer.
  const auto start_of = [](const Value& line) {
    return line.at("metadata").at("request_start_ns").integer(0, std::numeric_limits<std::int64_t>::max());
  };
  Recording recording;
  for (const Value& line : lines) {
    RecordedRequest& request = recording.requests.emplace_back();
    request.arrival = 1e-9 * static_cast<double>(start_of(line) - start_of(lines.front()));
    request.input_tokens = tokens_of(find_in(line, "metrics.input_sequence_length.value"));
    request.output_tokens = tokens_of(find_in(line, "metrics.output_sequence_length.value"));
    request.ttft = aiperf_duration(line, "time_to_first_token");
    request.e2e = aiperf_duration(line, "request_latency");
    const Value* cancelled = find_in(line, "metadata.was_cancelled");
    request.failed = line.find("error") != nullptr || (cancelled != nullptr && cancelled->boolean());
    const Value* phase = find_in(line, "metadata.benchmark_phase");
    request.warmup = phase != nullptr && lower(phase->text()) == "warmup";
  }
  return recording;
}

Recording import_inference_perf(const std::vector<Value>& items) {
  Recording recording;
  for (const Value& item : items) {
    RecordedRequest& request = recording.requests.emplace_back();
    request.arrival = item.at("start_time").number();
    request.failed = item.find("error") != nullptr;
    request.input_tokens = tokens_of(first_of(item, {"info.request_metrics.text.input_tokens", "info.input_tokens"}));
    request.output_tokens = tokens_of(first_of(item, {"info.response_metrics.output_tokens", "info.output_tokens"}));
    request.e2e = item.at("end_time").number() - request.arrival;
    const Value* times = first_of(item, {"info.response_metrics.output_token_times", "info.output_token_times"});
    if (times != nullptr && !times->items().empty()) {
      request.ttft = times->items().front().number() - request.arrival;
      request.e2e = times->items().back().number() - request.arrival;
    }
  }
  return recording;
}

/// Arrivals are on the wall clock and engine events on a monotonic one. They are aligned on the request that reached
/// the scheduler fastest.
Recording import_llmservingsim(const std::vector<Value>& lines) {
  Seconds offset = kNever;
  for (const Value& line : lines) {
    if (const Value* queued = line.find("queued_ts")) {
      offset = std::min(offset, queued->number() - line.at("arrival_time").number());
    }
  }
  if (offset == kNever) {
    lines.front().fail("has no queued_ts, so its two clocks cannot be aligned");
  }
  Recording recording;
  recording.timed_at_engine = recording.knows_load = true;
  for (const Value& line : lines) {
    RecordedRequest& request = recording.requests.emplace_back();
    request.arrival = line.at("arrival_time").number();
    request.input_tokens = tokens_of(&line.at("input_toks"));
    request.output_tokens = tokens_of(&line.at("output_toks"));
    request.ttft = number_of(line.find("first_token_ts")) - (request.arrival + offset);
    request.e2e = number_of(line.find("last_token_ts")) - (request.arrival + offset);
    request.scheduled = number_of(line.find("scheduled_ts")) - (request.arrival + offset);
  }
  recording.notes = {"the file does not say which prompts share a prefix, so none do in the replay."};
  return recording;
}

std::vector<Recording> import_by_format(const std::vector<Value>& values) {
  const Value& first = values.front();
  std::vector<Recording> recordings;
  if (first.is_list() && !first.items().empty() && find_in(first.items().front(), "start_time") != nullptr) {
    recordings.push_back(import_inference_perf(first.items()));
  } else if (const Value* benchmarks = find_in(first, "benchmarks")) {
    for (const Value& benchmark : benchmarks->items()) {
      recordings.push_back(import_guidellm(benchmark));
    }
  } else if (first_of(first, {"input_lens", "mean_ttft_ms", "total_input_tokens"}) != nullptr) {
    for (const Value& run : values) {
      recordings.push_back(import_vllm_bench(run));
    }
  } else if (find_in(first, "metadata.request_start_ns") != nullptr) {
    recordings.push_back(import_aiperf(values));
  } else if (find_in(first, "input_toks") != nullptr && find_in(first, "arrival_time") != nullptr) {
    recordings.push_back(import_llmservingsim(values));
  } else if (find_in(first, "request_latency.avg") != nullptr) {
    first.fail("is AIPerf's summary, with no requests in it; give profile_export.jsonl");
  }
  return recordings;
}

std::string cell(double value) {
  return std::isfinite(value) ? fmt::format("{:.6f}", value) : "";
}

/// Gives the requests the columns of our own requests.csv.
void tabulate(Recording& recording) {
  Seconds start = kNever;
  for (const RecordedRequest& request : recording.requests) {
    start = request.failed ? start : std::fmin(start, request.arrival);
  }
  recording.header = {"run", "request_id", "arrival_s", "input_tokens", "output_tokens", "ttft_s", "e2e_s"};
  for (std::size_t id = 0; id < recording.requests.size(); ++id) {
    RecordedRequest& request = recording.requests[id];
    request.arrival -= start;
    request.cells = {recording.name,
                     std::to_string(id),
                     cell(request.arrival),
                     std::to_string(request.input_tokens),
                     std::to_string(request.output_tokens),
                     cell(request.ttft),
                     cell(request.e2e)};
  }
}

}  // namespace

std::vector<Recording> import_results(const std::string& path, const std::vector<Value>& values) {
  std::vector<Recording> recordings = import_by_format(values);
  for (std::size_t index = 0; index < recordings.size(); ++index) {
    Recording& recording = recordings[index];
    recording.name =
        recordings.size() == 1 ? base_name(path) : std::string(trim(fmt::format("{} {}", index + 1, recording.name)));
    tabulate(recording);
  }
  return recordings;
}

}  // namespace kernelsight
