// One deployment running in the current SimGrid Engine.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "plugin/actors/context.hpp"
#include "plugin/deployment/deployment.hpp"
#include "plugin/network/alarm.hpp"
#include "support/progress.hpp"

namespace kernelsight {

class DeploymentRun {
 public:
  /// Opens the network and starts the actors. When the last of them has returned, the run frees all but its deployment
  /// and its result, which last as long as a pointer to it. One that never ends stays, as SimGrid points into it.
  static std::shared_ptr<DeploymentRun> start(Deployment deployment, const RunOptions& options, RunHooks hooks);
  ~DeploymentRun();

  /// From an actor. Returns the request's id.
  std::int64_t submit(int service, Request request);
  /// No more requests will be submitted.
  void close();
  /// From an actor: waits until the last request has ended.
  void wait();
  bool has_finished() const { return finished_; }

  const Deployment& deployment() const { return deployment_; }
  /// Throws what stopped the run, or a SimulationError that says what is still waiting.
  RunResult& result();

 private:
  struct RunningService;

  DeploymentRun(Deployment deployment, const RunOptions& options, RunHooks hooks);

  void start_actors(RunningService& service);
  void show_progress();
  void finish();
  void release();

  Deployment deployment_;
  RunContext run_;
  std::vector<std::unique_ptr<RunningService>> services_;
  std::size_t services_done_ = 0;
  bool finished_ = false;
  std::optional<Progress> progress_;
  std::shared_ptr<DeploymentRun> self_;  // until release()
  Alarm release_alarm_;
};

}  // namespace kernelsight
