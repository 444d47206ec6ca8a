#include "validation/retime.hpp"

#include <algorithm>

#include "plugin/deployment/deployment.hpp"
#include "plugin/workload/workload_spec.hpp"
#include "predictors/step/host_constants.hpp"
#include "predictors/step/step_pricer.hpp"

namespace kernelsight {
namespace {

class StretchedClock {
 public:
  StretchedClock(const Service& service, const std::vector<StepSpan>& spans, const HostConstants& host)
      : spans_(spans) {
    const Pool& pool = service.pools.front();
    StepPricer before(*service.model, pool.device, pool.engine, pool.kernels, *pool.host);
    StepPricer after(*service.model, pool.device, pool.engine, pool.kernels, host);
    StepCost cost;
    const auto time = [&](StepPricer& pricer, const StepSpan& span) {
      pricer.price(span.ranks, cost);
      const StageCost& stage = cost.stages.front();
      return stage.host.step_time(Segments{.compute = stage.compute, .serial = span.communication}.gpu_time());
    };
    for (const StepSpan& span : spans) {
      gained_.push_back(gained_.back() + (span.end - span.start) * (time(after, span) / time(before, span) - 1));
    }
  }

  Seconds operator()(Seconds time) const {
    const auto span =
        std::partition_point(spans_.begin(), spans_.end(), [&](const StepSpan& other) { return other.end <= time; });
    const auto index = static_cast<std::size_t>(span - spans_.begin());
    if (span == spans_.end() || time <= span->start) {
      return time + gained_[index];
    }
    const double through = (time - span->start) / (span->end - span->start);
    return time + gained_[index] + through * (gained_[index + 1] - gained_[index]);
  }

 private:
  const std::vector<StepSpan>& spans_;
  std::vector<Seconds> gained_ = {0};  // before each span
};

Seconds admission(const HostConstants& host, const RequestRecord& request) {
  return host.admission_delay + host.admission_per_token * request.input_tokens;
}

}  // namespace

bool can_retime(const Deployment& deployment) {
  const Service& service = deployment.services.front();
  return service.workload->is_closed_loop() && deployment.gpus() == service.pools.front().engine.tensor_parallel_size;
}

RunResult retime(const Deployment& deployment, const RunResult& result, const HostConstants& host) {
  const Service& service = deployment.services.front();
  const HostConstants& simulated = *service.pools.front().host;
  const StretchedClock stretch(service, result.timeline, host);
  RunResult retimed;
  std::vector<RequestRecord>& requests = retimed.services.emplace_back().requests = result.services.front().requests;
  for (RequestRecord& request : requests) {
    request.arrival = stretch(request.arrival + admission(simulated, request)) - admission(host, request);
    request.first_token = stretch(request.first_token - simulated.reply_delay) + host.reply_delay;
    request.finished = stretch(request.finished - simulated.reply_delay) + host.reply_delay;
  }
  return retimed;
}

}  // namespace kernelsight
