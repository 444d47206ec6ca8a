// Which GPU holds which part of a token's KV, and so who sends what when two pools shard it differently.
#pragma once

#include <vector>

#include "support/units.hpp"

namespace kernelsight {

struct EngineSettings;
struct Model;

/// The bytes of one token on all the GPUs of one data-parallel rank, copies of a head included.
Bytes kv_bytes_per_token_of_rank(const Model& model, const EngineSettings& engine);

/// `from` and `to` count the GPUs of one data-parallel rank: TP index fastest, then stage.
struct KvShare {
  int from = 0;
  int to = 0;
  Bytes bytes_per_token = 0;
  Bytes bytes_per_request = 0;         // recurrent states
  Bytes windowed_bytes_per_token = 0;  // the part of bytes_per_token in layers with a window
};

/// Each receiver gets its own layers and heads, once, from the senders that hold them.
std::vector<KvShare> kv_shares(const Model& model, const EngineSettings& sender, const EngineSettings& receiver);

}  // namespace kernelsight
