// The result files of load generators, as recordings.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "plugin/workload/workload_spec.hpp"
#include "support/text.hpp"
#include "validation/importing.hpp"

namespace kernelsight::importing {
namespace {

const std::vector<Value>& column_of(const Value& run, std::string_view key, std::size_t size) {
  const std::vector<Value>& items = run.at(key).items();
  if (items.size() != size) {
    run.at(key).fail(fmt::format("has {} entries, but input_lens has {}", items.size(), size));
  }
  return items;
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

/// The lengths of SGLang's `random` data sets: uniform from a share of the stated length up to it.
std::vector<double> sglang_lengths(const Value& run, std::string_view key) {
  constexpr int kQuantiles = 256;
  const auto most = static_cast<double>(run.at(key).integer(1, kMostTokens));
  const double least = std::max(1.0, std::floor(most * run.at("random_range_ratio").number(0, 1)));
  std::vector<double> lengths(kQuantiles);
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    lengths[i] = std::lerp(least, most, (static_cast<double>(i) + 0.5) / kQuantiles);
  }
  return lengths;
}

/// With --output-details a run has the lists of `vllm bench serve`, but no start times.
Recording import_sglang_bench(const Value& run) {
  const std::string dataset = text_of(run.find("dataset_name"));
  for (const std::string_view kind : {"shared-prefix", "mooncake", "image", "mmmu"}) {
    if (dataset.find(kind) != std::string::npos) {
      run.at("dataset_name")
          .fail(fmt::format("{} has images or shared prefixes, which the file does not record", in_quotes(dataset)));
    }
  }
  if (text_of(run.find("request_rate")) == "trace") {
    run.at("request_rate").fail("the requests were sent at a trace's times, which the file does not record");
  }
  Recording recording;
  if (run.find("input_lens") != nullptr) {
    recording = import_vllm_bench(run);
  } else if (dataset == "random" || dataset == "random-ids") {
    const std::int64_t count = run.at("completed").integer(1, kMostRebuilt);
    const auto mean_of = [&](std::string_view total) {
      return static_cast<double>(run.at(total).integer(count, count * kMostTokens)) / static_cast<double>(count);
    };
    rebuild_requests({.requests = static_cast<std::size_t>(count),
                      .input_tokens = mean_of("total_input_tokens"),
                      .output_tokens = mean_of("total_output_tokens"),
                      .ttft = duration_of(&run.at("mean_ttft_ms"), 1e-3),
                      .tpot = duration_of(run.find("mean_tpot_ms"), 1e-3),
                      .e2e = duration_of(run.find("mean_e2e_latency_ms"), 1e-3)},
                     sglang_lengths(run, "random_input_len"), sglang_lengths(run, "random_output_len"), recording);
    read_vllm_load(run, recording);
  } else {
    run.fail(
        fmt::format("is a summary of SGLang's bench_serving, which does not give the lengths of the data set {}; "
                    "run the benchmark with --output-details",
                    in_quotes(dataset)));
  }
  limit_if_saturated(run.find("max_concurrency"), run.find("concurrency"), recording);
  recording.model = text_of(find_in(run, "server_info.model_path"));
  recording.served_by_sglang = run.find("server_info") != nullptr || text_of(run.find("backend")) == "sglang";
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
    for (const Value& run : values) {
      recordings.push_back(import_inference_perf(run.items()));
    }
  } else if (find_in(first, "benchmarks") != nullptr) {
    for (const Value& report : values) {
      for (const Value& benchmark : report.at("benchmarks").items()) {
        recordings.push_back(import_guidellm(benchmark));
      }
    }
  } else if (first_of(first, {"input_lens", "mean_ttft_ms", "total_input_tokens"}) != nullptr) {
    for (const Value& run : values) {
      const bool by_sglang = first_of(run, {"total_output_tokens_retokenized", "mean_e2e_latency_ms"}) != nullptr;
      recordings.push_back(by_sglang ? import_sglang_bench(run) : import_vllm_bench(run));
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
  if (const std::optional<RunMeans>& means = recording.means) {
    recording.requests.front().cells = {
        recording.name,    "mean",          "", cell(means->input_tokens), cell(means->output_tokens),
        cell(means->ttft), cell(means->e2e)};
    return;
  }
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
}  // namespace kernelsight::importing

namespace kernelsight {

std::vector<Recording> import_results(const std::string& path, const std::vector<Value>& values) {
  std::vector<Recording> recordings = importing::import_by_format(values);
  for (std::size_t index = 0; index < recordings.size(); ++index) {
    Recording& recording = recordings[index];
    recording.name =
        recordings.size() == 1 ? base_name(path) : std::string(trim(fmt::format("{} {}", index + 1, recording.name)));
    importing::tabulate(recording);
  }
  return recordings;
}

}  // namespace kernelsight
