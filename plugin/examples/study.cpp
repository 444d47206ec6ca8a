// Several questions about one service, from one process: how many GPUs each load takes, and how much room that leaves.
#include <cstdio>
#include <kernelsight/studies.hpp>
#include <string>

namespace {

const char* const kService = R"(
model: meta-llama/Llama-3.1-8B
platform: l40s
workload: {requests: 200, input_tokens: 1024, output_tokens: 32}
slo: {ttft: 600ms, tpot: 80ms}
search: {engine.tensor_parallel_size: [1, 2]}
)";

}  // namespace

int main() {
  using kernelsight::Study;
  kernelsight::StudyOptions options;
  options.seeds = 2;
  for (const int rate : {5, 20}) {
    const auto plan = Study::from_yaml(kService, {"workload.rate=" + std::to_string(rate)}).plan(options);
    if (!plan.values.has("best")) {
      std::printf("%d requests/s: %s\n", rate, plan.detail.c_str());
      return 1;
    }
    const auto room = Study::from_yaml(plan.deployment.yaml()).capacity(options);
    std::printf("%d requests/s take %.0f GPUs, which sustain %g\n", rate, plan.values["best"]["gpus"].number(),
                room.values["max_rate"].number());
  }
}
