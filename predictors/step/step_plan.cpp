#include "predictors/step/step_plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "predictors/model/engine_rules.hpp"

namespace kernelsight {
namespace {

constexpr int kLargestDefaultGraph = 512;
constexpr int kFineGraphsBelow = 256;
constexpr int kFineGraphStep = 8;
constexpr int kCoarseGraphStep = 16;

int decode_tokens(const BatchShape& batch) {
  return std::max(batch.decodes, batch.decode_tokens);
}

/// A dummy pass has one token.
int count_tokens(const BatchShape& batch) {
  int tokens = decode_tokens(batch);
  for (const PrefillChunk& chunk : batch.prefills)
    tokens += chunk.tokens;
  return std::max(tokens, 1);
}

/// Each request gets a row of logits, also in the middle of its prefill, and so does each draft token.
int logit_rows(const BatchShape& batch) {
  return decode_tokens(batch) + static_cast<int>(batch.prefills.size());
}

int nearest(double value) {
  return static_cast<int>(std::lrint(value));
}

/// Unequal chunks run in one call. It is priced as n equal ones with the same tokens and query-key pairs:
/// n = (sum q)^2 / sum q^2, each of sum q^2 / sum q tokens, after the token-weighted mean of the histories.
template <class History>
Term equal_chunks(const std::vector<PrefillChunk>& chunks, const History& history_of) {
  // A chunk shorter than a tile of queries still reads its whole history.
  constexpr double kQueryTile = 64;
  constexpr int kBatchBits = 2;
  double tokens = 0;
  double squares = 0;
  double pairs = 0;
  for (const PrefillChunk& chunk : chunks) {
    const double length = chunk.tokens;
    tokens += length;
    squares += length * length;
    pairs += std::max(length, kQueryTile) * history_of(chunk);
  }
  const double length = squares / tokens;
  const double count = tokens / length;
  // Few distinct batch sizes keep the tables small; the weight makes up the difference.
  const auto whole = static_cast<unsigned>(nearest(count));
  const unsigned step = std::max(1U, std::bit_floor(whole) >> kBatchBits);
  const auto batch = static_cast<int>(whole / step * step);
  return {.size = {batch, nearest(length), nearest(pairs / (count * std::max(length, kQueryTile)))},
          .weight = count / batch};
}

/// The draft tokens of a request share one reading of its cache.
Term mean_decode(int rows, std::int64_t context_sum) {
  return {.size = {rows, mean_context(context_sum, rows)}, .weight = 1};
}

}  // namespace

CudaGraphs::CudaGraphs(const EngineSettings& engine) : tokens_per_decode_(1 + engine.speculation.draft_tokens) {
  if (engine.enforce_eager)
    return;
  const std::int64_t full_batch = std::int64_t{engine.max_num_seqs} * tokens_per_decode_;
  const std::int64_t wanted = engine.max_cudagraph_capture_size > 0
                                  ? engine.max_cudagraph_capture_size
                                  : std::min<std::int64_t>(2 * full_batch, kLargestDefaultGraph);
  largest_ = static_cast<int>(std::min<std::int64_t>(wanted, engine.max_num_batched_tokens));
  // Before 0.11, decodes too ran in piecewise graphs.
  if (version_at_least(engine.version, 0, 11))
    largest_full_ = static_cast<int>(std::min<std::int64_t>(full_batch, largest_));
}

int CudaGraphs::padded(int tokens) {
  if (tokens <= kFineGraphStep)
    return static_cast<int>(std::bit_ceil(static_cast<unsigned>(tokens)));
  const int step = tokens <= kFineGraphsBelow ? kFineGraphStep : kCoarseGraphStep;
  return (tokens + step - 1) & -step;
}

GraphMode CudaGraphs::mode(const BatchShape& batch, int tokens) const {
  const int size = padded(tokens);
  if (size > largest_)
    return GraphMode::kEager;
  const bool uniform = batch.prefills.empty() && decode_tokens(batch) == batch.decodes * tokens_per_decode_;
  return uniform && size <= largest_full_ ? GraphMode::kFull : GraphMode::kPiecewise;
}

StepPlan plan_step(const CudaGraphs& graphs, std::span<const BatchShape> ranks) {
  StepPlan plan{.fewest_tokens = std::numeric_limits<int>::max()};
  for (const BatchShape& batch : ranks) {
    const int tokens = count_tokens(batch);
    plan.mode = std::max(plan.mode, graphs.mode(batch, tokens));
    plan.tokens = std::max(plan.tokens, tokens);
    plan.fewest_tokens = std::min(plan.fewest_tokens, tokens);
    plan.expert_tokens += tokens;
    plan.sequences = std::max(plan.sequences, batch.decodes + static_cast<int>(batch.prefills.size()));
    plan.logit_rows = std::max(plan.logit_rows, logit_rows(batch));
    plan.decodes = std::max(plan.decodes, batch.decodes);
    int history = 0;
    for (const PrefillChunk& chunk : batch.prefills)
      history += chunk.history;
    plan.prefill_history = std::max(plan.prefill_history, history);
    plan.has_prefills = plan.has_prefills || !batch.prefills.empty();
  }
  plan.padded_tokens = plan.tokens;
  if (plan.mode != GraphMode::kEager) {
    plan.padded_tokens = plan.fewest_tokens = CudaGraphs::padded(plan.tokens);
    plan.expert_tokens = plan.padded_tokens * static_cast<int>(ranks.size());
  }
  return plan;
}

ByPart<Term> rank_terms(const Model& model, const StepPlan& plan, const BatchShape& batch) {
  ByPart<Term> terms{};
  const int tokens = plan.mode == GraphMode::kEager ? count_tokens(batch) : plan.padded_tokens;
  for (const Part part : {Part::kEmbedding, Part::kNorms, Part::kAttentionSmall, Part::kMlpSmall, Part::kMoeSmall})
    terms(part) = {.size = {tokens}, .weight = 1};
  // Tensor cores work on whole fragments of rows, so a large GEMM is as long as if it were padded.
  const int gemm_rows = tokens > kLargestDefaultGraph ? CudaGraphs::padded(tokens) : tokens;
  for (const Part part : {Part::kAttentionGemms, Part::kMlpGemms, Part::kMoeGemms})
    terms(part) = {.size = {gemm_rows}, .weight = 1};
  terms(Part::kRoutedExperts) = {.size = {plan.expert_tokens}, .weight = 1};
  if (const int rows = logit_rows(batch); rows > 0)
    terms(Part::kLmHead) = terms(Part::kSampling) = {.size = {rows}, .weight = 1};

  const bool has_prefills = !batch.prefills.empty();
  const int window = model.local_window;
  if (has_prefills) {
    // The latent prefill module has its own projections.
    if (model.is_latent())
      terms(Part::kAttentionGemms) = terms(Part::kAttentionSmall) = {};
    terms(Part::kPrefill) = equal_chunks(batch.prefills, [](const PrefillChunk& chunk) { return chunk.history; });
    if (window > 0)
      terms(Part::kLocalPrefill) = equal_chunks(
          batch.prefills, [&](const PrefillChunk& chunk) { return model.local_context(chunk.history + 1) - 1; });
  }
  if (batch.decodes > 0 || !has_prefills) {
    const int rows = std::max(1, decode_tokens(batch));
    terms(has_prefills ? Part::kDecodeBeside : Part::kDecode) = mean_decode(rows, batch.context_sum);
    if (window > 0)
      terms(has_prefills ? Part::kLocalDecodeBeside : Part::kLocalDecode) = mean_decode(rows, batch.local_context_sum);
  }
  return terms;
}

}  // namespace kernelsight
