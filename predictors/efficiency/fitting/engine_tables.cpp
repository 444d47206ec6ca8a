#include "predictors/efficiency/fitting/engine_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <compare>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>

#include "predictors/kernels/demand.hpp"
#include "predictors/model/layers/mixer.hpp"
#include "predictors/model/precision.hpp"
#include "support/random.hpp"
#include "support/table.hpp"
#include "support/text.hpp"

namespace kernelsight {
namespace {

constexpr std::int64_t kLargestTableSize = 1 << 24;
constexpr std::int64_t kMostTableExperts = 1 << 14;
// The latent tables have DeepSeek-V3's sizes.
constexpr LatentLayout kTableLatent;

struct RowCells {
  std::string_view text(std::string_view name) const { return table.text(table.column(name)); }
  bool has(std::string_view name) const { return table.find_column(name).has_value(); }
  std::int64_t size(std::string_view name, std::int64_t least = 1, std::int64_t most = kLargestTableSize) const {
    return table.integer(table.column(name), least, most);
  }
  Precision precision(std::string_view name) const {
    const std::optional<Precision> found = parse_precision(text(name));
    if (!found)
      table.fail(fmt::format("{} is no precision", in_quotes(text(name))));
    return *found;
  }

  const TableReader& table;
};

/// The kernel of a row, then those beside it. Empty for a row that no curve should follow.
using Shapes = std::vector<EngineShape>;

/// The collector's routing, as its tables name it.
struct TableRouting {
  double exponent = 0;  // 0: even
  bool rebalanced = false;
  std::int64_t tokens = 1;
  std::int64_t top_k = 1;
  std::int64_t experts = 1;
  std::int64_t slots = 1;
  std::int64_t ranks = 1;

  auto operator<=>(const TableRouting&) const = default;
};

/// The collector draws loads from a density load^-exponent, scales them to the batch and rounds them.
std::vector<double> draw_loads(const TableRouting& routing, Random& random) {
  const double pairs = real(routing.tokens * routing.top_k);
  const bool dense = pairs > real(routing.experts);
  const double power = 1 - routing.exponent;
  const double low = std::pow(dense ? 1 : 0.01, power);
  const double high = std::pow(dense ? 0.8 * real(routing.tokens) : 2, power);
  std::vector<double> loads(routing.experts);
  for (double& load : loads)
    load = std::pow(low + (high - low) * random.uniform(), 1 / power);
  const double scale = pairs / std::accumulate(loads.begin(), loads.end(), 0.0);
  std::vector<std::size_t> order(loads.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return loads[a] > loads[b]; });
  double missing = pairs;
  for (double& load : loads) {
    load = std::round(load * scale);
    missing -= load;
  }
  for (std::size_t index = 0; index < order.size() && real(static_cast<std::int64_t>(index)) < std::abs(missing);
       ++index)
    loads[order[index]] = std::max(0.0, loads[order[index]] + std::copysign(1.0, missing));
  return loads;
}

/// The experts hit and the rows on the rank with most rows.
std::pair<double, double> busiest_drawn(const TableRouting& routing, std::vector<double> loads) {
  const auto is_hit = [](double load) { return load > 0; };
  const std::int64_t held = routing.experts / routing.ranks;
  if (routing.rebalanced) {
    std::vector<double> copies(loads.size(), 1);
    for (std::int64_t spare = routing.experts; spare < routing.slots; ++spare) {
      const auto hottest = std::max_element(loads.begin(), loads.end()) - loads.begin();
      loads[hottest] *= copies[hottest] / (copies[hottest] + 1);
      ++copies[hottest];
    }
    const double hit = real(std::count_if(loads.begin(), loads.end(), is_hit) + routing.slots - routing.experts);
    return {std::max(1.0, hit / real(routing.ranks)),
            std::max(real(routing.tokens * routing.top_k) / real(routing.ranks),
                     *std::max_element(loads.begin(), loads.end()))};
  }
  std::pair<double, double> busiest;
  for (std::int64_t rank = 0; rank < routing.ranks; ++rank) {
    const auto first = loads.begin() + rank * held;
    if (const double rows = std::accumulate(first, first + held, 0.0); rows > busiest.second)
      busiest = {real(std::count_if(first, first + held, is_hit)), rows};
  }
  return busiest;
}

std::pair<double, double> table_load(const TableRouting& routing) {
  constexpr int kDraws = 8;
  if (routing.exponent == 0) {
    const double rows = std::max(1.0, real(routing.tokens * routing.top_k) / real(routing.ranks));
    return {std::min(rows, real(routing.experts) / real(routing.ranks)), rows};
  }
  static std::map<TableRouting, std::pair<double, double>> known;
  const auto [entry, is_new] = known.try_emplace(routing);
  Random random(0, "routing");
  for (int draw = 0; is_new && draw < kDraws; ++draw) {
    const auto [experts, rows] = busiest_drawn(routing, draw_loads(routing, random));
    entry->second.first += experts / kDraws;
    entry->second.second += rows / kDraws;
  }
  return entry->second;
}

TableRouting read_routing(const RowCells& cells) {
  constexpr std::string_view kPowerLaw = "power_law_";
  constexpr double kSteepest = 10;
  const std::string_view name = cells.text("routing");
  TableRouting routing{.rebalanced = name.ends_with("_eplb"),
                       .tokens = cells.size("tokens"),
                       .experts = cells.size("experts", 1, kMostTableExperts)};
  routing.top_k = cells.size("top_k", 1, routing.experts);
  routing.ranks = cells.size("ep", 1, routing.experts);
  routing.slots = cells.has("slots") ? cells.size("slots", routing.experts, kMostTableExperts) : routing.experts;
  if (name.starts_with(kPowerLaw))
    routing.exponent = std::strtod(std::string(name.substr(kPowerLaw.size())).c_str(), nullptr);
  const bool is_law = routing.exponent > 0 && routing.exponent < kSteepest && routing.exponent != 1;
  if (!is_law && name != "balanced" && name != "uniform")
    cells.table.fail(fmt::format("routing {} is not balanced, uniform or power_law_S", in_quotes(name)));
  return routing;
}

Shapes experts_row(const RowCells& cells) {
  constexpr std::int64_t kGroupedRouterExperts = 256;
  const TableRouting routing = read_routing(cells);
  const bool wide = cells.has("slots");
  const std::int64_t hidden = cells.size("hidden");
  // Two kinds of row did not get the load that they state. Where DeepSeek's router was timed too, it broke the
  // collector's ties in favour of the first groups, which lie on the rank that is timed. And a few skewed tokens all
  // land on that rank.
  const std::string_view kernel = cells.text("kernel");
  const bool routes = cells.text("source").find("sglang") != std::string_view::npos || kernel.ends_with("min_latency");
  const bool regrouped = routes && !wide && hidden == kTableLatent.hidden && routing.experts == kGroupedRouterExperts;
  const bool few = routing.exponent > 0 && routing.tokens * routing.top_k <= routing.experts;
  if (routing.ranks > 1 && (regrouped || few))
    return {};
  const auto [experts, rows] = table_load(routing);
  const bool fp8_inputs = cells.text("dtype") == "mxfp4_fp8";
  return {RankExperts{.weights = fp8_inputs ? Precision::kMxfp4 : cells.precision("dtype"),
                      .fp8_inputs = fp8_inputs,
                      .hidden = hidden,
                      .width = ceil_div(cells.size("inter"), cells.size("tp")),
                      .experts = experts,
                      .rows = rows,
                      .tokens = wide ? std::min(rows, real(routing.tokens)) : real(routing.tokens)}};
}

Shapes gemm_row(const RowCells& cells) {
  return {Gemm{cells.precision("dtype"), cells.size("m"), cells.size("n"), cells.size("k")}};
}

/// The two products have one shape, transposed, and so one curve.
Shapes head_products_row(const RowCells& cells) {
  if (cells.precision("dtype") != Precision::kBf16)
    return {};
  return {HeadProducts{cells.size("tokens"), cells.size("heads"), kTableLatent.kv_lora_rank, kTableLatent.v_head_dim}};
}

HeadLayout grouped_layout(const RowCells& cells) {
  const std::int64_t dim = cells.size("head_dim");
  return {cells.precision("dtype"), cells.size("heads"), cells.size("kv_heads"), dim, dim};
}

HeadLayout absorbed_layout(const RowCells& cells) {
  return {cells.precision("kv_dtype"),
          cells.size("heads"),
          1,
          kTableLatent.kv_lora_rank + kTableLatent.qk_rope_head_dim,
          kTableLatent.kv_lora_rank,
          true};
}

Shapes prefill_row(const RowCells& cells) {
  return {PrefillCore{grouped_layout(cells), cells.size("batch"), cells.size("q_len"), cells.size("history_len", 0),
                      cells.size("window", 0)}};
}

Shapes decode_row(const RowCells& cells) {
  const std::int64_t window = cells.size("window", 0);
  return {DecodeCore{grouped_layout(cells), real(cells.size("batch")), 1,
                     std::min(cells.size("kv_len"), window > 0 ? window : kLargestTableSize)}};
}

Shapes latent_prefill_row(const RowCells& cells) {
  const std::int64_t heads = cells.size("heads");
  const HeadLayout layout{
      cells.precision("kv_dtype"), heads, heads, kTableLatent.qk_nope_head_dim + kTableLatent.qk_rope_head_dim,
      kTableLatent.v_head_dim,     true};
  return {PrefillCore{layout, cells.size("batch"), cells.size("q_len")}};
}

Shapes latent_decode_row(const RowCells& cells) {
  return {DecodeCore{absorbed_layout(cells), real(cells.size("batch")), 1, cells.size("kv_len")}};
}

/// These rows time a whole module, of which a curve is fitted to what the projections leave.
Shapes sparse_row(const RowCells& cells) {
  struct Module {
    std::string_view model;
    int hidden;
    SparseLatentAttention attention;
  };
  constexpr std::array kModules = {Module{"deepseek-v3.2", 7168, {{1536, 512, 128, 64, 128}, 64, 128, 2048}},
                                   Module{"glm-5", 6144, {{2048, 512, 192, 64, 256}, 32, 128, 2048}}};
  const auto* const module = std::find_if(kModules.begin(), kModules.end(),
                                          [&](const Module& known) { return known.model == cells.text("model"); });
  if (module == kModules.end())
    cells.table.fail(fmt::format("the sizes of model {} are not known", in_quotes(cells.text("model"))));
  if (cells.text("kernel").starts_with("dsa_dense"))
    return {};
  const SparseLatentAttention& sparse = module->attention;
  const bool decode = cells.has("kv_len");
  const std::int64_t q_len = decode ? 1 : cells.size("q_len");
  const std::int64_t tokens = cells.size("batch") * q_len;
  const HeadLayout layout = absorbed_layout(cells);
  Shapes shapes = {SparseCore{layout, decode, real(cells.size("batch")), q_len,
                              decode ? cells.size("kv_len") : q_len + cells.size("history_len", 0), sparse.index_heads,
                              sparse.index_dim, sparse.top_k},
                   HeadProducts{tokens, layout.heads, sparse.latent.kv_rank, sparse.latent.nope_dim},
                   HeadProducts{tokens, layout.heads, sparse.latent.value_dim, sparse.latent.kv_rank}};
  const Model model{.hidden = module->hidden, .heads = static_cast<int>(layout.heads)};
  for (const Projection& each : shard_kind(model, sparse, 1).projections)
    if (each.name != "kv_b_proj")
      shapes.emplace_back(Gemm{each.part == WeightPart::kNeverQuantized ? Precision::kBf16 : cells.precision("dtype"),
                               tokens, each.outputs, each.inputs});
  return shapes;
}

Shapes recurrent_row(const RowCells& cells, StateScan scan) {
  const std::string_view op = cells.text("op");
  scan.decode = op.ends_with("_decode");
  scan.batch = cells.size("batch");
  scan.q_len = cells.size("q_len");
  if (op.starts_with("conv_"))
    return {Convolution{scan.decode, scan.batch, scan.q_len, scan.channels}};
  return {scan};
}

Shapes delta_row(const RowCells& cells) {
  constexpr std::int64_t kMost = 1 << 12;
  const std::int64_t heads = cells.size("v_heads", 1, kMost);
  const std::int64_t dim = cells.size("head_dim", 1, kMost);
  return recurrent_row(
      cells,
      {.heads = heads, .state_values = heads * dim * dim, .channels = (2 * cells.size("k_heads") + heads) * dim});
}

Shapes mamba_row(const RowCells& cells) {
  constexpr std::int64_t kMost = 1 << 12;
  const std::int64_t inner = cells.size("heads", 1, kMost) * cells.size("head_dim", 1, kMost);
  return recurrent_row(cells, {.kind = Recurrence::kMamba2,
                               .heads = cells.size("heads"),
                               .state_values = inner * cells.size("state"),
                               .channels = inner + 2 * cells.size("groups") * cells.size("state")});
}

struct EngineTable {
  std::string_view name;
  Shapes (*read)(const RowCells&);
};
constexpr auto kEngineTables = std::to_array<EngineTable>({{"gemm", gemm_row},
                                                           {"mla_bmm", head_products_row},
                                                           {"moe", experts_row},
                                                           {"moe_wide", experts_row},
                                                           {"attention_prefill", prefill_row},
                                                           {"attention_decode", decode_row},
                                                           {"mla_core_prefill", latent_prefill_row},
                                                           {"mla_core_decode", latent_decode_row},
                                                           {"dsa_prefill", sparse_row},
                                                           {"dsa_decode", sparse_row},
                                                           {"gated_delta", delta_row},
                                                           {"mamba2", mamba_row}});

std::string implementation_of(const RowCells& cells) {
  for (const std::string_view engine : {"sglang", "trtllm", "vllm"})
    if (cells.text("source").find(engine) != std::string_view::npos)
      return fmt::format("{}/{}", engine, cells.text("kernel"));
  cells.table.fail(fmt::format("source {} names none of sglang, trtllm and vllm", in_quotes(cells.text("source"))));
}

}  // namespace

std::vector<CurveSweep> read_engine_tables(const std::string& folder, const Device& device) {
  std::map<std::tuple<Operation, Precision, std::string>, std::vector<CurveRow>> found;
  for (const EngineTable& layout : kEngineTables) {
    const std::string path = fmt::format("{}/{}.csv", folder, layout.name);
    if (!std::filesystem::exists(path))
      continue;
    for (TableReader table(path); table.next_row();) {
      const RowCells cells{table};
      const Shapes shapes = layout.read(cells);
      const Seconds time = table.number(table.column("latency_us")) * 1e-6;
      if (time <= 0)
        table.fail("latency_us must be positive");
      if (shapes.empty())
        continue;
      const Work work = work_of(shapes.front(), device);
      if (!work.stand_in)
        found[{work.operation, work.precision, implementation_of(cells)}].push_back(
            {work, time, {shapes.begin() + 1, shapes.end()}});
    }
  }
  std::vector<CurveSweep> sweeps;
  for (auto& [key, rows] : found) {
    const auto& [operation, precision, implementation] = key;
    sweeps.push_back({{operation, precision, implementation, device.id, device.architecture}, device, std::move(rows)});
  }
  return sweeps;
}

}  // namespace kernelsight
