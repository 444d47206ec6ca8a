#include "plugin/serving/kv_layout.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "predictors/model/memory.hpp"
#include "predictors/model/model.hpp"
#include "predictors/model/sharding.hpp"

namespace kernelsight {
namespace {

/// The stage of each of `count` layers. Those past the model's are the drafter's, on the last stage.
std::vector<int> stages_of_layers(const Model& model, const EngineSettings& engine, std::size_t count) {
  std::vector<int> stages;
  int stage = 0;
  for (const LayerRange range : pipeline_stages(model.layers, engine.pipeline_parallel_size)) {
    stages.insert(stages.end(), range.count, stage++);
  }
  stages.resize(count, stage - 1);
  return stages;
}

}  // namespace

Bytes kv_bytes_per_token_of_rank(const Model& model, const EngineSettings& engine) {
  Bytes bytes = 0;
  for (int stage = 0; stage < engine.pipeline_parallel_size; ++stage) {
    bytes += kv_bytes_per_token(model, engine, stage) * engine.tensor_parallel_size;
  }
  return bytes;
}

std::vector<KvShare> kv_shares(const Model& model, const EngineSettings& sender, const EngineSettings& receiver) {
  const std::vector<LayerCache> sent = layer_caches(model, sender);
  const std::vector<LayerCache> wanted = layer_caches(model, receiver);
  const std::size_t layers = std::min(sent.size(), wanted.size());
  const std::vector<int> from_stages = stages_of_layers(model, sender, layers);
  const std::vector<int> to_stages = stages_of_layers(model, receiver, layers);
  std::map<std::pair<int, int>, KvShare> by_gpus;
  for (std::size_t layer = 0; layer < layers; ++layer) {
    const LayerCache& from = sent[layer];
    const LayerCache& to = wanted[layer];
    const int copies = sender.tensor_parallel_size / from.slices;
    for (int rank = 0; rank < receiver.tensor_parallel_size && to.bytes_per_token + to.bytes_per_request > 0; ++rank) {
      // Heads are counted in units of 1 / (from.slices x to.slices) of them all.
      const int first = rank / (receiver.tensor_parallel_size / to.slices) * from.slices;
      const int end = first + from.slices;
      for (int held = first / to.slices; held * to.slices < end; ++held) {
        const int units = std::min(end, (held + 1) * to.slices) - std::max(first, held * to.slices);
        const int source = from_stages[layer] * sender.tensor_parallel_size + held * copies + rank % copies;
        const int target = to_stages[layer] * receiver.tensor_parallel_size + rank;
        KvShare& share = by_gpus.try_emplace({target, source}, KvShare{source, target}).first->second;
        share.bytes_per_token += to.bytes_per_token * units / from.slices;
        share.windowed_bytes_per_token += to.windowed ? to.bytes_per_token * units / from.slices : 0;
        share.bytes_per_request += to.bytes_per_request * units / from.slices;
      }
    }
  }
  std::vector<KvShare> shares;
  shares.reserve(by_gpus.size());
  for (const auto& [gpus, share] : by_gpus) {
    shares.push_back(share);
  }
  return shares;
}

}  // namespace kernelsight
