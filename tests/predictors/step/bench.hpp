// A step pricer for a catalog model, with no host.
#pragma once

#include <gmock/gmock.h>

#include <cmath>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "predictors/efficiency/kernel_predictor.hpp"
#include "predictors/model/engine_rules.hpp"
#include "predictors/model/model.hpp"
#include "predictors/step/host_constants.hpp"
#include "predictors/step/step_pricer.hpp"

namespace kernelsight::testing {

/// The shipped predictor at an address of its own, so that it has tables of its own.
struct Relay : KernelPredictor {
  explicit Relay(const Device& device) : inner(open_kernel_predictor(device)) {}
  KernelPrediction predict(const Kernel& kernel) const override { return inner->predict(kernel); }
  KernelPrediction predict_serving(const Kernel& kernel) const override {
    ++calls;
    return inner->predict_serving(kernel);
  }
  KernelPrediction predict_by_curves(const EngineKernel& kernel) const override {
    ++calls;
    return inner->predict_by_curves(kernel);
  }

  std::shared_ptr<const KernelPredictor> inner;
  mutable int calls = 0;
};

struct Bench {
  Bench(const std::string& name, int tp = 1, const std::string& gpu = "h100")
      : model(find_model(name)), device(find_device(gpu)), engine(default_engine(model)) {
    engine.tensor_parallel_size = tp;
    engine.max_num_batched_tokens = 8192;
    engine.max_num_seqs = 1024;
  }

  StepPricer pricer() const { return {model, device, engine, kernels, host}; }
  StepExplanation explain(const std::vector<BatchShape>& ranks) const { return pricer().explain(ranks); }

  BatchShape batch(int decodes, int context, std::vector<PrefillChunk> prefills = {}) const {
    return {std::move(prefills),
            decodes,
            decodes * (1 + engine.speculation.draft_tokens),
            std::int64_t{decodes} * context,
            context,
            std::int64_t{decodes} * model.local_context(context)};
  }

  /// Two in three are decodes alone; sizes are uniform in their logarithm.
  std::vector<BatchShape> random_batches(int count) const {
    std::mt19937 random(1);
    const auto size = [&](double least, double most) {
      return static_cast<int>(least * std::pow(most / least, static_cast<double>(random()) / std::mt19937::max()));
    };
    std::vector<BatchShape> batches;
    for (int index = 0; index < count; ++index) {
      const int decodes = size(1, 256);
      batches.push_back(batch(decodes, size(64, 8192)));
      for (int chunk = 0; index % 3 == 0 && chunk <= index % 2; ++chunk)
        batches.back().prefills.push_back({size(16, 4096), index % 4 == 0 ? size(16, 16384) : 0});
    }
    return batches;
  }

  Model model;
  Device device;
  EngineSettings engine;
  HostConstants host;
  std::shared_ptr<Relay> kernels = std::make_shared<Relay>(device);
};

inline Seconds compute_of(const StepCost& cost) {
  Seconds sum = 0;
  for (const StageCost& stage : cost.stages)
    sum += stage.compute;
  return sum;
}

inline Seconds price(StepPricer& pricer, const BatchShape& batch) {
  StepCost cost;
  pricer.price({&batch, 1}, cost);
  return compute_of(cost);
}

inline KernelLine line(const StepExplanation& step, const std::string& name) {
  for (const KernelLine& kernel : step.kernels)
    if (kernel.name == name)
      return kernel;
  ADD_FAILURE() << "no kernel " << name;
  return {};
}

}  // namespace kernelsight::testing
