// GuideLLM's reports, whole or sampled, as recordings.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "validation/importing.hpp"

namespace kernelsight::importing {
namespace {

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

/// Whether the means leave out a first part of the run.
bool has_guidellm_warmup(const Value& benchmark) {
  const std::array keys = {"config.warmup.percent",  "config.warmup.value", "config.warmup_requests",
                           "config.warmup_duration", "args.warmup_number",  "args.warmup_duration"};
  return std::any_of(keys.begin(), keys.end(), [&](const char* key) { return number_of(find_in(benchmark, key)) > 0; });
}

/// A report may keep a random few of its requests, which make a far lighter load than the server had.
void rebuild_if_sampled(const Value& benchmark, const Value* limit, Recording& recording) {
  const Value* totals = first_of(benchmark, {"metrics.request_totals", "request_totals"});
  const Value* total = totals == nullptr ? nullptr : totals->find("successful");
  const auto listed = std::count_if(recording.requests.begin(), recording.requests.end(),
                                    [](const RecordedRequest& request) { return !request.failed; });
  if (!(number_of(total) > static_cast<double>(listed))) {
    return;
  }
  const auto mean_of = [&](const char* metric) {
    return find_in(benchmark, fmt::format("metrics.{}.successful.mean", metric));
  };
  const auto require = [&](bool holds, const char* otherwise) {
    if (!holds) {
      total->fail(
          fmt::format("the report keeps a sample of {} of its {} requests, and the whole load cannot be "
                      "rebuilt, as {}. Run GuideLLM without --sample-requests (--output-sampling, sample_size)",
                      listed, total->text(), otherwise));
    }
  };
  std::vector<double> inputs;
  std::vector<double> outputs;
  for (const RecordedRequest& request : recording.requests) {
    if (!request.failed && request.input_tokens > 0 && request.output_tokens > 0) {
      inputs.push_back(request.input_tokens);
      outputs.push_back(request.output_tokens);
    }
  }
  limit_if_saturated(limit, mean_of("request_concurrency"), recording);
  require(!inputs.empty(), "no request has its lengths");
  require(recording.concurrency > 0 || recording.rate > 0, "it gives neither a rate nor a number of streams");
  require(!has_guidellm_warmup(benchmark), "its totals leave out a warm-up");
  for (const char* metric : {"prompt_token_count", "output_token_count", "time_to_first_token_ms"}) {
    require(mean_of(metric) != nullptr, "its means of lengths and times are missing");
  }
  const Value* unfinished = totals->find("incomplete");
  recording.burstiness = recording.name == "poisson" ? 1 : kNever;
  recording.duration = duration_of(benchmark.find("duration"));
  rebuild_requests(
      {.requests = static_cast<std::size_t>(total->integer(1, kMostRebuilt)),
       .unfinished = static_cast<std::size_t>(unfinished == nullptr ? 0 : unfinished->integer(0, kMostRebuilt)),
       .input_tokens = mean_of("prompt_token_count")->number(1, kMostTokens),
       .output_tokens = mean_of("output_token_count")->number(1, kMostTokens),
       .ttft = duration_of(mean_of("time_to_first_token_ms"), 1e-3),
       .tpot = duration_of(mean_of("inter_token_latency_ms"), 1e-3),
       .e2e = duration_of(mean_of("request_latency")),
       .tpot_by_token = true},
      inputs, outputs, recording);
}

}  // namespace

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
  const Value* most = type == nullptr ? nullptr : first_of(*strategy, {"streams", "max_concurrency"});
  if (type != nullptr) {
    recording.name = type->text();
    recording.knows_load = true;
    recording.rate = number_of(strategy->find("rate"));
  }
  if (recording.name == "synchronous") {
    recording.concurrency = 1;
  } else if (most != nullptr) {
    const auto limit = static_cast<int>(most->integer(1, kMostImportedClients));
    if (std::isnan(recording.rate) || reaches(recording.requests, limit)) {
      recording.concurrency = limit;
    }
  }
  rebuild_if_sampled(benchmark, most, recording);
  return recording;
}

}  // namespace kernelsight::importing
