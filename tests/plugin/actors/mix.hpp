// Random deployments that combine the serving features. To add a feature, give it a function that returns its keys,
// and a line in the list of deployment(), service() or engine().
#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "support/random.hpp"

namespace kernelsight::testing {

class Mix {
 public:
  static constexpr std::size_t kRequests = 80;  // of each service

  explicit Mix(std::uint64_t seed) : random_(seed, "mix") {}

  std::string deployment() {
    return map_of({platform(), fmt::format("seed: {}", number(1, 1000)), frontend(), faults(), traffic(), services()});
  }

 private:
  struct ModelChoice {
    std::string text;
    bool is_moe = false;
  };

  /// What several keys of a service must agree on.
  struct Traits {
    ModelChoice model;
    bool caches_prefixes = false;
  };

  std::string platform() {
    return fmt::format("platform: {{device: h200-sxm, {}}}",
                       one_of({"gpus_per_node: 2, nodes: 48", "gpus_per_node: 8, nodes: 16"}));
  }

  std::string frontend() { return chance(0.15) ? "frontend: node1-cpu" : ""; }

  std::string faults() {
    std::vector<std::string> list(chance(0.35) ? number(1, 3) : 0);
    for (std::string& fault : list) {
      fault = map_of({one_of({"gpu: node0-gpu0", "link: node0-nic*"}), fmt::format("at: {}ms", number(50, 900)),
                      one_of({"duration: 300ms", "slowdown: 3", "slowdown: 2, duration: 200ms", "type: fail"})});
    }
    return list_of("faults", list);
  }

  /// On the first two nodes, where the replicas are.
  std::string traffic() {
    std::vector<std::string> list(chance(0.3) ? number(1, 2) : 0);
    for (std::string& source : list) {
      source = one_of({"{from: node0-gpu0, to: node1-gpu0, size: 20GB, start: 100ms}",
                       "{type: periodic, from: node0-gpu0, to: node0-gpu1, size: 4GB, period: 170ms, count: 9}",
                       "{type: incast, from: node1, to: node0-cpu, size: 2GB, start: 30ms}",
                       "{type: poisson, from: [node0, node1], to: [node0, node1], size: 200MB, rate: 50, count: 60}",
                       "{type: all-reduce, hosts: [node0, node1], size: 1GB, compute: 90ms, count: 9}"});
    }
    return list_of("traffic", list);
  }

  std::string services() {
    std::vector<std::string> list(chance(0.25) ? number(2, 3) : 1);
    for (std::size_t index = 0; index < list.size(); ++index) {
      list[index] = service(index);
    }
    return list_of("services", list);
  }

  std::string service(std::size_t index) {
    const Traits traits{model(), chance(0.8)};
    return map_of({fmt::format("name: s{}", index), "model: " + traits.model.text, router(), engine(traits), pools(),
                   cache_tiers(traits), workload()});
  }

  ModelChoice model() {
    const std::string small =
        "layers: 8, hidden: 2048, heads: 16, mlp_width: 4096, vocabulary: 32000, max_length: 4096";
    const std::string latent = ", latent: {q_rank: 1536, kv_rank: 512, nope_dim: 128, rope_dim: 64, value_dim: 128}";
    const std::vector<ModelChoice> models = {
        {"Llama-3.2-1B"},
        {"Llama-3.2-1B"},
        {"Llama-3.1-8B"},
        {"Qwen3-30B-A3B", true},
        {"gpt-oss-120b", true},
        {"{name: windowed, " + small + ", local: {window: 128}}"},
        {"{name: latent, " + small + latent + "}"},
        {"{name: latent-moe, " + small + latent + ", experts: {count: 16, per_token: 4, width: 1024}}", true}};
    return models[number(0, std::ssize(models) - 1)];
  }

  std::string router() {
    return "router: " +
           one_of({"round-robin", "random", "least-outstanding", "vllm", "prefix-aware", "session-affinity"});
  }

  std::string engine(const Traits& traits) {
    return "engine: " +
           map_of({parallelism(traits), scheduling(), kv_cache(traits), speculation(), "max_model_len: 1024"});
  }

  std::string parallelism(const Traits& traits) {
    return joined({"tensor_parallel_size: " + one_of({"1", "2"}), "pipeline_parallel_size: " + one_of({"1", "1", "2"}),
                   "data_parallel_size: " + one_of({"1", "1", "2"}),
                   traits.model.is_moe && chance(0.5) ? "enable_expert_parallel: true" : ""});
  }

  std::string scheduling() {
    return joined({fmt::format("async_scheduling: {}", chance(0.6)),
                   "scheduling_policy: " + one_of({"fcfs", "priority"}),
                   "max_num_batched_tokens: " + one_of({"128", "2048"}), "max_num_seqs: " + one_of({"4", "64"})});
  }

  std::string kv_cache(const Traits& traits) {
    return fmt::format("enable_prefix_caching: {}, num_gpu_blocks_override: {}", traits.caches_prefixes,
                       one_of({"140", "4000"}));
  }

  std::string speculation() { return chance(0.15) ? "speculative: {draft_tokens: 2, acceptance_rate: 0.6}" : ""; }

  std::string pools() {
    if (!chance(0.25)) {
      return fmt::format("replicas: {}", number(1, 3));
    }
    return list_of("pools",
                   {fmt::format("{{role: prefill, replicas: {}, engine: {{tensor_parallel_size: 1}}}}", number(1, 2)),
                    fmt::format("{{role: decode, replicas: {}}}", number(1, 2))});
  }

  std::string cache_tiers(const Traits& traits) {
    return traits.caches_prefixes && chance(0.3)
               ? "cache: " + one_of({"{host: {capacity: 300MB}}", "{host: {capacity: 100MB}, disk: {capacity: 2GB}}",
                                     "{shared: {capacity: 5GB, host: node1-cpu}}"})
               : "";
  }

  std::string workload() {
    return "workload: " +
           map_of({fmt::format("requests: {}, output_tokens: {{uniform: [1, 120]}}", kRequests),
                   one_of({"rate: 20", "rate: 200", "rate: inf", "concurrency: 12", "rate: 50, arrivals: even"}),
                   chance(0.2) ? "timeout: 400ms" : "",
                   "classes: [{name: a, priority: 1, input_tokens: {uniform: [300, 950]}, shared_prefix: {tokens: 256, "
                   "groups: 6}}, {name: b, input_tokens: {uniform: [1, 100]}, sessions: {think_time: 50ms, turns: " +
                       one_of({"1", "1", "3"}) + "}}]"});
  }

  // A braced list is evaluated in order, so a seed gives the same mix with every compiler. Empty parts are left out.
  static std::string joined(std::vector<std::string> parts) {
    std::erase(parts, "");
    return fmt::format("{}", fmt::join(parts, ", "));
  }
  static std::string map_of(const std::vector<std::string>& keys) { return "{" + joined(keys) + "}"; }
  static std::string list_of(const std::string& key, const std::vector<std::string>& items) {
    return items.empty() ? "" : key + ": [" + joined(items) + "]";
  }

  bool chance(double share) { return random_.uniform() < share; }
  std::int64_t number(std::int64_t least, std::int64_t most) { return random_.integer(least, most); }
  std::string one_of(const std::vector<std::string>& options) { return options[number(0, std::ssize(options) - 1)]; }

  Random random_;
};

}  // namespace kernelsight::testing
