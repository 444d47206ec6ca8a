#include "predictors/step/step_parts.hpp"

#include <algorithm>
#include <initializer_list>
#include <variant>

#include "predictors/model/layers/mixer.hpp"
#include "predictors/model/precision.hpp"
#include "predictors/step/layers/layer_kernels.hpp"
#include "predictors/step/norm_fusion.hpp"

namespace kernelsight {
namespace {

KernelCalls mixer_kernels(const ShardedModel& /*sharded*/, const NoMixer& /*none*/, Part /*part*/, PartSize /*size*/) {
  return {};
}

std::vector<Piece> pieces_of_layer(const Layer& layer) {
  std::vector<Piece> pieces;
  const auto add = [&](const Layer& with, std::initializer_list<Part> parts) {
    for (const Part part : parts)
      pieces.push_back({part, with});
  };
  // The norms depend only on which halves the layer has.
  if (layer.has_mixer() || layer.has_feed_forward())
    add({.mixer = layer.has_mixer() ? Mixer{GroupedAttention{}} : Mixer{},
         .mlp_width = layer.has_feed_forward() ? 1 : 0},
        {Part::kNorms});
  if (layer.has_mixer()) {
    Layer mixing{.local = layer.local, .mixer = layer.mixer};
    if (layer.local)
      add(mixing, {Part::kLocalPrefill, Part::kLocalDecode, Part::kLocalDecodeBeside});
    else
      add(mixing, {Part::kPrefill, Part::kDecode, Part::kDecodeBeside});
    mixing.local = false;
    if (auto* grouped = std::get_if<GroupedAttention>(&mixing.mixer))
      grouped->window = 0;
    add(mixing, {Part::kAttentionGemms, Part::kAttentionSmall});
  }
  if (layer.mlp_width > 0)
    add({.mlp_width = layer.mlp_width}, {Part::kMlpGemms, Part::kMlpSmall});
  if (layer.moe)
    add({.moe = true}, {Part::kMoeGemms, Part::kMoeSmall, Part::kRoutedExperts, Part::kGatheredTokens});
  return pieces;
}

std::vector<PieceCount> count_all_pieces(const Model& model, LayerRange layers) {
  std::vector<PieceCount> counts;
  if (layers.first == 0)
    counts = {{{Part::kEmbedding}, 1}, {{Part::kDraftInput}, 1}};
  for (const auto& [layer, count] : count_layer_kinds(model, layers.first, layers.count))
    for (const Piece& piece : pieces_of_layer(layer)) {
      auto same = std::find_if(counts.begin(), counts.end(), [&](const PieceCount& c) { return c.piece == piece; });
      if (same == counts.end())
        same = counts.insert(same, {piece});
      same->repeats += count;
      same->in_expert_layers += layer.moe ? count : 0;
    }
  if (layers.first + layers.count == model.layers)
    counts.insert(counts.end(), {{{Part::kLmHead}, 1}, {{Part::kSampling}, 1}});
  std::stable_sort(counts.begin(), counts.end(),
                   [](const PieceCount& a, const PieceCount& b) { return a.piece.part < b.piece.part; });
  return counts;
}

/// A fused all-reduce takes the place of the norm after it. Where ranks exchange tokens, experts have no all-reduce.
KernelCalls norm_kernels(const ShardedModel& sharded, const Layer& layer, int tokens) {
  const EngineSettings& engine = sharded.engine;
  int norms = norms_of(sharded.model, layer);
  if (fuses_norm(sharded.device, engine, bytes_per_value(engine.dtype) * tokens * sharded.model.hidden)) {
    const bool exchanges = sharded.model.is_moe() && (engine.data_parallel_size > 1 || uses_all_to_all(engine));
    norms -= (layer.has_mixer() ? 1 : 0) + (layer.has_feed_forward() && !exchanges ? 1 : 0);
  }
  if (norms <= 0)
    return {};
  return {{"rmsnorm", RmsNorm{NormVariant::kFusedAdd, tokens, sharded.model.hidden}, norms}};
}

/// A drafter joins the last hidden state with the next token's embedding, each after a norm.
KernelCalls draft_input_kernels(const ShardedModel& sharded, int tokens) {
  const std::int64_t hidden = sharded.model.hidden;
  return {{"input_norm", RmsNorm{NormVariant::kPlain, tokens, hidden}, 2},
          product_call(sharded, "input_proj", WeightPart::kNeverQuantized, {tokens, hidden, 2 * hidden})};
}

KernelCalls lm_head_kernels(const ShardedModel& sharded, int rows) {
  KernelCall call =
      product_call(sharded, "lm_head", WeightPart::kLmHead, {rows, sharded.shard.vocabulary, sharded.model.hidden});
  if (call.kernel)
    call.kernel = LmHead{std::get<Gemm>(*call.kernel)};
  return {call};
}

}  // namespace

KernelGroup group_of(Part part) {
  switch (part) {
    case Part::kDraftInput:
    case Part::kAttentionGemms:
    case Part::kMlpGemms:
    case Part::kMoeGemms:
      return KernelGroup::kGemm;
    case Part::kPrefill:
    case Part::kLocalPrefill:
      return KernelGroup::kPrefillAttention;
    case Part::kDecode:
    case Part::kLocalDecode:
    case Part::kDecodeBeside:
    case Part::kLocalDecodeBeside:
      return KernelGroup::kDecodeAttention;
    case Part::kRoutedExperts:
      return KernelGroup::kExperts;
    case Part::kLmHead:
      return KernelGroup::kLmHead;
    default:
      return KernelGroup::kSmallKernels;
  }
}

std::vector<PieceCount> count_pieces(const ShardedModel& sharded, LayerRange layers) {
  std::vector<PieceCount> counts = count_all_pieces(sharded.model, layers);
  const bool gathers = has_wide_experts(sharded) && !uses_all_to_all(sharded.engine);
  std::erase_if(counts, [&](const PieceCount& count) {
    const Part part = count.piece.part;
    return (part == Part::kDraftInput && !sharded.drafts) || (part == Part::kGatheredTokens && !gathers);
  });
  return counts;
}

ByPart<int> part_repeats(const Model& model, LayerRange layers) {
  ByPart<int> repeats{};
  for (const PieceCount& count : count_all_pieces(model, layers))
    repeats(count.piece.part) += count.repeats;
  return repeats;
}

bool is_inside_prefill(const ShardedModel& sharded, const Piece& piece) {
  return (piece.part == Part::kAttentionGemms || piece.part == Part::kAttentionSmall) &&
         std::holds_alternative<LatentAttention>(piece.layer.mixer) && prices_latent_module(sharded);
}

KernelCalls kernels_of(const ShardedModel& sharded, const Piece& piece, PartSize size) {
  const Model& model = sharded.model;
  if (piece.part == Part::kNorms)
    return norm_kernels(sharded, piece.layer, size.count);
  if (piece.layer.has_mixer())
    return std::visit([&](const auto& mixer) { return mixer_kernels(sharded, mixer, piece.part, size); },
                      piece.layer.mixer);
  if (piece.layer.has_feed_forward())
    return feed_forward_kernels(sharded, piece, size.count);
  if (piece.part == Part::kEmbedding)
    return {{"embedding", Embedding{size.count, model.hidden}}};
  if (piece.part == Part::kDraftInput)
    return draft_input_kernels(sharded, size.count);
  if (piece.part == Part::kLmHead)
    return lm_head_kernels(sharded, size.count);
  return {{"final_norm", RmsNorm{NormVariant::kFusedAdd, size.count, model.hidden}},
          {"sampler", Sampler{size.count, model.vocabulary}}};
}

PartCost predict_piece(const KernelPredictor& predictor, const ShardedModel& sharded, const Piece& piece,
                       PartSize size) {
  PartCost cost;
  for (const KernelCall& call : kernels_of(sharded, piece, size)) {
    const CallCost one = predict_call(predictor, call);
    cost.add({one.time, one.roofline, one.extrapolated ? one.time : 0, one.marlin_flops}, call.calls);
  }
  return cost;
}

}  // namespace kernelsight
