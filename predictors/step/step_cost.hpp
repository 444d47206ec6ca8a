// What the step pricer is asked, and what it answers.
#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <vector>

#include "predictors/model/engine_settings.hpp"
#include "support/units.hpp"

namespace kernelsight {

struct PrefillChunk {
  int tokens = 0;
  int history = 0;  // tokens of the request already in the KV cache
};

/// What one data-parallel rank runs in one step. With nothing in it, the rank runs a dummy pass.
struct BatchShape {
  std::vector<PrefillChunk> prefills;
  int decodes = 0;
  int decode_tokens = 0;         // `decodes`, plus any draft tokens being verified
  std::int64_t context_sum = 0;  // over the decodes, the new token included
  int longest_context = 0;
  std::int64_t local_context_sum = 0;  // the same for layers that attend to a window or chunk; 0 without such layers
};

enum class CollectiveOp { kAllReduce, kAllGather, kReduceScatter, kAllToAll, kSendReceive };

/// Who takes part, within one pipeline stage.
enum class RankGroup {
  kTensor,   // the TP ranks of one DP rank; every DP rank has such a group
  kData,     // the ranks with one TP index across DP; every TP index has such a group
  kExpert,   // all DP x TP ranks
  kContext,  // the neighbouring TP ranks that share out one cache
};

enum class ExchangePhase { kNone, kDispatch, kCombine };

/// The tokens' way to their experts, or back. Only an all-to-all has the fields after `method`.
struct TokenExchange {
  ExchangePhase phase = ExchangePhase::kNone;
  Exchange method = Exchange::kGatherScatter;  // never kDeepEpAuto or kFastest
  double tokens = 0;                           // of the rank that has most
  double mean_tokens = 0;                      // over the ranks
  double imbalance = 1;                        // what the busiest rank's experts receive, over the mean
  int hidden = 0;
  Bytes token_bytes = 0;   // of one copy, with its scales
  bool quantizes = false;  // a combine in low precision
  int top_k = 0;
  int experts = 0;
  int groups = 1;  // a token's experts lie in `groups_per_token` of these
  int groups_per_token = 1;

  auto operator<=>(const TokenExchange&) const = default;
};

struct CollectiveCall {
  CollectiveOp op = CollectiveOp::kAllReduce;
  RankGroup group = RankGroup::kTensor;
  Bytes bytes = 0;  // as nccl-tests counts them: a rank's whole buffer
  int count = 0;
  bool overlapped = false;  // it runs beside the stage's `cover`
  bool drafts = false;      // it belongs to a drafter's pass
  TokenExchange exchange{};
};

/// The communication of a step. The pricer keeps each distinct one, numbered from 0, so its cost can be kept too.
struct StepTraffic {
  std::size_t id = 0;
  std::vector<std::vector<CollectiveCall>> stages;
  Bytes activation_bytes = 0;  // what each GPU sends to its counterpart in the next stage
};

/// Eq. 4 of the paper, for one stage.
struct HostTerms {
  Seconds dispatch = 0;      // n x c_disp
  Seconds launch_floor = 0;  // l
  Seconds overlap = 0;       // c_ovl
  Seconds tail = 0;          // c_tail

  Seconds step_time(Seconds gpu) const {
    return std::max(gpu + dispatch, launch_floor) + std::max(0.0, overlap - gpu) + tail;
  }
};

/// A stage's work on the GPU is three segments: kernels alone, collectives alone, and both at once.
///
///   t_gpu = (compute - cover) + serial + max(cover, overlapped)
struct Segments {
  Seconds compute = 0;     // all kernels
  Seconds cover = 0;       // those that run beside the overlapped collectives
  Seconds serial = 0;      // the collectives that kernels wait for
  Seconds overlapped = 0;  // the others

  Seconds hidden() const { return std::min(cover, overlapped); }
  /// The communication that lengthens the stage.
  Seconds exposed() const { return serial + (overlapped - hidden()); }
  Seconds gpu_time() const { return compute + exposed(); }
};

struct StageCost {
  Seconds compute = 0;  // kernels, without communication
  HostTerms host;
  Seconds cover = 0;     // the part of `compute` that overlapped collectives can hide under
  Seconds drafting = 0;  // the part of `compute` in a drafter's passes

  void scale_kernels(double factor) {
    compute *= factor;
    cover *= factor;
    drafting *= factor;
  }
};

/// The parts into which reports divide kernel time.
enum class KernelGroup { kGemm, kExperts, kPrefillAttention, kDecodeAttention, kLmHead, kSmallKernels };
inline constexpr std::array kKernelGroupNames = {"gemm",    "experts",      "prefill_attention", "decode_attention",
                                                 "lm_head", "small_kernels"};
using KernelGroupTimes = std::array<Seconds, kKernelGroupNames.size()>;

struct StepCost {
  std::vector<StageCost> stages;
  const StepTraffic* traffic = nullptr;  // owned by the pricer
  KernelGroupTimes by_group{};           // sums to the stages' compute
  Seconds extrapolated = 0;              // the part of it priced outside the measured region
};

}  // namespace kernelsight
