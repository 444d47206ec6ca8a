#include "validation/protocols.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "plugin/results/run_result.hpp"
#include "plugin/workload/workload_spec.hpp"
#include "support/table.hpp"
#include "support/text.hpp"

namespace kernelsight {
namespace {

constexpr std::int64_t kMostClients = 1'000'000;
constexpr std::int64_t kMostGpus = 100'000;
constexpr std::int64_t kRequestsPerClient = 10;  // where a row does not say
constexpr std::int64_t kOfflineTokenBudget = 16384;
constexpr int kBlockTokens = 16;

/// Empty if the column is absent.
std::string text_in(const TableReader& table, std::string_view name) {
  const auto column = table.find_column(name);
  return column ? std::string(table.text(*column)) : "";
}

std::int64_t count_in(const TableReader& table, std::string_view name, std::int64_t most) {
  return table.integer(table.column(name), 1, most);
}

/// 0 if the column is absent or the cell empty.
std::int64_t optional_count_in(const TableReader& table, std::string_view name, std::int64_t most) {
  return text_in(table, name).empty() ? 0 : table.integer(table.column(name), 0, most);
}

double share_in(const TableReader& table, std::string_view name, double fallback) {
  const double share = text_in(table, name).empty() ? fallback : table.number(table.column(name));
  if (share <= 0 || share > 1) {
    table.fail(fmt::format("{} must be above 0 and at most 1", name));
  }
  return share;
}

Value document_for(const TableReader& table, const ValidationOptions& options) {
  return Value::map()
      .set("model", model_reference(options, std::string(table.text(table.column("model")))))
      .set("platform", Value::map().set("device", table.text(table.column("device"))));
}

/// With `prefix` "", "prefill_" or "decode_".
Value parallelism_of(const TableReader& table, const std::string& prefix, Value engine) {
  engine.set("tensor_parallel_size", count_in(table, prefix + "tp", kMostGpus));
  if (const std::int64_t ranks = optional_count_in(table, prefix + "attention_dp", kMostGpus); ranks > 1) {
    engine.set("data_parallel_size", ranks);
  }
  if (optional_count_in(table, prefix + "moe_ep", kMostGpus) > 1) {
    engine.set("enable_expert_parallel", true);
  }
  return engine;
}

Value serving_engine(const TableReader& table, bool is_vllm) {
  Value engine = Value::map();
  std::string version = text_in(table, "engine_version");
  if (version.empty()) {
    version = vllm_release_on(text_in(table, "date"), table.where());
  }
  if (is_vllm && !version.empty()) {
    engine.set("version", version);
  }
  if (const std::string weights = text_in(table, "weight_dtype"); !weights.empty()) {
    engine.set("quantization", weights);
  }
  if (const std::string cache = text_in(table, "kv_dtype"); !cache.empty()) {
    engine.set("kv_cache_dtype", cache);
  }
  for (const char* limit : {"max_num_batched_tokens", "max_num_seqs"}) {
    if (const std::int64_t value = optional_count_in(table, limit, kMostTokens); value > 0) {
      engine.set(limit, value);
    }
  }
  if (!text_in(table, "gpu_memory_utilization").empty()) {
    engine.set("gpu_memory_utilization", share_in(table, "gpu_memory_utilization", 1));
  }
  if (const std::string caching = lower(text_in(table, "prefix_caching")); !caching.empty()) {
    engine.set("enable_prefix_caching", caching == "on" || caching == "true" || caching == "1");
  }
  // InferenceX's launch scripts ask for these in the releases where they are not the default.
  if (lower(text_in(table, "suite")) == "inferencex") {
    engine.set("async_scheduling", true);
    if (lower(text_in(table, "device")).ends_with("b200")) {
      engine.set("fuse_allreduce_rms", true);
    }
  }
  return engine;
}

Value lengths_up_to(std::int64_t tokens, double range_ratio) {
  const auto least = std::max<std::int64_t>(1, static_cast<std::int64_t>(range_ratio * static_cast<double>(tokens)));
  return least == tokens ? Value(tokens) : Value::map().set("uniform", Value::list({least, tokens}));
}

/// The means, in ms, with the opening burst and without the warm-up.
Predictions mean_latencies(const RunResult& result) {
  std::vector<double> ttfts;
  std::vector<double> tpots;
  for (const RequestRecord& request : result.services.front().requests) {
    if (request.outcome != Outcome::kCompleted) {
      return {{kNoValue, kNoValue}};
    }
    if (request.warmup) {
      continue;
    }
    ttfts.push_back(request.first_token - request.arrival);
    if (request.output_tokens > 1) {
      tpots.push_back((request.finished - request.first_token) / (request.output_tokens - 1));
    }
  }
  return {{1e3 * mean(ttfts), 1e3 * mean(tpots)}};
}

RowPlan plan_serving(const TableReader& table, const ValidationOptions& options) {
  const std::int64_t input = count_in(table, "input_tokens", kMostTokens);
  const std::int64_t output = count_in(table, "output_tokens", kMostTokens);
  const std::int64_t clients = count_in(table, "concurrency", kMostClients);
  const std::int64_t requests = optional_count_in(table, "num_prompts", kMostClients * kRequestsPerClient);
  const double range_ratio = share_in(table, "range_ratio", 1);
  Value workload = Value::map();
  workload.set("concurrency", clients).set("requests", requests > 0 ? requests : kRequestsPerClient * clients);
  workload.set("input_tokens", lengths_up_to(input, range_ratio));
  workload.set("output_tokens", lengths_up_to(output, range_ratio));
  if (const std::int64_t warmup = optional_count_in(table, "warmup_requests", kMostClients); warmup > 0) {
    workload.set("warmup", warmup);
  }

  RowPlan plan;
  const std::string engine_name = lower(text_in(table, "engine"));
  plan.trial.is_vllm = engine_name.empty() || engine_name == "vllm";
  plan.trial.read = mean_latencies;
  plan.document = document_for(table, options).set("workload", std::move(workload));
  const Value engine = serving_engine(table, plan.trial.is_vllm).set("max_model_len", input + output);
  const bool disaggregated = lower(text_in(table, "mode")) == "disagg";
  if (disaggregated) {
    Value pools = Value::list();
    for (const std::string role : {"prefill", "decode"}) {
      Value pool = Value::map().set("name", role).set("role", role);
      pool.set("replicas", count_in(table, role + "_workers", kMostGpus));
      pools.push(pool.set("engine", parallelism_of(table, role + "_", engine)));
    }
    plan.document.set("pools", std::move(pools));
    plan.notes.emplace_back("disaggregated rows record no engine settings and no network, so they take the defaults.");
  } else {
    plan.document.set("engine", parallelism_of(table, "", engine));
  }

  const std::string suite = lower(text_in(table, "suite"));
  if (suite == "nvidia") {
    plan.trusted = {false, true};
    plan.notes.emplace_back("the TTFT of suite nvidia is an unknown statistic, so it is predicted but not scored.");
  }
  if (!plan.trial.is_vllm) {
    plan.notes.push_back(fmt::format("{} is another engine, priced as vLLM.", engine_name));
  }
  const std::string engine_label = plan.trial.is_vllm ? "vllm" : engine_name + " (priced as vLLM)";
  const std::string kind = disaggregated ? "disagg" : text_in(table, "architecture");
  plan.labels = {fmt::format("{} clients", clients), engine_label, suite,
                 std::string(trim(fmt::format("{} {} {}", engine_label, suite, kind)))};
  plan.load = fmt::format("{} {} {} {}", engine_label, input, output, suite);
  return plan;
}

/// A server that is handed all of its requests at once, with no HTTP in front and room for them all.
RowPlan plan_batch(const TableReader& table, const ValidationOptions& options, const std::vector<std::int64_t>& prompts,
                   Value engine) {
  const std::int64_t output = count_in(table, "output_tokens", kMostTokens);
  Value trace = Value::list();
  std::int64_t blocks = 1;
  for (const std::int64_t prompt : prompts) {
    trace.push(Value::map().set("arrival_s", 0).set("input_tokens", prompt).set("output_tokens", output));
    blocks += ceil_div(prompt + output, kBlockTokens);
  }
  engine.set("tensor_parallel_size", count_in(table, "tp", kMostGpus)).set("max_num_seqs", prompts.size());
  engine.set("max_model_len", *std::max_element(prompts.begin(), prompts.end()) + output);
  engine.set("num_gpu_blocks_override", blocks + 1);

  RowPlan plan;
  plan.document = document_for(table, options).set("engine", std::move(engine));
  plan.document.set("workload", Value::map().set("trace", std::move(trace)));
  plan.trial.timed_at_engine = true;
  plan.labels = {fmt::format("{} requests", prompts.size())};
  plan.load = fmt::format("batch {} {}", blocks, output);
  return plan;
}

Seconds latest(const RunResult& result, Seconds RequestRecord::* event) {
  Seconds time = 0;
  for (const RequestRecord& request : result.services.front().requests) {
    if (request.outcome != Outcome::kCompleted) {
      return kNoValue;
    }
    time = std::max(time, request.*event);
  }
  return time;
}

RowPlan plan_static_batch(const TableReader& table, const ValidationOptions& options) {
  std::vector<std::int64_t> prompts;
  std::int64_t total = 0;
  for (const std::string& word : split(text_in(table, "input_tokens"), ' ')) {
    if (word.empty()) {
      continue;
    }
    const double tokens = parse_number(word).value_or(0);
    if (tokens < 1 || tokens > kMostTokens || tokens != std::floor(tokens)) {
      table.fail(fmt::format("input_tokens holds '{}', which is not a prompt's length", word));
    }
    prompts.push_back(static_cast<std::int64_t>(tokens));
    total += prompts.back();
  }
  const auto batch = static_cast<std::size_t>(count_in(table, "batch_size", kMostClients));
  if (prompts.size() == 1) {
    prompts.assign(batch, total);
    total *= static_cast<std::int64_t>(batch);
  }
  if (prompts.size() != batch) {
    table.fail(fmt::format("input_tokens lists {} prompts, but batch_size is {}", prompts.size(), batch));
  }
  RowPlan plan = plan_batch(table, options, prompts,
                            Value::map().set("max_num_batched_tokens", total).set("async_scheduling", false));
  plan.trial.is_vllm = false;
  plan.trial.read = [](const RunResult& result) -> Predictions {
    return {{1e3 * latest(result, &RequestRecord::first_token), 1e3 * result.services.front().itl.percentile(50)}};
  };
  plan.notes = {"these are runs of SGLang's one-batch benchmark: another engine, priced as vLLM."};
  return plan;
}

RowPlan plan_pipeline(const TableReader& table, const ValidationOptions& options) {
  const std::vector<std::int64_t> prompts(static_cast<std::size_t>(count_in(table, "batch_size", kMostClients)),
                                          count_in(table, "input_tokens", kMostTokens));
  Value engine = Value::map().set("pipeline_parallel_size", count_in(table, "pp", kMostGpus));
  RowPlan plan = plan_batch(table, options, prompts, engine.set("max_num_batched_tokens", kOfflineTokenBudget));
  plan.trial.read = [](const RunResult& result) -> Predictions { return {{latest(result, &RequestRecord::finished)}}; };
  plan.notes = {"the engine's settings are not recorded: these are vLLM's defaults for offline use."};
  return plan;
}

}  // namespace

const std::vector<ClientProtocol>& protocols() {
  static const std::vector<ClientProtocol> all = {
      {"serving",
       {"device", "model", "concurrency", "input_tokens", "output_tokens"},
       {{"ttft", "ttft_ms", "ms"}, {"tpot", "tpot_ms", "ms"}},
       {"load", "engine", "suite", "population"},
       plan_serving},
      {"pipeline", {"device", "model", "pp", "batch_size"}, {{"e2e", "e2e_mean_s", "s"}}, {"load"}, plan_pipeline},
      {"static_batch",
       {"device", "model", "tp", "batch_size"},
       {{"prefill", "prefill_ms", "ms"}, {"decode_step", "decode_step_ms", "ms"}},
       {"load"},
       plan_static_batch},
  };
  return all;
}

}  // namespace kernelsight
