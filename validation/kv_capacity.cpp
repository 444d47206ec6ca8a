#include "validation/kv_capacity.hpp"

#include <array>

#include "plugin/engines/engine.hpp"
#include "predictors/hardware/device.hpp"
#include "predictors/model/engine_rules.hpp"
#include "predictors/model/model_format.hpp"
#include "predictors/model/precision.hpp"
#include "support/table.hpp"

namespace kernelsight {
namespace {

constexpr int kMostRanks = 4096;

struct MemoryColumn {
  const char* metric;
  const char* column;
  Bytes MemoryPlan::* figure;
};

constexpr std::array<MemoryColumn, 4> kMemoryColumns = {{{"kv_room", "kv_gib", &MemoryPlan::kv_room},
                                                         {"weights", "weights_gib", &MemoryPlan::weights},
                                                         {"activations", "activation_gib", &MemoryPlan::activations},
                                                         {"non_torch", "non_torch_gib", &MemoryPlan::non_torch}}};

/// The settings of one row. An absent column or an empty cell means the engine's default.
struct Startup {
  std::string device;
  std::string model;
  std::string weights;
  std::string kv_cache;
  std::string version;
  double memory_gib = 0;
  double utilization = 0;
  int tp = 1;
  int pp = 1;
  int max_model_len = 0;
  int max_num_batched_tokens = 0;
  int max_num_seqs = 0;
};

std::string text_of(const TableReader& table, std::string_view name) {
  const std::optional<std::size_t> column = table.find_column(name);
  return column ? std::string(table.text(*column)) : "";
}

double positive_or(const TableReader& table, std::string_view name, double fallback, double most) {
  if (text_of(table, name).empty())
    return fallback;
  const double value = table.number(table.column(name));
  if (value <= 0 || value > most)
    table.fail(std::string(name) + " is out of range: " + text_of(table, name));
  return value;
}

Startup read_startup(const TableReader& table) {
  const auto whole = [&](std::string_view name, int fallback, int most) {
    return text_of(table, name).empty() ? fallback : static_cast<int>(table.integer(table.column(name), 1, most));
  };
  return {std::string(table.text(table.column("device"))),
          std::string(table.text(table.column("model"))),
          text_of(table, "weight_dtype"),
          text_of(table, "kv_dtype"),
          text_of(table, "engine_version"),
          positive_or(table, "device_memory_gib", 0, 1e6),
          positive_or(table, "gpu_memory_utilization", EngineSettings{}.gpu_memory_utilization, 1),
          whole("tp", 1, kMostRanks),
          whole("pp", 1, kMostRanks),
          whole("max_model_len", 0, kMostLength),
          whole("max_num_batched_tokens", 0, kMostLength),
          whole("max_num_seqs", 0, kMostLength)};
}

MemoryPlan predict(const Startup& startup, const ValidationOptions& options, Warnings& warnings) {
  Device device = find_device(startup.device);
  if (startup.memory_gib > 0)
    device.memory = startup.memory_gib * kGiB;
  const Model model = find_model(startup.model, options.models_folder);
  const std::optional<Precision> weights = parse_precision(startup.weights);
  Value keys = Value::map()
                   .set("dtype", weights && !is_quantized(*weights) ? startup.weights : "")
                   .set("quantization", startup.weights)
                   .set("kv_cache_dtype", startup.kv_cache)
                   .set("tensor_parallel_size", startup.tp)
                   .set("pipeline_parallel_size", startup.pp)
                   .set("gpu_memory_utilization", startup.utilization)
                   .set("version", startup.version.empty() ? Value() : startup.version);
  for (const auto& [name, limit] : {std::pair{"max_model_len", startup.max_model_len},
                                    {"max_num_batched_tokens", startup.max_num_batched_tokens},
                                    {"max_num_seqs", startup.max_num_seqs}}) {
    keys.set(name, limit > 0 ? limit : Value());
  }
  return configure_engine(read_engine_arguments({&keys}, keys), {model, device}, warnings).memory;
}

}  // namespace

Comparison validate_kv_capacity(const std::string& path, const ValidationOptions& options) {
  TableReader table(path);
  Comparison comparison{.name = path.substr(path.find_last_of('/') + 1),
                        .kind = "kv_capacity",
                        .header = table.header(),
                        .metrics = {{"kv_tokens", "kv_tokens", "tokens"}},
                        .cuts = {"model", "device"}};
  std::vector<MemoryColumn> columns;
  for (const MemoryColumn& column : kMemoryColumns) {
    if (!table.find_column(column.column))
      continue;
    columns.push_back(column);
    comparison.metrics.push_back({column.metric, column.column, "GiB"});
  }
  while (table.next_row()) {
    const Startup startup = read_startup(table);
    ComparedRow& row = comparison.rows.emplace_back();
    row.labels = {startup.model, startup.device};
    for (std::size_t column = 0; column < comparison.header.size(); ++column)
      row.cells.emplace_back(table.text(column));
    for (const Metric& metric : comparison.metrics)
      row.measured.push_back(positive_or(table, metric.column, kNoValue, 1e15));
    try {
      const MemoryPlan plan = predict(startup, options, comparison.warnings);
      row.predicted = {static_cast<double>(plan.kv_tokens)};
      for (const MemoryColumn& column : columns)
        row.predicted.push_back(plan.*column.figure / kGiB);
    } catch (const InputError& error) {
      row.refused = error.what();
    }
  }
  if (comparison.rows.empty())
    table.fail("the table has no rows");
  comparison.notes.emplace_back(
      "the memory model's overheads were read from the public table of H100 logs; docs/model.md has its errors on "
      "models left out");
  return comparison;
}

}  // namespace kernelsight
