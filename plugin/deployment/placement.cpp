#include "plugin/deployment/placement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "plugin/platform/cluster_spec.hpp"
#include "plugin/platform/topology.hpp"
#include "support/text.hpp"

namespace kernelsight {
namespace {

enum class Policy { kPacked, kSpread, kExplicit };

/// The free GPUs of one kind, node by node.
class Shelf {
 public:
  void add_node(std::vector<int> free, int size, int domain) { nodes_.push_back({std::move(free), size, domain}); }

  int free() const {
    return std::accumulate(nodes_.begin(), nodes_.end(), 0, [](int sum, const Slot& n) { return sum + n.count(); });
  }
  int nodes() const { return static_cast<int>(nodes_.size()); }
  int nodes_reached() const { return reached_; }

  /// In one node if a node is large enough; else from empty nodes on, by whole TP groups and within one NVLink
  /// domain if a domain is large enough. Empty if that cannot be done.
  std::vector<int> take_packed(int gpus, int tensor, bool within_domain = true) {
    while (first_ < nodes() && nodes_[first_].count() == 0) {
      ++first_;
    }
    for (int start = first_; start < nodes(); ++start) {
      const Slot& node = nodes_[start];
      if (node.count() >= gpus) {
        return take({{start, gpus}});
      }
      if (gpus > node.size && node.count() == node.size) {
        if (const Shares shares = run_from(start, gpus, tensor, within_domain); !shares.empty()) {
          return take(shares);
        }
      }
    }
    return {};
  }

  /// In equal parts on `span` nodes, the emptiest. Empty if they lack the room.
  std::vector<int> take_spread(int gpus, int span) {
    while (gpus % span != 0) {
      --span;
    }
    std::vector<int> order(nodes_.size());
    std::iota(order.begin(), order.end(), 0);
    std::partial_sort(order.begin(), order.begin() + span, order.end(), [&](int a, int b) {
      return std::pair(-nodes_[a].count(), a) < std::pair(-nodes_[b].count(), b);
    });
    std::sort(order.begin(), order.begin() + span);
    Shares shares;
    for (int index = 0; index < span; ++index) {
      if (nodes_[order[index]].count() < gpus / span) {
        return {};
      }
      shares.emplace_back(order[index], gpus / span);
    }
    return take(shares);
  }

  std::vector<int> take_any(int gpus) {
    Shares shares;
    for (int node = 0; gpus > 0; ++node) {
      shares.emplace_back(node, std::min(gpus, nodes_[node].count()));
      gpus -= shares.back().second;
    }
    return take(shares);
  }

 private:
  struct Slot {
    std::vector<int> free;
    int size = 0;
    int domain = -1;
    int count() const { return static_cast<int>(free.size()); }
  };
  using Shares = std::vector<std::pair<int, int>>;  // a node, and how many GPUs it gives

  Shares run_from(int start, int gpus, int tensor, bool within_domain) const {
    Shares shares;
    for (int index = start; index < nodes() && gpus > 0; ++index) {
      const Slot& node = nodes_[index];
      if (within_domain && node.domain != nodes_[start].domain) {
        break;
      }
      const int usable = tensor <= node.size ? node.count() / tensor * tensor : node.count() / node.size * node.size;
      shares.emplace_back(index, std::min(gpus, usable));
      gpus -= shares.back().second;
    }
    return gpus == 0 ? shares : Shares();
  }

  std::vector<int> take(const Shares& shares) {
    std::vector<int> gpus;
    for (const auto& [node, count] : shares) {
      std::vector<int>& free = nodes_[node].free;
      gpus.insert(gpus.end(), free.begin(), free.begin() + count);
      free.erase(free.begin(), free.begin() + count);
      reached_ = std::max(reached_, node + 1);
    }
    return gpus;
  }

  std::vector<Slot> nodes_;
  int first_ = 0;  // those before it are full
  int reached_ = 0;
};

std::vector<int> pack(Shelf& shelf, const EngineSettings& engine, bool has_racks) {
  std::vector<int> gpus =
      has_racks ? shelf.take_packed(engine.gpus(), engine.tensor_parallel_size) : std::vector<int>();
  return gpus.empty() ? shelf.take_packed(engine.gpus(), engine.tensor_parallel_size, false) : gpus;
}

/// The replicas and the GPUs of all pools on a device.
std::pair<std::int64_t, std::int64_t> wanted_of(const Device& device, const std::vector<Service>& services) {
  std::pair<std::int64_t, std::int64_t> wanted;
  for (const Service& service : services) {
    for (const Pool& pool : service.pools) {
      if (same_device(pool.device, device)) {
        wanted.first += pool.replicas;
        wanted.second += static_cast<std::int64_t>(pool.replicas) * pool.engine.gpus();
      }
    }
  }
  return wanted;
}

class Placer {
 public:
  Placer(const Topology& topology, const std::vector<Service>& services, std::vector<bool> taken, Warnings& warnings)
      : taken(std::move(taken)), topology_(topology), services_(services), warnings_(warnings) {
    for (const Service& service : services) {
      placement.emplace_back(std::accumulate(service.pools.begin(), service.pools.end(), 0,
                                             [](int sum, const Pool& pool) { return sum + pool.replicas; }));
    }
  }

  /// `lists` has, for each replica of the service, its hosts or nodes.
  void place_as_listed(std::size_t service, const Value& lists) {
    const std::size_t replicas = placement[service].size();
    const bool flat = replicas == 1 && !lists.items().empty() && !lists.items().front().is_list();
    if (!flat && lists.items().size() != replicas) {
      lists.fail(fmt::format("{} replica(s) are placed, but there are {}", lists.items().size(), replicas));
    }
    std::size_t replica = 0;
    for (const Pool& pool : services_[service].pools) {
      for (int index = 0; index < pool.replicas; ++index, ++replica) {
        placement[service][replica] = take_named(flat ? lists : lists.items()[replica], pool, replica);
      }
    }
  }

  void place_the_rest(Policy policy) {
    for (std::size_t service = 0; service < services_.size(); ++service) {
      auto replica = placement[service].begin();
      for (const Pool& pool : services_[service].pools) {
        if (replica->empty()) {
          place_pool(pool, policy, replica);
        }
        replica += pool.replicas;
      }
    }
  }

  Placement placement;
  std::vector<bool> taken;

 private:
  /// A node's name stands for as many of its free GPUs as make an equal share.
  std::vector<int> take_named(const Value& names, const Pool& pool, std::size_t replica) {
    const std::size_t wanted = pool.engine.gpus();
    const std::vector<Value> each = names.is_list() ? names.items() : std::vector{names};
    std::vector<int> gpus;
    for (const Value& name : each) {
      std::vector<int> hosts = topology_.hosts_named(name);
      if (hosts.size() > 1) {
        std::erase_if(hosts, [&](int host) { return taken[host]; });
        hosts.resize(std::min<std::size_t>(hosts.size(), ceil_div(wanted, std::ssize(each))));
      }
      for (const int host : hosts) {
        const Vertex& vertex = topology_.vertex(host);
        if (vertex.kind != VertexKind::kGpu || !same_device(topology_.device_of(host), pool.device)) {
          name.fail(fmt::format("{} is not a GPU of the kind {}", vertex.name, pool.device.id));
        }
        if (taken[host]) {
          name.fail(fmt::format("{} is given to two ranks", vertex.name));
        }
        taken[host] = true;
        gpus.push_back(host);
      }
    }
    if (gpus.size() != wanted) {
      names.fail(
          fmt::format("replica {} needs {} GPU(s) (DP x TP x PP), but this gives {}", replica, wanted, gpus.size()));
    }
    return gpus;
  }

  void place_pool(const Pool& pool, Policy policy, std::vector<std::vector<int>>::iterator replicas) {
    Shelf shelf;
    std::set<int> domains;
    bool has_racks = false;
    for (const Node& node : topology_.nodes()) {
      std::vector<int> free = node.gpus;
      std::erase_if(free, [&](int gpu) { return !same_device(topology_.device_of(gpu), pool.device); });
      if (const int size = static_cast<int>(free.size()); size > 0) {
        const int domain = topology_.vertex(free.front()).domain;
        has_racks = has_racks || (domain >= 0 && !domains.insert(domain).second);
        std::erase_if(free, [&](int gpu) { return taken[gpu]; });
        shelf.add_node(std::move(free), size, domain);
      }
    }
    const int gpus = pool.engine.gpus();
    const auto [all_replicas, all_gpus] = wanted_of(pool.device, services_);
    if (shelf.free() < static_cast<std::int64_t>(pool.replicas) * gpus) {
      throw InputError(fmt::format(
          "impossible placement: the deployment needs {} {} GPU(s) (replicas x DP x TP x PP), but the platform has {} "
          "free for the {} x {} of this pool; {}",
          all_gpus, pool.device.id, shelf.free(), pool.replicas, gpus,
          shelf.nodes() > 0 ? "raise `nodes`, or leave it out" : "add such nodes with `platform.node_groups`"));
    }
    const int span = static_cast<int>(std::clamp<std::int64_t>(shelf.nodes() / all_replicas, 1, gpus));
    for (int index = 0; index < pool.replicas; ++index) {
      std::vector<int>& given = replicas[index];
      given = policy == Policy::kSpread ? shelf.take_spread(gpus, span) : std::vector<int>();
      given = given.empty() ? pack(shelf, pool.engine, has_racks) : given;
      if (given.empty()) {
        given = shelf.take_any(gpus);
        warn(warnings_, "split_placement", "a replica fits only in GPUs left over on several nodes, which slows it");
      }
      for (const int gpu : given) {
        taken[gpu] = true;
      }
    }
  }

  const Topology& topology_;
  const std::vector<Service>& services_;
  Warnings& warnings_;
};

Policy read_policy(const Value& name) {
  constexpr Policy kPolicies[] = {Policy::kPacked, Policy::kPacked, Policy::kSpread, Policy::kExplicit};
  return kPolicies[name.choice({"packed", "pack", "spread", "explicit"})];
}

/// Places what `placement` lists, and returns the policy for the rest.
Policy follow(const Value& placement, const std::vector<Service>& services, Placer& placer) {
  const Value* name = placement.is_map() ? find_spelling(placement, {"policy", "name"}) : &placement;
  const Value* lists = placement.is_list() ? &placement : find_spelling(placement, {"replicas", "hosts", "explicit"});
  const Policy policy = name && !placement.is_list() ? read_policy(*name) : Policy::kPacked;
  if (lists && services.size() > 1) {
    lists->fail("with several services, put each one's list under its name");
  }
  bool listed = lists != nullptr;
  if (lists) {
    placer.place_as_listed(0, *lists);
  }
  std::vector<std::string_view> keys = {"policy", "name", "replicas", "hosts", "explicit"};
  for (std::size_t service = 0; service < services.size() && !lists; ++service) {
    keys.push_back(services[service].name);
    if (const Value* own = placement.find(services[service].name)) {
      placer.place_as_listed(service, *own);
      listed = true;
    }
  }
  if (placement.is_map()) {
    placement.allow_keys(keys);
  }
  if (policy == Policy::kExplicit && !listed) {
    placement.fail("an explicit placement lists each replica's GPUs under `replicas`");
  }
  return policy;
}

void ask_hook(const PlacementHook& hook, const std::vector<Service>& services, Placer& placer) {
  for (std::size_t service = 0; service < services.size(); ++service) {
    Value lists = Value::list();
    int replica = 0;
    for (const Pool& pool : services[service].pools) {
      for (int index = 0; index < pool.replicas; ++index) {
        const std::vector<std::string> names = hook(services[service].name, replica++, pool.engine.gpus());
        lists.push(Value::list({names.begin(), names.end()}));
      }
    }
    placer.place_as_listed(service, lists);
  }
}

}  // namespace

Placement place_replicas(const Topology& topology, const std::vector<Service>& services, const Value* placement,
                         const PlacementHook& hook, std::vector<bool>& taken, Warnings& warnings) {
  Placer placer(topology, services, taken, warnings);
  if (hook) {
    ask_hook(hook, services, placer);
  } else {
    placer.place_the_rest(placement ? follow(*placement, services, placer) : Policy::kPacked);
  }
  taken = std::move(placer.taken);
  return std::move(placer.placement);
}

int nodes_needed(const NodeGroup& group, const std::vector<Service>& services) {
  const std::int64_t gpus = wanted_of(group.device, services).second;
  if (gpus > kMostGpus) {
    throw InputError(fmt::format("{} GPUs are past the limit of {}", with_commas(gpus), with_commas(kMostGpus)));
  }
  // Packing leaves less than half of a node, and of a rack, unused.
  Shelf shelf;
  for (int node = 0; node < 4 * gpus / group.gpus() + 2 * std::ssize(services) + group.nodes_per_domain; ++node) {
    shelf.add_node(std::vector<int>(group.gpus()), group.gpus(), node / group.nodes_per_domain);
  }
  for (const Service& service : services) {
    for (const Pool& pool : service.pools) {
      for (int index = 0; index < pool.replicas && same_device(pool.device, group.device); ++index) {
        pack(shelf, pool.engine, pool.engine.gpus() <= group.nodes_per_domain * group.gpus());
      }
    }
  }
  return shelf.nodes_reached();
}

}  // namespace kernelsight
