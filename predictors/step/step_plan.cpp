#include "predictors/step/step_plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace kernelsight {
namespace {

// Tensor cores work on whole fragments of rows, so a large GEMM is as long as if it were padded.
constexpr int kLargestExactGemm = 512;
constexpr int kGemmFragment = 16;

int round_up(int size, int step) {
  return (size + step - 1) & -step;
}

/// The next size that has a graph.
int graph_size(GraphSizes sizes, int size) {
  const auto power_of_two = static_cast<int>(std::bit_ceil(static_cast<unsigned>(size)));
  if (sizes == GraphSizes::kEachTo32 && size <= 32)
    return size;
  if (size <= 8 || (sizes == GraphSizes::kTrtllm && size > 128))
    return power_of_two;
  if (sizes == GraphSizes::kSglang && (size <= 12 || size > 512))
    return round_up(size, size <= 12 ? 4 : 32);
  return round_up(size, size <= 256 ? 8 : 16);
}

bool counts_requests(GraphSizes sizes) {
  return sizes == GraphSizes::kSglang || sizes == GraphSizes::kTrtllm;
}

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
Term mean_decode(const BatchShape& batch, std::int64_t context_sum) {
  const int rows = std::max(1, decode_tokens(batch));
  const int queries = batch.decodes > 0 ? mean_context(rows, batch.decodes) : 1;
  return {.size = {rows, mean_context(context_sum, rows), 0, queries}, .weight = 1};
}

/// Each half runs the layers by itself, and so reads their weights again. A prefill's attention is the same either way.
void split_in_two(ByPart<Term>& terms) {
  for (auto index = static_cast<std::size_t>(Part::kNorms); index < static_cast<std::size_t>(Part::kLmHead); ++index)
    if (Term& term = terms[index]; group_of(static_cast<Part>(index)) != KernelGroup::kPrefillAttention) {
      term.size.count = (term.size.count + 1) / 2;
      term.weight *= 2;
      term.launches = 2;
    }
}

}  // namespace

Lockstep lockstep_of(std::span<const BatchShape> ranks, int tokens_per_decode) {
  Lockstep step{.ranks = static_cast<int>(ranks.size()),
                .fewest_tokens = std::numeric_limits<int>::max(),
                .fewest_decodes = std::numeric_limits<int>::max()};
  BatchShape& most = step.decodes;
  for (const BatchShape& batch : ranks) {
    const int tokens = count_tokens(batch);
    step.most_tokens = std::max(step.most_tokens, tokens);
    step.fewest_tokens = std::min(step.fewest_tokens, tokens);
    step.all_tokens += tokens;
    step.fewest_decodes = std::min(step.fewest_decodes, std::max(1, batch.decodes));
    step.all_decodes += std::max(1, batch.decodes);
    step.sequences = std::max(step.sequences, batch.decodes + static_cast<int>(batch.prefills.size()));
    step.logit_rows = std::max(step.logit_rows, logit_rows(batch));
    int history = 0;
    for (const PrefillChunk& chunk : batch.prefills)
      history += chunk.history;
    step.prefill_history = std::max(step.prefill_history, history);
    step.has_prefills = step.has_prefills || !batch.prefills.empty();
    step.all_drafted = step.all_drafted && decode_tokens(batch) == batch.decodes * tokens_per_decode;
    most.decodes = std::max(most.decodes, batch.decodes);
    most.decode_tokens = std::max(most.decode_tokens, decode_tokens(batch));
    most.context_sum = std::max(most.context_sum, batch.context_sum);
    most.local_context_sum = std::max(most.local_context_sum, batch.local_context_sum);
  }
  return step;
}

Lockstep Lockstep::undrafted() const {
  Lockstep plain = *this;
  plain.sequences = plain.logit_rows = plain.decodes.decode_tokens = decodes.decodes;
  plain.most_tokens = std::max(1, decodes.decodes);
  plain.fewest_tokens = fewest_decodes;
  plain.all_tokens = all_decodes;
  plain.prefill_history = 0;
  plain.has_prefills = plain.all_drafted = false;
  return plain;
}

CudaGraphs::CudaGraphs(const EngineSettings& engine)
    : sizes_(engine.graphs.sizes), tokens_per_decode_(1 + engine.speculation.draft_tokens) {
  // In DeepEP's normal mode the host waits for each layer's counts.
  if (engine.enforce_eager || (uses_all_to_all(engine) && engine.experts.exchange == Exchange::kDeepEpNormal))
    return;
  const std::int64_t full_batch = std::int64_t{engine.max_num_seqs} * tokens_per_decode_;
  const std::int64_t usual = counts_requests(sizes_)
                                 ? std::int64_t{engine.graphs.usual_largest} * tokens_per_decode_
                                 : std::min<std::int64_t>(2 * full_batch, engine.graphs.usual_largest);
  const std::int64_t wanted = engine.max_cudagraph_capture_size > 0 ? engine.max_cudagraph_capture_size : usual;
  const std::int64_t largest = std::min<std::int64_t>(wanted, engine.max_num_batched_tokens);
  if (engine.graphs.piecewise)
    largest_piecewise_ = static_cast<int>(largest);
  if (engine.graphs.full)
    largest_full_ = static_cast<int>(std::min(full_batch, counts_requests(sizes_) ? wanted : largest));
}

CudaGraphs::Choice CudaGraphs::choose(const Lockstep& step) const {
  const int size = graph_size(sizes_, step.most_tokens);
  if (!step.has_prefills && counts_requests(sizes_)) {
    // These engines always capture their largest batch.
    const int requests = std::max(1, step.decodes.decodes);
    const int most = largest_full_ / tokens_per_decode_;
    const int each = step.decodes.decode_tokens > step.decodes.decodes ? tokens_per_decode_ : 1;
    if (requests <= most)
      return {GraphMode::kFull, std::max(step.most_tokens, std::min(graph_size(sizes_, requests), most) * each)};
  } else if (!step.has_prefills && step.all_drafted && size <= largest_full_) {
    return {GraphMode::kFull, size};
  }
  return size <= largest_piecewise_ ? Choice{GraphMode::kPiecewise, size} : Choice{GraphMode::kEager, step.most_tokens};
}

StepPlanner::StepPlanner(const ShardedModel& sharded)
    : graphs_(sharded.engine),
      all_to_all_(sharded.model.is_moe() && uses_all_to_all(sharded.engine)),
      overlap_(all_to_all_ ? sharded.engine.experts.overlap : ExchangeOverlap::kNone),
      kind_(sharded.engine.kind) {}

StepPlan StepPlanner::plan(const Lockstep& step) const {
  // vLLM splits a step in two only if every rank has this many tokens.
  constexpr int kFewestSplitDecodes = 32;
  constexpr int kFewestSplitTokens = 512;
  const auto [mode, padded] = graphs_.choose(step);
  const bool eager = mode == GraphMode::kEager;
  const bool splits = kind_ == EngineKind::kVllm
                          ? step.fewest_tokens >= (step.has_prefills ? kFewestSplitTokens : kFewestSplitDecodes)
                          : step.has_prefills || step.sequences > 1;
  StepPlan plan{.mode = mode,
                .tokens = step.most_tokens,
                .padded_tokens = padded,
                .fewest_tokens = eager ? step.fewest_tokens : padded,
                .expert_tokens = eager ? step.all_tokens : padded * step.ranks,
                .sequences = step.sequences,
                .logit_rows = step.logit_rows,
                .decodes = step.decodes.decodes,
                .prefill_history = step.prefill_history,
                .has_prefills = step.has_prefills,
                .two_batches = overlap_ == ExchangeOverlap::kTwoBatch && splits};
  plan.routed_tokens = all_to_all_ ? step.all_tokens : plan.expert_tokens;
  return plan;
}

ExchangeOverlap StepPlanner::overlap(const StepPlan& plan) const {
  return overlap_ == ExchangeOverlap::kTwoBatch && !plan.two_batches ? ExchangeOverlap::kNone : overlap_;
}

ByPart<Term> rank_terms(const ShardedModel& sharded, const StepPlan& plan, const BatchShape& batch) {
  const Model& model = sharded.model;
  ByPart<Term> terms{};
  const int tokens = plan.mode == GraphMode::kEager ? count_tokens(batch) : plan.padded_tokens;
  for (const Part part : {Part::kEmbedding, Part::kNorms, Part::kAttentionSmall, Part::kMlpSmall, Part::kMoeSmall})
    terms(part) = {.size = {tokens}, .weight = 1};
  const int gemm_rows = tokens > kLargestExactGemm ? round_up(tokens, kGemmFragment) : tokens;
  for (const Part part : {Part::kDraftInput, Part::kAttentionGemms, Part::kMlpGemms, Part::kMoeGemms})
    terms(part) = {.size = {gemm_rows}, .weight = 1};
  terms(Part::kRoutedExperts) = terms(Part::kGatheredTokens) = {.size = {plan.routed_tokens}, .weight = 1};
  // A drafter guesses only after each request's last token.
  if (const int rows = sharded.drafts ? batch.decodes + static_cast<int>(batch.prefills.size()) : logit_rows(batch);
      rows > 0)
    terms(Part::kLmHead) = terms(Part::kSampling) = {.size = {rows}, .weight = 1};

  const bool has_prefills = !batch.prefills.empty();
  const int window = model.local_window;
  if (has_prefills) {
    terms(Part::kPrefill) = equal_chunks(batch.prefills, [](const PrefillChunk& chunk) { return chunk.history; });
    if (window > 0)
      terms(Part::kLocalPrefill) = equal_chunks(
          batch.prefills, [&](const PrefillChunk& chunk) { return model.local_context(chunk.history + 1) - 1; });
  }
  if (batch.decodes > 0 || !has_prefills) {
    terms(has_prefills ? Part::kDecodeBeside : Part::kDecode) = mean_decode(batch, batch.context_sum);
    if (window > 0)
      terms(has_prefills ? Part::kLocalDecodeBeside : Part::kLocalDecode) = mean_decode(batch, batch.local_context_sum);
  }
  if (plan.two_batches)
    split_in_two(terms);
  return terms;
}

}  // namespace kernelsight
