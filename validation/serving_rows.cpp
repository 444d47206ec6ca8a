// Rows of runs with a fixed number of clients, whose columns are the settings of the engine.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <utility>

#include "plugin/engines/engine.hpp"
#include "plugin/results/run_result.hpp"
#include "plugin/workload/workload_spec.hpp"
#include "predictors/model/engine_rules.hpp"
#include "support/random.hpp"
#include "support/table.hpp"
#include "support/text.hpp"
#include "validation/protocols.hpp"
#include "validation/suites.hpp"
#include "validation/table_cells.hpp"

namespace kernelsight {
namespace {

constexpr std::uint64_t kConfigurationFolds = 5;
constexpr std::int64_t kUsualUnchunkedBudget = 8192;  // TensorRT-LLM's

// Settings that are numbers, for each pool. A limit of 0 leaves the engine's default.
constexpr std::string_view kLimitColumns[] = {"attention_dp",           "moe_ep",        "pp",
                                              "max_num_batched_tokens", "max_num_seqs",  "max_model_len",
                                              "max_prefill_tokens",     "max_kv_tokens", "stream_interval",
                                              "recv_interval"};
constexpr std::string_view kCountColumns[] = {"draft_tokens", "cuda_graph_max_batch", "redundant_experts",
                                              "dp_balance_iters", "batch_wait_iters"};
constexpr std::string_view kShareColumns[] = {"gpu_memory_utilization", "kv_free_fraction"};
// In a disaggregated row these describe the decode pool alone.
constexpr std::string_view kDecodeColumns[] = {"recv_interval", "dp_balance_iters", "batch_wait_iters"};

/// One pool's cells, with its own in place of the row's. `prefix` is "", "prefill_" or "decode_".
Value pool_cells(const TableReader& table, const std::string& prefix) {
  const Value row = cells_in(table, "serving");
  Value cells = row;
  for (const std::string_view column : kDecodeColumns) {
    if (prefix == "prefill_") {
      cells.erase(column);
    }
  }
  for (const auto& [column, cell] : row.entries()) {
    if (column.starts_with(prefix)) {
      cells.set(column.substr(prefix.size()), cell);
    }
  }
  const auto source = [&](std::string_view column) {
    const std::string own = prefix + std::string(column);
    return row.find(own) != nullptr || cells.find(column) == nullptr ? own : std::string(column);
  };
  for (const std::string_view column : kLimitColumns) {
    const std::int64_t limit = optional_count_in(table, source(column), kMostRequests);
    cells.erase(column);
    if (limit > 0) {
      cells.set(column, limit);
    }
  }
  for (const std::string_view column : kCountColumns) {
    if (cells.find(column) != nullptr) {
      cells.set(column, optional_count_in(table, source(column), kMostTokens));
    }
  }
  for (const std::string_view column : kShareColumns) {
    if (cells.find(column) != nullptr) {
      cells.set(column, share_in(table, source(column), 1));
    }
  }
  cells.set("tp", count_in(table, prefix + "tp", kMostTableGpus));
  if (const std::string engine = modelled_engine(cell_of(row, "engine")); !engine.empty()) {
    cells.set("engine", engine);
  }
  if (cells.find("attention_dp") == nullptr) {
    cells.set("attention_dp", 1);
  }
  return cells;
}

/// A pool's cells, and what its suite, its image and its date say of those that are empty.
KnownRow known_pool(const TableReader& table, const std::string& prefix) {
  Value cells = pool_cells(table, prefix);
  const std::string image = cell_of(cells, "image");
  if (const std::optional<Release> tag = parse_release(image.substr(image.rfind(':') + 1));
      tag && cells.find("engine_version") == nullptr) {
    cells.set("engine_version", fmt::format("{}.{}.{}", (*tag)[0], (*tag)[1], (*tag)[2]));
  }
  KnownRow pool = with_habits(cells);
  if (pool.cells.find("engine_version") == nullptr) {
    pool.cells.set("engine_version", release_on(cell_of(cells, "engine"), cell_of(cells, "date"), table.where()));
  }

  // A real server ran the row, so limits that are not recorded held its requests.
  const std::int64_t input = count_in(table, "input_tokens", kMostTokens);
  const std::int64_t longest = input + count_in(table, "output_tokens", kMostTokens);
  if (pool.cells.find("max_model_len") == nullptr) {
    pool.cells.set("max_model_len", longest);
  }
  if (cell_of(cells, "engine") == "trtllm" && pool.cells.find("max_num_batched_tokens") == nullptr &&
      input >= kUsualUnchunkedBudget && prefix != "decode_") {
    pool.cells.set("max_num_batched_tokens", longest);
  }
  return pool;
}

/// Null, with the plan refused, if the engine is not modelled or would not take the settings.
Value pool_engine(const KnownRow& pool, RowPlan& plan) {
  plan.notes.insert(plan.notes.end(), pool.notes.begin(), pool.notes.end());
  try {
    return engine_arguments(engine_profile(pool.cells.at("engine")).kind, pool.cells);
  } catch (const InputError& error) {
    plan.refused = error.what();
    return {};
  }
}

std::string pool_layout(const KnownRow& pool) {
  return fmt::format(" {}x{}x{}/{}", cell_of(pool.cells, "workers"), cell_of(pool.cells, "tp"),
                     cell_of(pool.cells, "attention_dp"), cell_of(pool.cells, "moe_ep"));
}

Value lengths_up_to(std::int64_t tokens, double range_ratio) {
  const auto least = std::max<std::int64_t>(1, static_cast<std::int64_t>(range_ratio * static_cast<double>(tokens)));
  return least == tokens ? Value(tokens) : Value::map().set("uniform", Value::list({least, tokens}));
}

Value clients_workload(const TableReader& table, const KnownRow& known) {
  const std::int64_t clients = count_in(table, "concurrency", kMostTableClients);
  const std::int64_t requests = optional_count_in(table, "num_prompts", kMostRequests);
  const double range_ratio = share_in(table, "range_ratio", 1);
  Value workload = Value::map().set("concurrency", clients);
  workload.set("requests",
               requests > 0 ? requests : clients * known.cells.at("requests_per_client").integer(1, kMostRequests));
  workload.set("input_tokens", lengths_up_to(count_in(table, "input_tokens", kMostTokens), range_ratio));
  workload.set("output_tokens", lengths_up_to(count_in(table, "output_tokens", kMostTokens), range_ratio));
  const std::int64_t warmup = optional_count_in(table, "warmup_requests", kMostTableClients);
  if (const std::string rate = lower(text_in(table, "request_rate")); !rate.empty() && rate != "inf") {
    // The real warm-up ended before the run began. An open loop's would run into it, so it is left out.
    workload.set("rate", table.number(table.column("request_rate")));
  } else if (warmup > 0) {
    workload.set("warmup", warmup);
  }
  return workload;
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

/// A hexadecimal number modulo the count of folds; a hash stands in for any other text.
std::string fold_label(const std::string& configuration) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::uint64_t fold = 0;
  for (const char digit : lower(configuration)) {
    if (kDigits.find(digit) == std::string_view::npos) {
      return std::to_string(hash_text(configuration) % kConfigurationFolds);
    }
    fold = (fold * kDigits.size() + kDigits.find(digit)) % kConfigurationFolds;
  }
  return configuration.empty() ? "" : std::to_string(fold);
}

}  // namespace

RowPlan plan_serving(const TableReader& table, const ValidationOptions& options) {
  const bool disaggregated = lower(text_in(table, "mode")) == "disagg";
  const KnownRow known = known_pool(table, disaggregated ? "decode_" : "");
  RowPlan plan;
  plan.trial.read = mean_latencies;
  plan.document = document_for(table, options).set("workload", clients_workload(table, known));
  if (const std::int64_t gpus = optional_count_in(table, "gpus_per_node", kMostTableGpus); gpus > 0) {
    set_dotted(plan.document, "platform.gpus_per_node", gpus);
  }
  std::string layout = pool_layout(known);
  if (disaggregated) {
    const KnownRow prefill = known_pool(table, "prefill_");
    Value pools = Value::list();
    for (const std::string role : {"prefill", "decode"}) {
      Value pool = Value::map().set("name", role).set("role", role);
      pool.set("replicas", count_in(table, role + "_workers", kMostTableGpus));
      pools.push(pool.set("engine", pool_engine(role == "prefill" ? prefill : known, plan)));
    }
    plan.document.set("pools", std::move(pools));
    layout += pool_layout(prefill);
  } else {
    plan.document.set("engine", pool_engine(known, plan));
  }
  plan.unscored = known.unscored;

  const std::string engine = cell_of(known.cells, "engine");
  const std::string suite = lower(text_in(table, "suite"));
  const std::string kind = disaggregated ? "disagg" : text_in(table, "architecture");
  const std::string configuration = text_in(table, "config_id");
  plan.labels = {fmt::format("{} clients", count_in(table, "concurrency", kMostTableClients)),
                 engine,
                 suite,
                 std::string(trim(fmt::format("{} {} {}", engine, suite, kind))),
                 configuration,
                 fold_label(configuration)};
  plan.load = fmt::format("{} {} {} {}", engine, count_in(table, "input_tokens", kMostTokens),
                          count_in(table, "output_tokens", kMostTokens), suite);
  // Stored calibrations know vLLM's plain rows by the load alone.
  const std::int64_t drafts = optional_count_in(table, "draft_tokens", kMostTokens);
  if (engine != "vllm" || disaggregated || drafts > 0) {
    plan.load += fmt::format("{} {} {}", layout, drafts, text_in(table, "model"));
  }
  return plan;
}

}  // namespace kernelsight
