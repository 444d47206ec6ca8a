#include "predictors/kernels/kernel_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "predictors/kernels/demand.hpp"
#include "support/text.hpp"

namespace kernelsight {
namespace {

constexpr std::int64_t kLargestSize = std::int64_t{1} << 31;
// Data that stays in L2 moves up to 10 times faster than the roofline allows; no launch takes under 0.2 us.
constexpr double kMostSpeedup = 30;
constexpr Seconds kShortestLaunch = 0.2e-6;
constexpr double kMostSlowdown = 500;  // over the roofline plus kLongLaunch
constexpr Seconds kLongLaunch = 20e-6;

/// Columns that a table of shapes may leave out.
constexpr std::array<std::string_view, 9> kOptionalColumns = {
    "dtype", "kv_dtype", "history_len", "window", "kv_write", "variant", "routing", "tp", "ep"};

bool is_optional(std::string_view column) {
  return std::find(kOptionalColumns.begin(), kOptionalColumns.end(), column) != kOptionalColumns.end();
}

/// The cells of a row, by the names of its family's columns.
struct Cells {
  const TableReader& reader;
  const std::vector<std::string_view>& names;
  const std::vector<std::optional<std::size_t>>& columns;

  std::optional<std::size_t> find(std::string_view name) const {
    const auto found = std::find(names.begin(), names.end(), name);
    return found == names.end() ? std::nullopt : columns[static_cast<std::size_t>(found - names.begin())];
  }

  /// An absent column reads as `least`.
  std::int64_t size(std::string_view name, std::int64_t least = 1, std::int64_t most = kLargestSize) const {
    const auto column = find(name);
    return column ? reader.integer(*column, least, most) : least;
  }

  std::string word(std::string_view name, std::string_view fallback) const {
    const auto column = find(name);
    return lower(column ? reader.text(*column) : fallback);
  }

  template <typename T>
  T choice(std::string_view name, std::initializer_list<std::pair<std::string_view, T>> options) const {
    const std::string given = word(name, options.begin()->first);
    for (const auto& [spelling, value] : options)
      if (given == spelling)
        return value;
    std::vector<std::string> spellings;
    for (const auto& option : options)
      spellings.emplace_back(option.first);
    reader.fail(fmt::format("{} is {}, which is none of {}", name, in_quotes(given), join(spellings, ", ")));
  }

  Precision precision(std::string_view name = "dtype") const {
    using enum Precision;
    return choice<Precision>(name, {{"bf16", kBf16},
                                    {"fp16", kFp16},
                                    {"fp8", kFp8},
                                    {"fp8_block", kFp8Block},
                                    {"nvfp4", kNvfp4},
                                    {"mxfp4", kMxfp4},
                                    {"int4", kInt4},
                                    {"fp32", kFp32},
                                    {"bfloat16", kBf16},
                                    {"float16", kFp16}});
  }

  Precision cache_precision(std::string_view name = "dtype") const {
    using enum Precision;
    return choice<Precision>(
        name, {{"bf16", kBf16}, {"fp16", kFp16}, {"fp8", kFp8}, {"bfloat16", kBf16}, {"float16", kFp16}});
  }

  /// The small kernels are modelled on 16-bit activations only.
  std::int64_t tokens_of_16_bits() const {
    choice<bool>("dtype", {{"bf16", true}, {"fp16", true}, {"bfloat16", true}, {"float16", true}});
    return size("tokens");
  }
};

Gemm read_gemm(const Cells& row) {
  return {row.precision(), row.size("m"), row.size("n"), row.size("k")};
}

AttentionLayout read_layout(const Cells& row) {
  const std::int64_t heads = row.size("heads");
  return {
      row.cache_precision(),
      heads,
      row.size("kv_heads", 1, heads),
      row.size("head_dim"),
      row.size("window", 0),
      row.choice<bool>("kv_write",
                       {{"0", false}, {"1", true}, {"false", false}, {"true", true}, {"0.0", false}, {"1.0", true}})};
}

Kernel read_mixed(const Cells& row) {
  const std::int64_t long_batch = row.size("long_batch", 0);
  return MixedAttention{read_layout(row),
                        row.size("q_len", 0),
                        row.size("history_len", 0),
                        row.size("batch"),
                        row.size("kv_len"),
                        long_batch,
                        row.size("long_kv_len", long_batch > 0 ? 1 : 0)};
}

LatentLayout read_latent(const Cells& row) {
  return {.weights = row.precision(), .kv_cache = row.cache_precision("kv_dtype"), .heads = row.size("heads")};
}

Kernel read_moe(const Cells& row) {
  const std::int64_t experts = row.size("experts");
  const std::int64_t inter = row.size("inter");
  Moe moe{row.precision(),
          row.size("tokens"),
          row.size("hidden"),
          inter,
          row.size("top_k", 1, experts),
          experts,
          row.size("tp", 1, inter),
          row.size("ep", 1, experts),
          Routing::kBalanced};
  const std::string routing = row.word("routing", "balanced");
  const auto parameter = [&](std::string_view prefix, double least, double most) -> std::optional<double> {
    const auto value = routing.starts_with(prefix) ? parse_number(routing.substr(prefix.size())) : std::nullopt;
    return value && *value >= least && *value <= most ? value : std::nullopt;
  };
  constexpr double kMostSkew = 10;
  if (const auto exponent = parameter("power_law_", 0, kMostSkew)) {
    moe.routing = Routing::kPowerLaw;
    moe.skew = *exponent;
  } else if (const auto zipf = parameter("zipf_", 0, kMostSkew)) {
    moe.routing = Routing::kRandom;
    moe.skew = *zipf;
  } else if (const auto active = parameter("active_", 1, real(experts))) {
    moe.routing = Routing::kActive;
    moe.active_experts = static_cast<std::int64_t>(*active);
  } else if (routing != "balanced") {
    row.reader.fail(
        fmt::format("routing is {}: expected balanced, power_law_EXPONENT or zipf_EXPONENT (0 to {}), or "
                    "active_N (1 to {})",
                    in_quotes(routing), kMostSkew, experts));
  }
  return moe;
}

Kernel read_norm(const Cells& row) {
  using enum NormVariant;
  return RmsNorm{
      row.choice<NormVariant>("variant", {{"plain", kPlain}, {"fused_add", kFusedAdd}, {"qk_mean", kQueryKey}}),
      row.tokens_of_16_bits(), row.size("hidden")};
}

template <typename Shape>
Kernel read_rows(const Cells& row) {
  return Shape{row.tokens_of_16_bits(), row.size(row.names.back())};
}

struct Layout {
  std::string_view name;
  std::vector<std::string_view> columns;
  Kernel (*read)(const Cells&);
};

const std::vector<Layout>& layouts() {
  using Row = const Cells&;
  static const std::vector<Layout> all = {
      {"gemm", {"dtype", "m", "n", "k"}, [](Row row) -> Kernel { return read_gemm(row); }},
      {"lm_head", {"dtype", "m", "n", "k"}, [](Row row) -> Kernel { return LmHead{read_gemm(row)}; }},
      {"attention_prefill",
       {"dtype", "batch", "q_len", "history_len", "heads", "kv_heads", "head_dim", "window", "kv_write"},
       [](Row row) -> Kernel {
         return PrefillAttention{read_layout(row), row.size("batch"), row.size("q_len"), row.size("history_len", 0)};
       }},
      {"attention_decode",
       {"dtype", "batch", "kv_len", "heads", "kv_heads", "head_dim", "window", "kv_write"},
       [](Row row) -> Kernel { return DecodeAttention{read_layout(row), row.size("batch"), row.size("kv_len")}; }},
      {"attention_mixed",
       {"dtype", "q_len", "history_len", "batch", "kv_len", "heads", "kv_heads", "head_dim", "kv_write"},
       read_mixed},
      {"attention_skew",
       {"dtype", "q_len", "history_len", "batch", "kv_len", "long_batch", "long_kv_len", "heads", "kv_heads",
        "head_dim", "kv_write"},
       read_mixed},
      {"mla_prefill",
       {"dtype", "kv_dtype", "batch", "q_len", "heads"},
       [](Row row) -> Kernel { return MlaPrefill{read_latent(row), row.size("batch"), row.size("q_len")}; }},
      {"mla_decode",
       {"dtype", "kv_dtype", "batch", "kv_len", "heads"},
       [](Row row) -> Kernel { return MlaDecode{read_latent(row), row.size("batch"), row.size("kv_len")}; }},
      {"moe", {"dtype", "routing", "tokens", "hidden", "inter", "top_k", "experts", "tp", "ep"}, read_moe},
      {"rmsnorm", {"dtype", "variant", "tokens", "hidden"}, read_norm},
      {"rope",
       {"dtype", "tokens", "heads", "kv_heads", "head_dim"},
       [](Row row) -> Kernel {
         return Rope{row.tokens_of_16_bits(), row.size("heads"), row.size("kv_heads"), row.size("head_dim")};
       }},
      {"silu_mul", {"dtype", "tokens", "inter"}, read_rows<SiluMul>},
      {"kv_write",
       {"dtype", "tokens", "kv_heads", "head_dim"},
       [](Row row) -> Kernel {
         return KvWrite{row.cache_precision(), row.size("tokens"), row.size("kv_heads"), row.size("head_dim")};
       }},
      {"embedding", {"dtype", "tokens", "hidden"}, read_rows<Embedding>},
      {"add", {"dtype", "tokens", "hidden"}, read_rows<ResidualAdd>},
      {"fp8_quant", {"dtype", "tokens", "hidden"}, read_rows<Fp8Quant>},
      {"sampler", {"batch", "vocab"}, [](Row row) -> Kernel { return Sampler{row.size("batch"), row.size("vocab")}; }},
  };
  return all;
}

std::optional<std::size_t> layout_named(std::string_view name) {
  for (std::size_t i = 0; i < layouts().size(); ++i)
    if (layouts()[i].name == name)
      return i;
  return std::nullopt;
}

/// The layout that explains most of the columns. Among equals, the one that the file's name mentions.
std::size_t layout_by_columns(const TableReader& reader, const std::string& stem) {
  const auto present = [&](std::string_view column) { return reader.find_column(column).has_value(); };
  std::vector<std::size_t> best;
  std::ptrdiff_t best_score = 0;
  for (std::size_t i = 0; i < layouts().size(); ++i) {
    const auto& [name, columns, read] = layouts()[i];
    const auto found = std::count_if(columns.begin(), columns.end(), present);
    const auto missing =
        std::count_if(columns.begin(), columns.end(), [&](auto c) { return !present(c) && !is_optional(c); });
    const std::ptrdiff_t score = 4 * found - 2 * missing + (stem.find(name) != std::string::npos ? 1 : 0);
    if (score > best_score)
      best.clear();
    best_score = std::max(best_score, score);
    if (score == best_score && found >= 2)
      best.push_back(i);
  }
  if (best.size() == 1 || (!best.empty() && layouts()[best[0]].name == "gemm"))
    return best[0];
  std::vector<std::string> names;
  for (std::size_t i = 0; i < layouts().size(); ++i)
    if (best.empty() || std::find(best.begin(), best.end(), i) != best.end())
      names.emplace_back(layouts()[i].name);
  reader.fail(
      fmt::format("these columns do not tell the kernel's family: name the file after one of {}", join(names, ", ")));
}

std::size_t choose_layout(const TableReader& reader, const std::string& path, std::string_view family) {
  if (!family.empty()) {
    if (const auto named = layout_named(family))
      return *named;
    throw InputError(
        fmt::format("{} is not a family of kernels.{}", in_quotes(family), did_you_mean(family, table_names())));
  }
  const std::string file = lower(path.substr(path.find_last_of('/') + 1));
  const std::string stem = file.substr(0, file.find('.'));
  const auto named = layout_named(stem);
  return named ? *named : layout_by_columns(reader, stem);
}

}  // namespace

std::vector<std::string_view> table_names() {
  std::vector<std::string_view> names;
  for (const Layout& layout : layouts())
    names.push_back(layout.name);
  return names;
}

KernelTable::KernelTable(const std::string& path, Use use, const Device& device, std::string_view family)
    : reader_(path), use_(use), device_(device), layout_(choose_layout(reader_, path, family)) {
  const bool strict = use == Use::kMeasurements;
  for (const std::string_view name : layouts()[layout_].columns)
    columns_.push_back(!strict && is_optional(name) ? reader_.find_column(name) : reader_.column(name));
  latency_column_ = strict ? reader_.column("latency_us") : reader_.find_column("latency_us");
  source_column_ = reader_.find_column("source");
}

std::string_view KernelTable::family() const {
  return layouts()[layout_].name;
}

std::optional<KernelRow> KernelTable::next() {
  if (!reader_.next_row())
    return std::nullopt;
  const Layout& layout = layouts()[layout_];
  const Kernel kernel = layout.read({reader_, layout.columns, columns_});
  const std::string source = source_column_ ? lower(reader_.text(*source_column_)) : "";
  if (use_ == Use::kMeasurements && source.starts_with("cpu")) {
    reader_.fail("this is a CPU's time, from a rehearsal of `measure`");
  }
  return KernelRow{kernel, read_latency(kernel), source};
}

std::string KernelTable::plain_cell(std::size_t column) const {
  const std::string_view text = reader_.text(column);
  // The columns of a shape hold whole numbers, or words that start with a letter.
  const bool in_shape = std::find(columns_.begin(), columns_.end(), column) != columns_.end();
  std::optional<double> number;
  if (column == latency_column_)
    number = reader_.optional_number(column);
  else if (in_shape && text.find_first_of("+0123456789") == 0)
    number = static_cast<double>(reader_.integer(column, 0, kLargestSize));
  return number && number != parse_number(text) ? fmt::format("{}", *number) : std::string(text);
}

std::optional<Seconds> KernelTable::read_latency(const Kernel& kernel) const {
  if (!latency_column_ || (use_ == Use::kShapes && !reader_.optional_number(*latency_column_)))
    return std::nullopt;
  const double microseconds = reader_.number(*latency_column_);
  const Seconds latency = microseconds * 1e-6;
  if (!(latency > 0))
    reader_.fail(fmt::format("latency_us is {:g}, and must be above 0", microseconds));
  // Times that are only compared with may be another device's, or a slow kernel's.
  if (use_ == Use::kShapes)
    return latency;
  const Seconds roofline = demand_of(kernel, device_).roofline(device_);
  if (latency < std::max(kShortestLaunch, roofline / kMostSpeedup) ||
      latency > kMostSlowdown * (roofline + kLongLaunch))
    reader_.fail(
        fmt::format("latency_us is {:g}, which is absurd for a kernel whose roofline on {} is {:.4g} us: are the "
                    "unit and the device right?",
                    microseconds, device_.id, roofline * 1e6));
  return latency;
}

}  // namespace kernelsight
