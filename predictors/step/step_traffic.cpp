#include "predictors/step/step_traffic.hpp"

#include <algorithm>
#include <bit>

#include "predictors/kernels/expert_load.hpp"
#include "predictors/model/layers/mixer.hpp"
#include "predictors/model/precision.hpp"

namespace kernelsight {
namespace {

/// The nearest size with `bits` binary digits after its leading one.
int coarse(std::int64_t size, int bits) {
  const std::int64_t step = std::max<std::int64_t>(1, std::bit_floor(static_cast<std::uint64_t>(size)) >> bits);
  return static_cast<int>((size + step / 2) / step * step);
}

int divided_up(int tokens, int parts) {
  return (tokens + parts - 1) / parts;
}

/// Tokens travel in the precision in which the experts multiply them.
Precision dispatched_precision(const Model& model, const EngineSettings& engine, const Device& device) {
  const WeightFormat format = weight_format(model, engine, WeightPart::kExperts);
  if (format.weight_only)
    return engine.dtype;
  if (format.precision == Precision::kFp8 || format.precision == Precision::kFp8Block)
    return device.fp8_flops > 0 ? format.precision : engine.dtype;
  if (format.precision == Precision::kNvfp4 && device.fp4_flops > 0)
    return Precision::kNvfp4;
  return format.precision == Precision::kMxfp4 && device.fp4_flops > 0 ? Precision::kFp8Block : engine.dtype;
}

}  // namespace

Exchange exchange_method(const EngineSettings& engine, bool has_prefills) {
  if (engine.experts.exchange == Exchange::kDeepEpAuto)
    return has_prefills ? Exchange::kDeepEpNormal : Exchange::kDeepEpLowLatency;
  return engine.experts.exchange == Exchange::kFastest ? Exchange::kNvlinkOneSided : engine.experts.exchange;
}

Bytes token_bytes(Precision precision, int width) {
  constexpr double kValuesPerScale = 128;  // weights share one among 128 x 128
  return width * (precision == Precision::kFp8Block ? 1 + sizeof(float) / kValuesPerScale : bytes_per_value(precision));
}

/// Lists the calls of `times` passes over some layers of the model or of its drafter.
class TrafficBook::Pass {
 public:
  Pass(const TrafficBook& book, const Model& model, const Sizes& sizes, int times, std::vector<CollectiveCall>& calls)
      : book_(book), engine_(book.sharded_.engine), model_(model), sizes_(sizes), times_(times), calls_(calls) {}

  void add_layers(LayerRange layers) {
    const std::vector<LayerCount> kinds = count_layer_kinds(model_, layers.first, layers.count);
    int sums = layers.first == 0 ? 1 : 0;  // the embedding's, and one for each half of a layer
    int attentions = 0;
    int exchanges = 0;
    for (const auto& [layer, count] : kinds) {
      sums += count * ((layer.has_mixer() ? 1 : 0) + (layer.has_feed_forward() ? 1 : 0));
      attentions += layer.has_mixer() && !is_recurrent(layer.mixer) ? count : 0;
      exchanges += layer.moe && (book_.expert_ranks_ > 1 || book_.all_to_all_) ? count : 0;
    }
    // The TP ranks each route a slice of the tokens and gather the results, unless vLLM cuts the experts over them.
    const bool slices =
        engine_.tensor_parallel_size > 1 && (engine_.enable_expert_parallel || engine_.kind != EngineKind::kVllm);
    const int sliced = slices ? exchanges : 0;
    // SGLang then sums, after attention, only the slice that a rank will route.
    const int scattered = engine_.kind == EngineKind::kSglang ? std::min(sliced, sums - sliced) : 0;
    const Bytes hidden_states = value() * sizes_.tokens * model_.hidden;
    add({CollectiveOp::kAllReduce, RankGroup::kTensor, hidden_states, sums - sliced - scattered});
    add({CollectiveOp::kReduceScatter, RankGroup::kTensor, hidden_states, scattered});
    add({CollectiveOp::kAllGather, RankGroup::kTensor, hidden_states, sliced + (layers.first > 0 ? 2 : 0)});
    if (model_.qk_norm_spans_heads)
      add({CollectiveOp::kAllReduce, RankGroup::kTensor, 2.0 * sizeof(float) * sizes_.tokens, attentions});
    if (engine_.decode_context_parallel_size > 1)
      add_shared_context(attentions);
    if (book_.all_to_all_)
      add_all_to_all(exchanges);
    else
      add_gather(slices ? RankGroup::kExpert : RankGroup::kData, exchanges);
    add({CollectiveOp::kAllGather, RankGroup::kTensor, value() * sizes_.logit_rows * model_.vocabulary,
         layers.first + layers.count == model_.layers ? 1 : 0});
  }

 private:
  Bytes value() const { return bytes_per_value(engine_.dtype); }
  int routed_width() const { return model_.experts.latent_width > 0 ? model_.experts.latent_width : model_.hidden; }
  Bytes dispatched_bytes() const {
    return token_bytes(dispatched_precision(model_, engine_, book_.sharded_.device), routed_width());
  }

  void add(CollectiveCall call) {
    call.count *= times_;
    call.drafts = &model_ == &book_.drafter_;
    if (call.count > 0 && call.bytes > 0 && (engine_.tensor_parallel_size > 1 || call.group != RankGroup::kTensor))
      calls_.push_back(call);
  }

  /// Each rank attends with all its group's heads to its share of the cache. The softmax sums weigh the outputs.
  void add_shared_context(int layers) {
    const int ranks = engine_.decode_context_parallel_size;
    const double heads = 1.0 * sizes_.queries * model_.heads / engine_.tensor_parallel_size * ranks;
    const int key = model_.is_latent() ? model_.latent.kv_rank + model_.latent.rope_dim : model_.head_dim;
    const int output = model_.is_latent() ? model_.latent.kv_rank : model_.head_dim;
    add({CollectiveOp::kAllGather, RankGroup::kContext, value() * heads * key, layers});
    add({CollectiveOp::kAllGather, RankGroup::kContext, sizeof(float) * heads * ranks, layers});
    add({CollectiveOp::kReduceScatter, RankGroup::kContext, value() * heads * output, layers});
    add({CollectiveOp::kAllGather, RankGroup::kContext, value() * sizes_.history * key, layers});
  }

  void add_gather(RankGroup group, int layers) {
    const Bytes plain = value() * routed_width();
    const Bytes choices = (sizeof(int) + sizeof(float)) * 1.0 * model_.experts.per_token;
    CollectiveOp there = CollectiveOp::kAllGather;
    CollectiveOp back = CollectiveOp::kReduceScatter;
    Bytes token = plain;
    if (engine_.kind == EngineKind::kVllm) {
      token += value() * model_.experts.count;  // the router's logits
    } else if (layers > 0 && (engine_.kind == EngineKind::kTrtllm || engine_.experts.backend == "flashinfer_cutlass")) {
      // These route first, and send the tokens quantised if that takes no scale for each block of 128.
      const bool by_blocks = dispatched_precision(model_, engine_, book_.sharded_.device) == Precision::kFp8Block;
      token = (by_blocks ? plain : dispatched_bytes()) + choices;
    } else if (sizes_.has_prefills) {
      there = back = CollectiveOp::kAllReduce;  // SGLang gathers unequal batches by summing a buffer of them all
    }
    add({there, group, token * sizes_.routed_tokens, layers, false, false, {ExchangePhase::kDispatch}});
    add({back, group, plain * sizes_.routed_tokens, layers, false, false, {ExchangePhase::kCombine}});
  }

  void add_all_to_all(int layers) {
    if (layers == 0)
      return;
    const int batches = sizes_.two_batches ? 2 : 1;
    const bool beside_shared = engine_.experts.overlap == ExchangeOverlap::kSingleBatch && &model_ != &book_.drafter_;
    const Experts& experts = model_.experts;
    TokenExchange exchange{.phase = ExchangePhase::kDispatch,
                           .method = exchange_method(engine_, sizes_.has_prefills),
                           .tokens = 1.0 * sizes_.routed_tokens / batches,
                           .mean_tokens = 1.0 * sizes_.mean_tokens / batches,
                           .imbalance = book_.imbalance_,
                           .hidden = routed_width(),
                           .token_bytes = dispatched_bytes(),
                           .top_k = experts.per_token,
                           .experts = experts.count,
                           .groups = experts.groups,
                           .groups_per_token = experts.groups_per_token};
    const auto add_phase = [&](bool overlapped) {
      add({CollectiveOp::kAllToAll, RankGroup::kExpert, exchange.tokens * exchange.token_bytes, layers * batches,
           overlapped, false, exchange});
    };
    add_phase(sizes_.two_batches);
    exchange.phase = ExchangePhase::kCombine;
    exchange.quantizes = engine_.experts.low_precision_combine;
    exchange.token_bytes = token_bytes(exchange.quantizes ? Precision::kNvfp4 : engine_.dtype, routed_width());
    add_phase(sizes_.two_batches || beside_shared);
  }

  const TrafficBook& book_;
  const EngineSettings& engine_;
  const Model& model_;
  const Sizes& sizes_;
  int times_;
  std::vector<CollectiveCall>& calls_;
};

TrafficBook::TrafficBook(const ShardedModel& sharded)
    : sharded_(sharded),
      drafter_(drafter_model(sharded.model, sharded.engine)),
      expert_ranks_(sharded.model.is_moe() ? sharded.engine.data_parallel_size : 1),
      all_to_all_(sharded.model.is_moe() && uses_all_to_all(sharded.engine)) {
  // The measured kernels already hold the luck of one step's draws, which so many tokens leave out.
  constexpr double kManyTokens = 1e9;
  // The usual routing's skew stands for a choice among the experts' tables, and says nothing of the links' load.
  if (all_to_all_ && sharded.engine.expert_skew > 0)
    imbalance_ = busiest_load(expert_placement(sharded.model, sharded.engine,
                                               expert_ranks_ * sharded.engine.tensor_parallel_size),
                              kManyTokens)
                     .imbalance;
}

std::size_t TrafficBook::SizesHash::operator()(const Sizes& sizes) const {
  constexpr std::size_t kOdd = 0x9E3779B97F4A7C15;
  std::size_t hash = (sizes.has_prefills ? 1 : 0) + (sizes.two_batches ? 2 : 0);
  for (const int size : {sizes.tokens, sizes.routed_tokens, sizes.mean_tokens, sizes.logit_rows, sizes.decodes,
                         sizes.queries, sizes.history})
    hash = hash * kOdd + static_cast<std::size_t>(size);
  return hash;
}

// Rounding bounds the number of distinct steps. A size keeps the more digits, the more of a step's time it decides.
TrafficBook::Sizes TrafficBook::sizes_of(const StepPlan& plan) const {
  constexpr int kMinorBits = 1;
  constexpr int kDraftBits = 3;
  constexpr int kRowBits = 5;
  constexpr int kGatheredBits = 7;
  const EngineSettings& engine = sharded_.engine;
  const int tp = engine.tensor_parallel_size;
  Sizes sizes;
  if (tp > 1 || engine.pipeline_parallel_size > 1)
    sizes.tokens = plan.padded_tokens;
  const bool mostly_prefill = plan.mode == GraphMode::kEager && plan.logit_rows * 8 < plan.tokens;
  if (tp > 1)
    sizes.logit_rows = coarse(plan.logit_rows, mostly_prefill ? kMinorBits : kRowBits);
  if (drafter_.layers > 0 && (tp > 1 || expert_ranks_ > 1))
    sizes.decodes = coarse(plan.decodes, mostly_prefill ? kMinorBits : kDraftBits);
  if (engine.decode_context_parallel_size > 1) {
    const bool latent = sharded_.model.is_latent();
    sizes.queries =
        coarse(latent ? plan.decodes * (1 + engine.speculation.draft_tokens) : plan.padded_tokens, kRowBits);
    sizes.history = latent ? coarse(plan.prefill_history, kDraftBits) : 0;
  }
  if (all_to_all_) {
    const int fullest = divided_up(plan.padded_tokens, tp);
    const int mean = divided_up(plan.expert_tokens, expert_ranks_ * tp);
    sizes.routed_tokens = coarse(fullest, kRowBits);
    // Unless the busiest experts set the pace, the mean is only for the links' statistics.
    sizes.mean_tokens =
        std::min(sizes.routed_tokens, coarse(mean, mean * imbalance_ >= fullest ? kRowBits : kDraftBits));
    sizes.has_prefills = plan.has_prefills && engine.experts.exchange == Exchange::kDeepEpAuto;
    sizes.two_batches = plan.two_batches;
  } else if (expert_ranks_ > 1) {
    sizes.has_prefills = plan.has_prefills && engine.kind == EngineKind::kSglang;
    // An uneven gather lasts as long as an even one in which each rank receives as much as the idlest does here.
    const std::int64_t even =
        std::int64_t{plan.expert_tokens - plan.fewest_tokens} * expert_ranks_ / (expert_ranks_ - 1);
    sizes.routed_tokens = coarse(sizes.has_prefills ? plan.expert_tokens : even, kGatheredBits);
  }
  return sizes;
}

const StepTraffic& TrafficBook::traffic(const StepPlan& plan) {
  const Sizes sizes = sizes_of(plan);
  const auto [entry, is_new] = known_.try_emplace(sizes);
  StepTraffic& traffic = entry->second;
  if (!is_new)
    return traffic;
  const EngineSettings& engine = sharded_.engine;
  traffic.id = known_.size() - 1;
  for (const LayerRange layers : pipeline_stages(sharded_.model.layers, engine.pipeline_parallel_size))
    Pass(*this, sharded_.model, sizes, 1, traffic.stages.emplace_back()).add_layers(layers);
  if (drafter_.layers > 0)
    add_drafting(sizes, traffic.stages.back());
  // The hidden states and the residual, of which each TP rank sends its slice.
  if (engine.pipeline_parallel_size > 1)
    traffic.activation_bytes =
        2.0 * sizes.tokens * sharded_.model.hidden * bytes_per_value(engine.dtype) / engine.tensor_parallel_size;
  return traffic;
}

// The first pass takes the step's own tokens, and each later one a token of each request that decodes.
void TrafficBook::add_drafting(const Sizes& sizes, std::vector<CollectiveCall>& calls) const {
  const EngineSettings& engine = sharded_.engine;
  const int drafts = engine.speculation.draft_tokens;
  Sizes first = sizes;
  first.logit_rows = std::max(1, sizes.decodes);
  first.two_batches = false;
  Pass(*this, drafter_, first, 1, calls).add_layers({0, drafter_.layers});
  const int sent = divided_up(sizes.decodes, engine.tensor_parallel_size);
  const Sizes later{.tokens = sizes.decodes,
                    .routed_tokens = all_to_all_ ? sent : sizes.decodes * expert_ranks_,
                    .mean_tokens = sent,
                    .logit_rows = sizes.decodes,
                    .queries = sizes.decodes};
  Pass(*this, drafter_, later, drafts - 1, calls).add_layers({0, drafter_.layers});
}

}  // namespace kernelsight
