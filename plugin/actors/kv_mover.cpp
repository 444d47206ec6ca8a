#include "plugin/actors/kv_mover.hpp"

#include <algorithm>
#include <utility>

#include "plugin/actors/replica_actor.hpp"

namespace kernelsight {
bool moves_kv(const Service& service) {
  return !service.cache_tiers.empty() || std::any_of(service.pools.begin(), service.pools.end(),
                                                     [](const Pool& pool) { return pool.role == PoolRole::kPrefill; });
}

void KvMover::warn_of_lost_kv() const {
  if (actor_.setup().pool.engine.recomputes_failed_loads) {
    warn(
        actor_.setup().service.run.result.warnings, "kv_recomputed",
        "a fault cut off a cache load or a KV transfer, so the engine that waited for it computed those tokens itself");
  }
}

KvMover::KvMover(ReplicaActor& actor, int rank)
    : actor_(actor),
      rank_(rank),
      bytes_per_gpu_token_(kv_bytes_per_token_of_rank(*actor.setup().service.spec.model, actor.setup().pool.engine) /
                           static_cast<double>(actor.gpus_of(rank).size())),
      writes_(actor.setup().tiers.size()) {}

int KvMover::reachable_tokens(const Sequence& sequence, int local) {
  if (sequence.job.source != nullptr || sequence.job.awaits_prefill) {
    return sequence.prompt;
  }
  const ReplicaActor::Setup& setup = actor_.setup();
  match_ = match_tiers(setup.tiers, sequence.job, local, sequence.known(), setup.pool.engine.block_size);
  const std::uint64_t first_key = extent_at(sequence.job, local).key;
  const bool on_its_way = match_.end > local && std::any_of(loads_.begin(), loads_.end(), [&](const Load& load) {
                            return load.first_key == first_key;
                          });
  return on_its_way ? kAskLater : match_.end;
}

void KvMover::start_load(Sequence& sequence, int from, int to) {
  if (sequence.job.source != nullptr || sequence.job.awaits_prefill) {
    expect_prefill(sequence, from, to);
    return;
  }
  Ledger& ledger = actor_.setup().service.ledger;
  const std::int64_t id = sequence.job.request.id;
  // Hits count at a request's first admission. Its last token is computed again, so that one is no hit.
  int uncounted = !sequence.looked_up && ledger[id].retries == 0 ? sequence.computed - from : 0;
  TierMatch hits;
  for (std::size_t tier = 0; tier < writes_.size(); ++tier) {
    actor_.setup().tiers[tier]->touch(sequence.job, to);
    hits.tokens[tier] = std::min(match_.tokens[tier], uncounted);
    uncounted -= hits.tokens[tier];
  }
  loads_.push_back({id, sequence.job.serial, extent_at(sequence.job, from).key,
                    sequence.scheduled ? kNever : actor_.engine_time(), match_, hits});
  if (loads_.size() == 1) {
    actor_.defer([this, epoch = actor_.epoch()] {
      if (epoch == actor_.epoch()) {
        continue_loading(actor_.engine_time());
      }
    });
  }
}

// A store that cannot be reached loses the load; the engine then computes those tokens itself.
void KvMover::continue_loading(Seconds now) {
  Load& load = loads_.front();
  for (std::size_t tier = 0; tier < writes_.size(); ++tier) {
    if (const int tokens = std::exchange(load.left.tokens[tier], 0); tokens > 0) {
      transfer(tier, true, tokens, [this](Seconds end, bool succeeded) {
        loads_.front().failed = loads_.front().failed || !succeeded;
        continue_loading(end);
      });
      return;
    }
  }
  const Load finished = load;
  loads_.pop_front();
  account_for(finished, now);
  const int epoch = actor_.epoch();
  if (!loads_.empty()) {
    continue_loading(now);
  }
  if (epoch == actor_.epoch()) {
    actor_.post(now + kHandOff, finished.failed ? Message::kLoadFailed : Message::kLoadFinished, rank_,
                {.serial = finished.serial});
  }
}

void KvMover::account_for(const Load& load, Seconds end) {
  ServiceContext& service = actor_.setup().service;
  RequestRecord& record = service.ledger[load.id];
  if (load.asked_at < kNever) {
    record.cache_load += static_cast<float>(end - load.asked_at);
  }
  if (load.failed) {
    warn_of_lost_kv();
    return;
  }
  for (std::size_t tier = 0; tier < writes_.size(); ++tier) {
    record.cached_tokens += load.hits.tokens[tier];
    service.ledger.result.hit_tokens[1 + tier] += record.warmup ? 0 : load.hits.tokens[tier];
  }
}

void KvMover::on_computed(Sequence& sequence, int tokens) {
  if (sequence.job.sink != nullptr && tokens < sequence.prompt && tokens > sequence.job.sink->from) {
    send(sequence.job.sink, actor_.setup().pool, actor_.gpus_of(rank_), tokens);
  }
  const int block_size = actor_.setup().pool.engine.block_size;
  tokens = tokens / block_size * block_size;
  for (std::size_t tier = 0; tier < writes_.size(); ++tier) {
    queue_write(tier, sequence, tokens);
    if (sequence.out > 0) {
      actor_.setup().tiers[tier]->touch(sequence.job, tokens);
    }
  }
  sequence.stored = std::max(sequence.stored, tokens);
}

// The first tier reads the request's blocks, which are kept until it has. A later tier is written behind it, and
// misses what the first would have evicted by then.
void KvMover::queue_write(std::size_t tier, Sequence& sequence, int tokens) {
  const std::vector<CacheTier*>& tiers = actor_.setup().tiers;
  WriteQueue& queue = writes_[tier];
  if (tier > 0 && queue.next.tokens > tiers[0]->capacity()) {
    return;
  }
  const std::int64_t before = queue.next.tokens;
  for (int token = sequence.stored; token < tokens;) {
    const Extent extent = extent_at(sequence.job, token);
    token = std::min(extent.end, tokens);
    const auto promised = queue.promised.find(extent.key);
    const int have = promised != queue.promised.end() ? promised->second : tiers[tier]->tokens(extent.key);
    if (const int want = token - extent.begin; want > have) {
      queue.promised[extent.key] = want;
      queue.next.extents.emplace_back(extent.key, want);
      queue.next.tokens += want - have;
    }
  }
  if (queue.next.tokens == before) {
    return;
  }
  if (tier == 0) {
    ++sequence.holds;
    queue.next.holders.push_back(sequence.job.serial);
  }
  if (!std::exchange(queue.busy, true)) {
    actor_.defer([this, tier, epoch = actor_.epoch()] {
      if (epoch == actor_.epoch()) {
        start_write(tier);
      }
    });
  }
}

void KvMover::start_write(std::size_t tier) {
  Write write = std::exchange(writes_[tier].next, {});
  const std::int64_t tokens = write.tokens;
  transfer(tier, false, tokens, [this, tier, write = std::move(write)](Seconds end, bool succeeded) {
    WriteQueue& queue = writes_[tier];
    for (auto extent = write.extents.rbegin(); extent != write.extents.rend(); ++extent) {
      if (succeeded) {
        actor_.setup().tiers[tier]->put(extent->first, extent->second);
      }
      if (const auto promised = queue.promised.find(extent->first);
          promised != queue.promised.end() && promised->second <= extent->second) {
        queue.promised.erase(promised);
      }
    }
    const int epoch = actor_.epoch();
    queue.busy = queue.next.tokens > 0;
    if (queue.busy) {
      start_write(tier);
    }
    for (const std::int64_t serial : write.holders) {
      if (epoch == actor_.epoch()) {
        actor_.post(end + kHandOff, Message::kReleaseHold, rank_, {.serial = serial});
      }
    }
  });
}

// `done` is not called if the engine is lost in the meantime.
void KvMover::transfer(std::size_t tier, bool to_gpus, std::int64_t tokens, WorkDone done) {
  const ServiceContext& service = actor_.setup().service;
  const CacheTierSpec& spec = service.spec.cache_tiers[tier];
  Network& network = *service.run.network;
  const auto own = actor_.gpus_of(rank_);
  const Bytes bytes_each = bytes_per_gpu_token_ * static_cast<double>(tokens);
  WorkDone if_alive = [this, epoch = actor_.epoch(), done = std::move(done)](Seconds end, bool succeeded) {
    if (epoch == actor_.epoch()) {
      done(end, succeeded);
    }
  };
  if (spec.kind != TierKind::kHost) {
    Store& store = network.store(service.index, spec, own[0]);
    (store.*(to_gpus ? &Store::read : &Store::write))({own.begin(), own.end()}, bytes_each,
                                                      service.run.unless_stopped(std::move(if_alive)));
    return;
  }
  std::vector<Transfer> transfers;
  for (simgrid::s4u::Host* gpu : own) {
    simgrid::s4u::Host* cpu = network.cpu_of(gpu);
    transfers.push_back({to_gpus ? cpu : gpu, to_gpus ? gpu : cpu, bytes_each});
  }
  service.run.send(to_gpus ? "cache-load" : "cache-store", std::move(transfers), std::move(if_alive));
}

void KvMover::reset() {
  loads_.clear();
  for (std::size_t tier = 0; tier < writes_.size(); ++tier) {
    writes_[tier] = {};
    if (actor_.setup().service.spec.cache_tiers[tier].kind == TierKind::kHost) {
      actor_.setup().tiers[tier]->clear();
    }
  }
}

}  // namespace kernelsight
