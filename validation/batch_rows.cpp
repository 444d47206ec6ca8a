// Rows that time one fixed batch.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "plugin/results/run_result.hpp"
#include "plugin/workload/workload_spec.hpp"
#include "support/table.hpp"
#include "support/text.hpp"
#include "validation/protocols.hpp"
#include "validation/suites.hpp"
#include "validation/table_cells.hpp"

namespace kernelsight {
namespace {

constexpr std::int64_t kOfflineTokenBudget = 16384;
constexpr int kBlockTokens = 16;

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
  engine.set("tensor_parallel_size", count_in(table, "tp", kMostTableGpus)).set("max_num_seqs", prompts.size());
  engine.set("max_model_len", *std::max_element(prompts.begin(), prompts.end()) + output);
  // Twice what is needed, as some schedulers hold a reserve back.
  engine.set("block_size", kBlockTokens).set("num_gpu_blocks_override", 2 * blocks);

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

}  // namespace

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
  const auto batch = static_cast<std::size_t>(count_in(table, "batch_size", kMostTableClients));
  if (prompts.size() == 1) {
    prompts.assign(batch, total);
    total *= static_cast<std::int64_t>(batch);
  }
  if (prompts.size() != batch) {
    table.fail(fmt::format("input_tokens lists {} prompts, but batch_size is {}", prompts.size(), batch));
  }
  KnownRow known = with_habits(cells_in(table, "static_batch"));
  Value engine = Value::map().set("name", cell_of(known.cells, "engine")).set("async_scheduling", false);
  engine.set("max_num_batched_tokens", total + kBlockTokens * static_cast<std::int64_t>(batch));
  if (lower(engine.at("name").text()) == "sglang") {
    engine.set("max_prefill_tokens", engine.at("max_num_batched_tokens"));
  }
  RowPlan plan = plan_batch(table, options, prompts, std::move(engine));
  plan.trial.read = [](const RunResult& result) -> Predictions {
    return {{1e3 * latest(result, &RequestRecord::first_token), 1e3 * result.services.front().itl.percentile(50)}};
  };
  plan.notes = std::move(known.notes);
  return plan;
}

RowPlan plan_pipeline(const TableReader& table, const ValidationOptions& options) {
  const std::vector<std::int64_t> prompts(static_cast<std::size_t>(count_in(table, "batch_size", kMostTableClients)),
                                          count_in(table, "input_tokens", kMostTokens));
  Value engine = Value::map().set("pipeline_parallel_size", count_in(table, "pp", kMostTableGpus));
  RowPlan plan = plan_batch(table, options, prompts, engine.set("max_num_batched_tokens", kOfflineTokenBudget));
  plan.trial.read = [](const RunResult& result) -> Predictions { return {{latest(result, &RequestRecord::finished)}}; };
  plan.notes = {"the engine's settings are not recorded: these are vLLM's defaults for offline use."};
  return plan;
}

}  // namespace kernelsight
