#include "plugin/runner/idle_step.hpp"

#include <xbt/log.h>

#include <simgrid/s4u/Engine.hpp>

#include "plugin/deployment/deployment.hpp"
#include "plugin/deployment/placement.hpp"
#include "plugin/network/live_platform.hpp"
#include "plugin/network/network.hpp"
#include "plugin/network/replica_ranks.hpp"
#include "plugin/platform/topology.hpp"
#include "plugin/runner/runner.hpp"

namespace kernelsight {
namespace {

Value describe_step(const Deployment& deployment, int service, int pool, const StepTraffic& traffic,
                    const Topology& topology) {
  const NetworkSpec& spec = *deployment.network;
  std::vector<bool> taken(topology.vertices().size());
  Warnings ignored;
  const Placement placement =
      place_replicas(topology, deployment.services, spec.keys.find("placement"), {}, taken, ignored);
  const std::vector<Pool>& pools = deployment.services[service].pools;
  int replica = 0;
  for (int earlier = 0; earlier < pool; ++earlier) {
    replica += pools[earlier].replicas;
  }
  ReplicaRanks ranks(
      topology, placement[service][replica], pools[pool].engine,
      load_collective_constants(spec.calibration.is_null() ? nullptr : &spec.calibration, spec.datasheet_tier));
  Value stages = Value::list();
  Value handovers = Value::list();
  for (int stage = 0; stage < std::ssize(traffic.stages); ++stage) {
    Value calls = Value::list();
    for (const CollectiveCall& call : traffic.stages[stage]) {
      const CollectivePlan plan = ranks.plan(stage, call);
      calls.push(Value::list({idle_time(topology, plan), plan.algorithm, ranks.basis(stage, call)}));
    }
    stages.push(std::move(calls));
  }
  for (int stage = 0; stage + 1 < ranks.stages(); ++stage) {
    handovers.push(idle_time(topology, ranks.handover(stage, traffic.activation_bytes)));
  }
  return Value::map().set("stages", std::move(stages)).set("handovers", std::move(handovers));
}

}  // namespace

std::string with_topology(const NetworkSpec& spec, const std::function<std::string(const Topology&)>& use) {
  if (spec.topology()) {
    return use(*spec.topology());
  }
  const auto job = [&](std::size_t /*index*/) {
    xbt_log_control_set("root.thresh:warning");
    const simgrid::s4u::Engine engine("kernelsight");
    return use(LivePlatform::open(spec, {})->topology());
  };
  JobResult result;
  run_jobs(1, job, [&](std::size_t /*index*/, JobResult ended) { result = std::move(ended); });
  if (result.status != 0) {
    throw InputError(result.bytes);
  }
  return result.bytes;
}

IdleStep idle_step(const Deployment& deployment, int service, int pool, const StepTraffic& traffic) {
  const auto describe = [&](const Topology& topology) {
    return to_json(describe_step(deployment, service, pool, traffic, topology));
  };
  const Value described = parse_json(with_topology(*deployment.network, describe), "the idle step");
  IdleStep step;
  for (const Value& calls : described.at("stages").items()) {
    step.stages.emplace_back();
    for (const Value& call : calls.items()) {
      step.stages.back().push_back({call.items()[0].number(), call.items()[1].text(), call.items()[2].text()});
    }
  }
  for (const Value& handover : described.at("handovers").items()) {
    step.handovers.push_back(handover.number());
  }
  return step;
}

}  // namespace kernelsight
