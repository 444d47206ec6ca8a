#include "validation/exchange_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "predictors/model/precision.hpp"
#include "predictors/step/step_traffic.hpp"
#include "support/table.hpp"
#include "support/text.hpp"

namespace kernelsight {
namespace {

constexpr int kDeepEpSms = 20;  // what vLLM and SGLang give DeepEP's normal kernels
constexpr int kLargestExchangeSize = 1 << 24;

int size_in(const TableReader& table, std::string_view column, int least = 1, int most = kLargestExchangeSize) {
  return static_cast<int>(table.integer(table.column(column), least, most));
}

std::size_t choice_in(const TableReader& table, std::string_view column, const std::vector<std::string_view>& names) {
  const std::string text = lower(table.text(table.column(column)));
  const auto found = std::find(names.begin(), names.end(), text);
  if (found == names.end())
    table.fail(fmt::format("{} is {}, which is none of {}", column, in_quotes(text),
                           join(std::vector<std::string>(names.begin(), names.end()), ", ")));
  return static_cast<std::size_t>(found - names.begin());
}

}  // namespace

bool is_exchange_table(const TableReader& table) {
  return table.find_column("ranks") && table.find_column("top_k") && table.find_column("latency_us");
}

CollectiveSweep exchange_sweep(const TableReader& table, const std::string& device) {
  const int ranks = size_in(table, "ranks", 2, kMostMeasuredGpus);
  CollectiveSweep sweep{
      .device = device,
      .op = CollectiveOp::kAllToAll,
      .gpus_per_node = std::min(ranks, size_in(table, "gpus_per_node")),
      .exchange = ExchangeKernel{all_to_all_methods()[choice_in(table, "kernel", all_to_all_names())],
                                 static_cast<ExchangeOp>(choice_in(table, "op", exchange_op_names()))}};
  if (const auto source = table.find_column("source"))
    sweep.source = table.text(*source);
  if (ranks % sweep.gpus_per_node != 0)
    table.fail("ranks is not a multiple of gpus_per_node");
  sweep.nodes = ranks / sweep.gpus_per_node;
  if (const int sms = table.find_column("sms") ? size_in(table, "sms", 0) : 0; sms != 0 && sms != kDeepEpSms)
    sweep.unmodelled =
        fmt::format("DeepEP is modelled with the {} SMs that engines give it, and no other number", kDeepEpSms);
  return sweep;
}

TokenExchange exchanged_tokens(const TableReader& table, ExchangeKernel kernel) {
  const std::string_view dtype = table.text(table.column("dtype"));
  const std::optional<Precision> dispatched = parse_precision(lower(dtype));
  if (!dispatched)
    table.fail(fmt::format("dtype is {}, which is no precision", in_quotes(dtype)));
  TokenExchange exchange{.method = kernel.method,
                         .tokens = 1.0 * size_in(table, "tokens"),
                         .hidden = size_in(table, "hidden"),
                         .experts = size_in(table, "experts")};
  exchange.mean_tokens = exchange.tokens;
  exchange.top_k = size_in(table, "top_k", 1, exchange.experts);
  if (kernel.op == ExchangeOp::kDispatch)
    exchange.token_bytes = token_bytes(*dispatched, exchange.hidden);
  else if (kernel.op != ExchangeOp::kPrepare)
    exchange.token_bytes =
        token_bytes(kernel.op == ExchangeOp::kCombine ? Precision::kBf16 : Precision::kNvfp4, exchange.hidden);
  return exchange;
}

}  // namespace kernelsight
