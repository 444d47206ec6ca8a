// Recordings in our own layout, and other tables with one request in each row.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "plugin/deployment/deployment.hpp"
#include "plugin/workload/workload_spec.hpp"
#include "support/table.hpp"
#include "support/text.hpp"
#include "validation/recording.hpp"
#include "validation/suites.hpp"

namespace kernelsight {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMostCount = 1'000'000'000;

bool has_columns(const TableReader& table, const std::vector<std::string_view>& columns) {
  return std::all_of(columns.begin(), columns.end(),
                     [&](std::string_view column) { return table.find_column(column).has_value(); });
}

bool is_lmbench(const TableReader& table) {
  return has_columns(table, {"prompt_tokens", "generation_tokens", "ttft", "launch_time", "finish_time"});
}

int tokens_in(const TableReader& table, std::string_view name) {
  return static_cast<int>(table.integer(table.column(name), 0, kMostTokens));
}

Seconds duration_in(const TableReader& table, std::string_view name) {
  const auto column = table.find_column(name);
  const Seconds time = column ? table.optional_number(*column).value_or(kNoValue) : kNoValue;
  if (time < 0) {
    table.fail(fmt::format("{} is negative", name));
  }
  return time;
}

std::string lower_text_in(const TableReader& table, std::string_view name) {
  const auto column = table.find_column(name);
  return column ? lower(table.text(*column)) : "";
}

RecordedRequest lmbench_request(const TableReader& table) {
  RecordedRequest request;
  request.arrival = table.number(table.column("launch_time"));
  request.input_tokens = tokens_in(table, "prompt_tokens");
  request.output_tokens = tokens_in(table, "generation_tokens");
  request.ttft = duration_in(table, "ttft");
  request.e2e = duration_in(table, "finish_time") - request.arrival;
  return request;
}

RecordedRequest own_request(const TableReader& table) {
  RecordedRequest request;
  request.arrival = table.number(table.column("arrival_s"));
  request.input_tokens = tokens_in(table, "input_tokens");
  request.output_tokens = tokens_in(table, "output_tokens");
  request.ttft = duration_in(table, "ttft_s");
  request.e2e = duration_in(table, "e2e_s");
  request.scheduled = duration_in(table, "scheduled_s");
  const std::string status = lower_text_in(table, "status");
  request.failed = !status.empty() && status != "completed" && status != "warmup";
  const std::string warmup = lower_text_in(table, "warmup");
  request.warmup = warmup == "1" || warmup == "true" || status == "warmup";
  return request;
}

/// Says where each request stands in the run that its folder's deployment.yaml repeats.
void place_in_run(const std::string& path, Recording& recording) {
  std::map<std::string, std::size_t> services;
  if (const Value* list = recording.document.find("services")) {
    for (const Value& service : list->items()) {
      services.emplace(service.at("name").text(), services.size());
    }
  }
  TableReader table(path);
  const auto service = table.find_column("service");
  std::vector<std::vector<std::pair<std::int64_t, RecordedRequest*>>> by_service(
      std::max<std::size_t>(1, services.size()));
  for (RecordedRequest& request : recording.requests) {
    table.next_row();
    const auto found = service ? services.find(std::string(table.text(*service))) : services.end();
    request.service = found == services.end() ? 0 : found->second;
    by_service[request.service].emplace_back(table.integer(table.column("request_id"), 0, kMostCount), &request);
  }
  for (auto& requests : by_service) {
    std::sort(requests.begin(), requests.end());
    for (std::size_t id = 0; id < requests.size(); ++id) {
      requests[id].second->id = id;
    }
  }
}

Value engine_of(const Value& run, Recording& recording) {
  Value engine = Value::map();
  if (const Value* arguments = run.find("engine_args")) {
    for (const auto& [key, value] : arguments->entries()) {
      if (!value.is_null()) {
        engine.set(key, value);
      }
    }
  }
  if (const Value* blocks = run.find("kv_blocks")) {
    engine.set("num_gpu_blocks_override", *blocks);
  }
  const Value* name = run.find("engine");
  const std::string kind = modelled_engine(name != nullptr ? name->text() : "");
  if (kind.empty()) {
    recording.notes.push_back(fmt::format("{} is not modelled, and is priced as vLLM.", run.at("engine").text()));
    return engine;
  }
  engine.set("name", kind);
  if (const Value* version = run.find("engine_version")) {
    engine.set("version", *version);
  } else if (const Value* date = run.find("date")) {
    if (const std::string release = release_on(kind, date->text(), date->where()); !release.empty()) {
      engine.set("version", release);
      recording.notes.push_back(
          fmt::format("the engine's version is not recorded; by the date it is taken as {}.", release));
    }
  }
  return engine;
}

Value document_of(const Value& run, const ValidationOptions& options, Recording& recording) {
  Value document = Value::map();
  const std::string model = model_reference(options, run.at("model").text());
  document.set("model", model == run.at("model").text() ? run.at("model") : Value(model));
  document.set("platform", Value::map().set("device", run.at("device")));
  if (const Value* replicas = run.find("replicas")) {
    document.set("replicas", *replicas);
  }
  return document.set("engine", engine_of(run, recording));
}

void read_load(const Value& load, Recording& recording) {
  if (const Value* rate = load.find("rate_rps")) {
    recording.rate = parse_number(rate->text()).value_or(kNever);
  }
  if (const Value* kind = load.find("kind")) {
    recording.knows_load = true;
    if (kind->choice({"open-loop", "closed-loop"}) == 1) {
      recording.concurrency = static_cast<int>(load.at("concurrency").integer(1, kMostCount));
    }
  }
}

}  // namespace

bool is_request_table(const TableReader& table) {
  return is_lmbench(table) || has_columns(table, {"arrival_s", "input_tokens", "output_tokens"});
}

Recording read_request_table(const std::string& path) {
  TableReader table(path);
  const bool lmbench = is_lmbench(table);
  Recording recording;
  recording.name = base_name(path);
  recording.header = table.header();
  while (table.next_row()) {
    RecordedRequest request = lmbench ? lmbench_request(table) : own_request(table);
    if (request.e2e < request.ttft && request.output_tokens > 1 && recording.notes.empty()) {
      recording.notes.push_back(
          fmt::format("on line {}, and any like it, the last token comes before the first, so TPOT is not scored.",
                      table.where().line));
    }
    for (std::size_t column = 0; column < recording.header.size(); ++column) {
      request.cells.emplace_back(table.text(column));
    }
    recording.requests.push_back(std::move(request));
  }
  if (table.find_column("prefix_hash_ids")) {
    recording.trace = fs::absolute(path).string();
  }
  return recording;
}

bool is_recording_folder(const std::string& path) {
  std::error_code ignored;
  return fs::exists(fs::path(path) / "run.yaml", ignored) ||
         (fs::exists(fs::path(path) / "requests.csv", ignored) && !fs::exists(fs::path(path) / "rows.csv", ignored));
}

Recording read_recording_folder(const std::string& path, const ValidationOptions& options) {
  const fs::path folder(path);
  const std::string requests = (folder / "requests.csv").string();
  Recording recording = read_request_table(requests);
  recording.name = base_name(path);
  if (!options.deployment_file.empty() && !fs::exists(folder / "run.yaml")) {
    return recording;
  }
  const Value run = load_document((folder / "run.yaml").string());
  if (const Value* place = run.find("measured_at")) {
    recording.timed_at_engine = place->choice({"client", "engine"}) == 1;
  }
  if (const Value* load = run.find("load")) {
    read_load(*load, recording);
  }
  if (!options.deployment_file.empty()) {
    return recording;
  }
  const Value* simulated = run.find("simulated");
  if (simulated != nullptr && simulated->boolean()) {
    recording.notes.emplace_back("this run was simulated, not measured.");
    recording.repeats = fs::exists(folder / "deployment.yaml");
  }
  if (recording.repeats) {
    recording.document = load_deployment_document((folder / "deployment.yaml").string(), {});
    place_in_run(requests, recording);
  } else {
    recording.document = document_of(run, options, recording);
  }
  return recording;
}

}  // namespace kernelsight
