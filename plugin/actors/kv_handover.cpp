// A request's KV on its way from a prefill pool to a decode pool, in each engine's order of events.
//
// vLLM and TensorRT-LLM prefill first, and the decode engine fetches the KV once it has room. SGLang's decode engine
// makes room first; only then does the prefill start, and it pushes the KV chunk by chunk.
#include <algorithm>
#include <utility>

#include "plugin/actors/kv_mover.hpp"
#include "plugin/actors/replica_actor.hpp"

namespace kernelsight {
namespace {

/// The prefill has ended and nothing is under way.
void settle(ServiceContext& service, KvSink& sink, Seconds end) {
  const std::shared_ptr<KvSource> source = std::move(sink.source);
  if (sink.is_waiting()) {
    service.ledger[sink.id].kv_transfer = static_cast<float>(end - source->prefilled_at);
  }
  sink.close(end + kHandOff, !sink.failed && source->is_intact() ? KvEnd::kArrived : KvEnd::kFailed);
  source->release(end + kHandOff);
}

}  // namespace

void KvMover::expect_prefill(Sequence& sequence, int from, int to) {
  const auto gpus = actor_.gpus_of(rank_);
  const auto closed = std::make_shared<bool>(false);
  const auto is_waiting = [this, closed, epoch = actor_.epoch()] { return !*closed && epoch == actor_.epoch(); };
  const auto close = [this, closed, is_waiting, serial = sequence.job.serial](Seconds time, KvEnd end) {
    if (!is_waiting()) {
      return;
    }
    *closed = true;
    if (end == KvEnd::kFailed) {
      warn_of_lost_kv();
    }
    const Message unless_failed = end == KvEnd::kArrived ? Message::kLoadFinished : Message::kLoadCancelled;
    actor_.post(time, end == KvEnd::kFailed ? Message::kLoadFailed : unless_failed, rank_, {.serial = serial});
  };
  auto sink = std::make_shared<KvSink>(
      KvSink{&actor_.setup().pool, {gpus.begin(), gpus.end()}, sequence.job.request.id, from, to, is_waiting, close});
  if (std::exchange(sequence.job.awaits_prefill, false)) {
    actor_.setup().service.route_at(
        actor_.engine_time() + kHandOff,
        {.request = sequence.job.request, .attempt = sequence.job.attempt, .sink = std::move(sink)});
  } else {
    push_rest(std::move(sink), std::move(sequence.job.source));
  }
}

void KvMover::push_rest(std::shared_ptr<KvSink> sink, std::shared_ptr<KvSource> source) {
  sink->source = std::move(source);
  send(sink, *sink->source->pool, sink->source->gpus, sink->to);
}

// A recurrent state goes with the last tokens.
void KvMover::send(const std::shared_ptr<KvSink>& sink, const Pool& sender, std::span<simgrid::s4u::Host* const> gpus,
                   int end_token) {
  ServiceContext& service = actor_.setup().service;
  std::vector<KvShare>& shares = shares_[{&sender, sink->pool}];
  if (shares.empty()) {
    shares = kv_shares(*service.spec.model, sender.engine, sink->pool->engine);
  }
  const int tokens = end_token - std::exchange(sink->from, end_token);
  // Layers that give up what has left their window need only its last tokens.
  const KvGroups& groups = sink->pool->memory.groups;
  const int in_window = groups.windowed > 0 ? std::clamp(end_token - (sink->to - groups.window), 0, tokens) : tokens;
  std::vector<Transfer> transfers;
  Bytes total = 0;
  for (const KvShare& share : shares) {
    const Bytes bytes = share.bytes_per_token * tokens - share.windowed_bytes_per_token * (tokens - in_window) +
                        (sink->source != nullptr ? share.bytes_per_request : 0);
    if (bytes > 0) {
      transfers.push_back({gpus[share.from], sink->gpus[share.to], bytes});
      total += bytes;
    }
  }
  ++sink->transfers;
  const auto is_wanted = [sink] { return sink->source == nullptr || sink->source->is_intact(); };
  const WorkDone done = [&service, sink, total, is_wanted](Seconds end, bool succeeded) {
    sink->failed = sink->failed || !succeeded;
    service.ledger.result.kv_transfer_bytes += succeeded && is_wanted() ? total : 0;
    if (--sink->transfers == 0 && sink->source != nullptr) {
      settle(service, *sink, end);
    }
  };
  actor_.defer([&service, is_wanted, transfers = std::move(transfers), done] {
    if (is_wanted() && !transfers.empty()) {
      service.run.send("kv-transfer", transfers, done);
    } else {
      done(service.run.now(), is_wanted());
    }
  });
}

}  // namespace kernelsight
