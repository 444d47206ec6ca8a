#include "plugin/network/disk_store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <simgrid/Exception.hpp>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Disk.hpp>

#include "plugin/network/bell.hpp"
#include "plugin/network/simgrid_shim.hpp"

namespace kernelsight {
namespace {

namespace s4u = simgrid::s4u;

/// This many reads, and as many writes, share the disk at a time; the rest wait in order.
constexpr std::size_t kQueueDepth = 16;

}  // namespace

/// Actors carry out the operations: SimGrid never forgets one that its kernel started, and slows with each.
struct DiskStore::Queue {
  struct Operation {
    Bytes bytes = 0;
    ActivityDone done;
  };
  std::deque<Operation> waiting;
  std::size_t actors = 0;
  std::vector<Bell*> idle;

  void serve(Transport& transport, const s4u::Disk& disk, bool is_read, Bell& bell) {
    s4u::Actor::self()->daemonize();
    while (!transport.is_stopped()) {
      if (waiting.empty()) {
        idle.push_back(&bell);
        bell.wait_until(kNever);
        continue;
      }
      Operation operation = std::move(waiting.front());
      waiting.pop_front();
      const auto bytes = static_cast<sg_size_t>(std::max(1.0, std::round(operation.bytes)));
      bool succeeded = true;
      try {
        is_read ? disk.read(bytes) : disk.write(bytes);
      } catch (const simgrid::Exception&) {
        succeeded = false;
      }
      transport.at(0, [done = std::move(operation.done), succeeded] { done(succeeded); });
    }
  }
};

DiskStore::DiskStore(Transport& transport, const CacheTierSpec& tier, int host, s4u::Host* actor_host)
    : transport_(transport),
      tier_(tier),
      host_(host),
      actor_host_(actor_host),
      reads_(std::make_shared<Queue>()),
      writes_(std::make_shared<Queue>()) {}

void DiskStore::read(const std::vector<s4u::Host*>& gpus, Bytes bytes_each, WorkDone done) {
  move(gpus, bytes_each, true, std::move(done));
}

void DiskStore::write(const std::vector<s4u::Host*>& gpus, Bytes bytes_each, WorkDone done) {
  move(gpus, bytes_each, false, std::move(done));
}

void DiskStore::move(const std::vector<s4u::Host*>& gpus, Bytes bytes_each, bool is_read, WorkDone done) {
  std::vector<FlowOrder> orders;
  for (const s4u::Host* gpu : gpus) {
    const int vertex = transport_.platform().vertex_of(gpu);
    orders.push_back({is_read ? host_ : vertex, is_read ? vertex : host_, bytes_each});
    transport_.platform().usual_route(orders.back().from, orders.back().to);  // throws here, not in the kernel
  }
  const ActivityDone both =
      after_all(2, [done = transport_.to_actors(std::move(done))](bool succeeded) { done(engine_clock(), succeeded); });
  transport_.at(engine_clock() + tier_.latency, [=, this] {
    submit(bytes_each * static_cast<double>(orders.size()), is_read, both);
    transport_.start_transfers(is_read ? "cache load" : "cache store", orders, both);
  });
}

void DiskStore::submit(Bytes bytes, bool is_read, ActivityDone done) {
  if (!disk_) {
    static int disks = 0;
    disk_ = add_disk(*transport_.platform().host(host_), fmt::format("kv-cache{}", disks++), tier_.read_bandwidth,
                     tier_.write_bandwidth);
    disk_->seal();
  }
  const std::shared_ptr<Queue> queue = is_read ? reads_ : writes_;
  queue->waiting.push_back({bytes, std::move(done)});
  if (!queue->idle.empty()) {
    queue->idle.back()->ring();
    queue->idle.pop_back();
  } else if (queue->actors < kQueueDepth) {
    ++queue->actors;
    add_actor(
        "kernelsight-disk", actor_host_,
        [queue, transport = transport_.shared_from_this(), disk = disk_, is_read,
         bell = &transport_.new_daemon_bell()] { queue->serve(*transport, *disk, is_read, *bell); },
        kOwnStack);
  }
}

}  // namespace kernelsight
