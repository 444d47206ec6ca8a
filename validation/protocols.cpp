#include "validation/protocols.hpp"

namespace kernelsight {

const std::vector<ClientProtocol>& protocols() {
  static const std::vector<ClientProtocol> all = {
      {"serving",
       {"device", "model", "concurrency", "input_tokens", "output_tokens"},
       {{"ttft", "ttft_ms", "ms"}, {"tpot", "tpot_ms", "ms"}},
       {"load", "engine", "suite", "population", "configuration", "fold"},
       plan_serving},
      {"pipeline", {"device", "model", "pp", "batch_size"}, {{"e2e", "e2e_mean_s", "s"}}, {"load"}, plan_pipeline},
      {"static_batch",
       {"device", "model", "tp", "batch_size"},
       {{"prefill", "prefill_ms", "ms"}, {"decode_step", "decode_step_ms", "ms"}},
       {"load"},
       plan_static_batch},
      {"deployments",
       {"deployment"},
       {{"ttft", "", "ms"}, {"tpot", "", "ms"}, {"throughput", "output_throughput", "tokens/s"}},
       {"source", "category", "trust"},
       plan_deployment,
       deployment_row_columns()},
  };
  return all;
}

}  // namespace kernelsight
