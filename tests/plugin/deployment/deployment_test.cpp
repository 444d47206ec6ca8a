// The keys of a deployment: what they give, what is refused, and the document that repeats a run.
#include "plugin/deployment/deployment.hpp"

#include <gmock/gmock.h>

#include "tests/helpers.hpp"

namespace kernelsight {
namespace {

using ::testing::HasSubstr;
using testing::scratch_file;

const std::string kLoad = "platform: {device: h100-sxm}\nworkload: {rate: 1}\n";
const std::string kBase = "model: Llama-3.1-8B\n" + kLoad;

Deployment check(const std::string& text, const std::vector<std::string>& overrides = {}) {
  return check_deployment(load_deployment_document(scratch_file("d.yaml", text), overrides));
}

std::string refusal(const std::string& text, const std::vector<std::string>& overrides = {}) {
  return testing::error_of([&] { check(text, overrides); });
}

TEST(DeploymentFile, ThreeKeysAreEnough) {
  const Deployment deployment = check(kBase);
  const Pool& pool = deployment.services.at(0).pools.at(0);
  EXPECT_EQ(deployment.gpus(), 1);
  EXPECT_FALSE(check(kBase + "# é\nslo: {ttft: null, tpot: ~}").services[0].slo.is_set());
  EXPECT_EQ(pool.engine.max_num_batched_tokens, 8192);
  EXPECT_EQ(pool.engine.max_model_len, 131072);
  EXPECT_EQ(check(kBase, {"replicas=2", "engine.tensor-parallel-size=2", "engine.pipeline_parallel_size=2"}).gpus(), 8);
}

TEST(DeploymentFile, MistakesAreNamedWithTheirLine) {
  const std::pair<std::string, std::string> cases[] = {
      {"replica: 2", "d.yaml:4: unknown key 'replica'. Did you mean 'replicas'?"},
      {"engine:\n  max_num_seq: 2", "d.yaml:5: unknown key 'engine.max_num_seq'. Did you mean 'max_num_seqs'?"},
      {"model: Qwen3-8B", "d.yaml:4: duplicate key 'model'"},
      {"replicas: 0", "d.yaml:4: replicas: expected a whole number"},
      {"replicas: 100000\nengine: {tensor_parallel_size: 8}", "above the limit of 131,072"},
      {"engine: {gpu_memory_utilization: 90}", "engine.gpu_memory_utilization: expected a number"},
      {"engine: {tensor_parallel_size: 4096, data_parallel_size: 4096}", "above the limit"},
      {"engine: {speculative: {draft_tokens: 3}}", "acceptance_rate"},
      {"replicas: 2\npools: [{}]", "'replicas' contradicts 'pools'"},
      {"services: [{}]", "contradicts 'services'"},
      {"pools: [{name: p, role: prefill}]", "the pool 'p' only prefills, and no pool has the role decode"},
      {"pools: [{role: prefill}, {role: decode, engine: {kv_cache_dtype: fp8}}]", "same kv_cache_dtype"},
      {"pools: [{name: a}, {name: a}]", "two entries have the name 'a'"},
      {"router: round-robbin", "Did you mean 'round-robin'?"},
      {"slo:\n  ttft:\n  tpot: 1s", "d.yaml:5: slo.ttft: needs a value"},
      {"slo: {ttft: 500}", "slo.ttft: '500' needs a unit"},
      {"cache: {disk: {capacity: 0GB}}", "cache.disk.capacity: must be more than zero"},
      {"cache: {host: 1GB}\nengine: {enable_prefix_caching: false}", "need engine.enable_prefix_caching"},
      {"format_version: 2", "newer KernelSight"},
  };
  for (const auto& [keys, message] : cases) {
    EXPECT_THAT(refusal(kBase + keys), HasSubstr(message));
  }
  EXPECT_THAT(refusal(kBase, {"engine.block_size=-1"}), HasSubstr("engine.block_size: expected a whole number"));
  EXPECT_THAT(refusal(kBase, {"replicas"}), HasSubstr("KEY=VALUE"));
  EXPECT_THAT(refusal("model: Llama-3.1-8B\nplatform: {device: H100}\nworkload:\n  rate: 1\n  input_tokens:\n"),
              HasSubstr("d.yaml:5: workload.input_tokens: needs a value"));
}

TEST(DeploymentFile, PoolsInheritTheEngineAndTurnHybridCachingOff) {
  const Deployment deployment =
      check(kBase + "engine: {max_num_seqs: 7}\npools: [{role: prefill, replicas: 2}, {name: d, role: decode}]",
            {"pools.d.engine.tensor_parallel_size=4"});
  EXPECT_EQ(deployment.gpus(), 6);
  EXPECT_EQ(deployment.services[0].pools[1].engine.max_num_seqs, 7);
  EXPECT_FALSE(deployment.services[0].pools[1].engine.hybrid_kv_cache);
}

TEST(DeploymentFile, TheResolvedDocumentResolvesToItselfInAnotherFolder) {
  scratch_file("rows.csv", "arrival_s,input_tokens,output_tokens\n0,5,5\n");
  scratch_file("day.csv", "hour,rate\n0,0.001\n");
  for (const std::string& text : {
           kLoad + "engine: vllm serve Llama-3.1-70B -tp 2 --kv-cache-memory-bytes 1G\ncache: {disk: 1TB}",
           std::string(
               "platform: {device: l40s}\nservices:\n"
               "- {name: a, model: Qwen3-8B, workload: {trace: rows.csv}, pools: [{role: prefill}, {role: decode}]}\n"
               "- {model: Qwen3-8B, workload: {rate: {curve: day.csv}, classes: [{input_tokens: {trace: rows.csv}}]}}"),
       }) {
    const Deployment first = check(text);
    const Deployment second = check_deployment(parse_yaml(to_yaml(first.resolved), "elsewhere/deployment.yaml"));
    EXPECT_EQ(to_yaml(second.resolved), to_yaml(first.resolved));
    EXPECT_EQ(to_json(second.input_hashes), to_json(first.input_hashes));
    EXPECT_EQ(second.warnings, first.warnings);
  }
}

}  // namespace
}  // namespace kernelsight
