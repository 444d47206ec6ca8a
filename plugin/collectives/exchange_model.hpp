// The all-to-all that carries tokens to their experts, and back. For a rank with T tokens of h values, each of which
// it sends as c copies of b bytes, among n ranks in each of m islands:
//
//   wait   = latency + log2(n) x rank_latency + log2(m) x network_latency
//   links  = the time of the copies that leave the GPU, at local_efficiency and network_efficiency
//   kernel = T x (h x value_time + c x (copy_time + b x byte_time))
//   time   = wait + max(links, kernel)
//
// The last term binds where few SMs do the copying, or where the kernel also quantises or sums the tokens.
#pragma once

#include "plugin/collectives/collective_group.hpp"
#include "plugin/collectives/collective_model.hpp"
#include "plugin/collectives/exchange_constants.hpp"

namespace kernelsight {

/// How a token's experts lie on the ranks.
enum class ExpertSpread {
  kRandom,  // as a router draws them
  kEven,    // each on another rank, as far as there are ranks
};

/// What one phase asks of the rank that ends last. It does not depend on the constants.
struct ExchangeLoad {
  const CollectivePattern* pattern = nullptr;
  double rank_doublings = 0;
  double island_doublings = 0;
  double values = 0;
  double copies = 0;  // those that stay on the GPU included
  Bytes bytes = 0;    // likewise
  // The size of an ordinary all-to-all that loads each kind of edge as much.
  Bytes local_buffer = 0;
  Bytes network_buffer = 0;
  double mean_share = 1;  // what the mean rank sends, over this

  Seconds link_time(const ExchangeConstants& constants) const;
  /// All but link_time.
  Seconds latency(const ExchangeConstants& constants) const;
  Seconds time(const ExchangeConstants& constants) const { return latency(constants) + link_time(constants); }
};

ExchangeOp exchange_op(const TokenExchange& exchange);

/// How many of `targets` equal, contiguous ranges of experts a token is expected to reach.
double targets_hit(const TokenExchange& exchange, int targets);

ExchangeLoad exchange_load(const CollectiveGroup& group, const TokenExchange& exchange, ExpertSpread spread);

/// One phase, with the preparation that a dispatch needs.
CollectivePlan plan_exchange(const CollectiveGroup& group, const CollectiveConstants& constants,
                             const TokenExchange& exchange);

}  // namespace kernelsight
