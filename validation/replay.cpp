// Replays a recording's requests, and judges the run as a whole.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "plugin/deployment/deployment.hpp"
#include "plugin/results/run_result.hpp"
#include "predictors/model/model.hpp"
#include "support/random.hpp"
#include "support/text.hpp"
#include "validation/recording.hpp"

namespace kernelsight {
namespace {

/// A row's values: the metrics, then what the totals need. Only a row of means has a duration.
enum Field : std::size_t { kTtft, kTpot, kE2e, kArrival, kServed, kOutputTokens, kDuration };

// A closed loop sends a request this soon after a reply, and does so for nearly all of them.
constexpr Seconds kClientTurnaround = 0.02;
constexpr double kClosedLoopShare = 0.9;
constexpr std::size_t kFewestTurns = 8;

std::vector<double> fields_of(const RecordedRequest& request, bool by_first_batch) {
  const double tpot = request.output_tokens > 1 ? (request.e2e - request.ttft) / (request.output_tokens - 1) : kNoValue;
  const Seconds served = request.arrival + (by_first_batch ? request.scheduled : request.ttft);
  return {request.ttft, tpot, request.e2e, request.arrival, served, static_cast<double>(request.output_tokens)};
}

RecordedRequest as_recorded(const RequestRecord& record) {
  RecordedRequest request;
  if (record.outcome == Outcome::kCompleted) {
    request.arrival = record.arrival;
    request.output_tokens = record.output_tokens;
    request.ttft = record.first_token - record.arrival;
    request.e2e = record.finished - record.arrival;
    request.scheduled = record.scheduled_after;
  }
  return request;
}

std::vector<double> fields_of(const RunMeans& means, Seconds duration) {
  return {means.ttft, means.tpot, means.e2e, 0, kNoValue, means.output_tokens * static_cast<double>(means.requests),
          duration};
}

/// The row of means that the tool would have given of these requests.
std::vector<double> mean_fields(const std::vector<RequestRecord>& records, RunMeans means) {
  means.ttft = means.tpot = means.e2e = 0;
  double weights = 0;
  Seconds end = 0;
  for (std::size_t id = 0; id < means.requests; ++id) {
    const RecordedRequest request = as_recorded(records.at(id));
    means.ttft += request.ttft / static_cast<double>(means.requests);
    means.e2e += request.e2e / static_cast<double>(means.requests);
    end = std::fmax(end, request.arrival + request.e2e);
    if (const int gaps = request.output_tokens - 1; gaps > 0) {
      means.tpot += (request.e2e - request.ttft) / (means.tpot_by_token ? 1 : gaps);
      weights += means.tpot_by_token ? gaps : 1;
    }
  }
  means.tpot /= weights;
  return fields_of(means, end - records.front().arrival);
}

bool is_replayed(const RecordedRequest& request) {
  return !request.failed && request.input_tokens > 0 && request.output_tokens > 0;
}

/// A server's name for a model may have a folder before it, or a fine-tune or a precision after it.
bool could_be_one_model(const std::string& a, const std::string& b) {
  const auto holds = [](const std::string& whole, const std::string& name) {
    return lower(whole).find(lower(name.substr(name.rfind('/') + 1))) != std::string::npos;
  };
  return holds(a, b) || holds(b, a);
}

/// The number of clients if the requests look like a closed loop, whose arrivals echo the measured latency; else 0.
int clients_of_closed_loop(const std::vector<const RecordedRequest*>& requests) {
  std::vector<Seconds> ends;
  for (const RecordedRequest* request : requests) {
    if (!std::isfinite(request->arrival + request->e2e)) {
      return 0;
    }
    ends.push_back(request->arrival + request->e2e);
  }
  std::sort(ends.begin(), ends.end());
  std::size_t clients = 0;
  while (clients < requests.size() && requests[clients]->arrival < ends.front()) {
    ++clients;
  }
  const std::size_t turns = requests.size() - clients;
  std::size_t prompt = 0;
  for (std::size_t turn = 0; turn < turns; ++turn) {
    prompt += std::abs(requests[clients + turn]->arrival - ends[turn]) < kClientTurnaround ? 1 : 0;
  }
  const bool closed =
      turns >= kFewestTurns && static_cast<double>(prompt) >= kClosedLoopShare * static_cast<double>(turns);
  return closed ? static_cast<int>(clients) : 0;
}

/// As `vllm bench serve` sends them: gamma gaps, rescaled to the rate.
std::vector<Seconds> draw_arrivals(const Recording& recording, std::size_t count) {
  std::vector<Seconds> arrivals(count, 0);
  if (!std::isfinite(recording.rate)) {
    return arrivals;
  }
  Random random(1, "arrivals");
  Seconds now = 0;
  for (Seconds& arrival : arrivals) {
    const bool even = !(recording.burstiness > 0 && recording.burstiness < kNever);
    arrival = now += even ? 1 : random.gamma(recording.burstiness, 1);
  }
  for (Seconds& arrival : arrivals) {
    arrival *= static_cast<double>(count) / (recording.rate * now);
  }
  return arrivals;
}

class Replayer {
 public:
  Replayer(const std::string& path, Recording& recording, const ValidationOptions& options)
      : path_(path), recording_(recording), options_(options) {}

  void add_to(Experiment& experiment) {
    order_requests();
    trial_.deployment = check_trial(document(), options_, experiment.comparison.warnings);
    const Service& service = trial_.deployment->services.front();
    if (!recording_.repeats && (service.pools.size() > 1 || service.pools.front().replicas > 1)) {
      trial_.paired = false;
      recording_.notes.emplace_back(
          "which replica served each request is not known, so judge by the whole run and not by single requests.");
    }
    if (!recording_.model.empty() && !could_be_one_model(recording_.model, service.model->name)) {
      warn(experiment.comparison.warnings, "model_mismatch",
           fmt::format("{} measured {}, but the deployment serves {}", base_name(path_), in_quotes(recording_.model),
                       service.model->name));
    }
    if (recording_.served_by_sglang && service.pools.front().engine.kind != EngineKind::kSglang) {
      warn(experiment.comparison.warnings, "engine_mismatch",
           fmt::format("{} measured SGLang, but the deployment has another engine: set engine.name", base_name(path_)));
    }
    by_first_batch_ = std::all_of(sent_.begin(), sent_.end(),
                                  [](const RecordedRequest* request) { return std::isfinite(request->scheduled); });
    trial_.timed_at_engine = recording_.timed_at_engine;
    trial_.fingerprint = fingerprint_of(*trial_.deployment, lengths_and_load());
    add_rows(experiment.comparison);
    experiment.trials.push_back(std::move(trial_));
  }

 private:
  void order_requests() {
    const auto has_arrival = [](const RecordedRequest& request) {
      return is_replayed(request) && std::isfinite(request.arrival);
    };
    has_arrivals_ = std::any_of(recording_.requests.begin(), recording_.requests.end(), has_arrival);
    for (RecordedRequest& request : recording_.requests) {
      request.failed = request.failed || (has_arrivals_ && !has_arrival(request));
      if (is_replayed(request)) {
        sent_.push_back(&request);
      }
    }
    if (sent_.empty()) {
      throw InputError({path_, 0}, "has no completed request with its numbers of prompt and output tokens");
    }
    if (has_arrivals_) {
      std::stable_sort(sent_.begin(), sent_.end(),
                       [](const RecordedRequest* a, const RecordedRequest* b) { return a->arrival < b->arrival; });
    }
    for (std::size_t id = 0; id < sent_.size() && !recording_.repeats; ++id) {
      recording_.requests[static_cast<std::size_t>(sent_[id] - recording_.requests.data())].id = id;
    }
  }

  Value document() {
    if (recording_.repeats) {
      return recording_.document;
    }
    Value document = recording_.document;
    if (document.is_null()) {
      if (options_.deployment_file.empty()) {
        throw InputError({path_, 0}, "does not say what served it: describe the server with --deployment FILE");
      }
      document = load_deployment_document(options_.deployment_file, {});
      if (const Value* services = document.find("services")) {
        services->fail("a recording is of one service: describe it with the top-level keys");
      }
      if (const Value* model = document.find("model"); model != nullptr && !model->is_map()) {
        if (const std::string folder = model_reference(options_, model->text()); folder != model->text()) {
          document.set("model", folder);
        }
      }
    }
    if (!recording_.knows_load) {
      infer_load(document.find("workload"));
    }
    return document.set("workload", workload());
  }

  void infer_load(const Value* given) {
    if (const Value* clients = given != nullptr ? given->find("concurrency") : nullptr) {
      recording_.concurrency = static_cast<int>(clients->integer(1, std::numeric_limits<int>::max()));
    } else if (has_arrivals_) {
      std::vector<const RecordedRequest*> measured = sent_;
      std::erase_if(measured, [](const RecordedRequest* request) { return request->warmup; });
      recording_.concurrency = measured.empty() ? 0 : clients_of_closed_loop(measured);
    } else if (const Value* rate = given != nullptr ? given->find("rate") : nullptr) {
      recording_.rate = parse_number(rate->text()).value_or(kNever);
    } else {
      throw InputError({path_, 0}, "has no arrival times: give the deployment a workload.rate or workload.concurrency");
    }
  }

  Value workload() {
    Value workload = Value::map();
    if (recording_.concurrency > 0) {
      workload.set("concurrency", recording_.concurrency);
      recording_.notes.push_back(
          fmt::format("replayed as a closed loop of {} clients, not at the recorded times.", recording_.concurrency));
      const auto measured =
          std::find_if(sent_.begin(), sent_.end(), [](const RecordedRequest* request) { return !request->warmup; });
      if (measured != sent_.begin() && measured != sent_.end()) {
        workload.set("warmup", measured - sent_.begin());
      }
    }
    if (!recording_.trace.empty() && sent_.size() == recording_.requests.size()) {
      return workload.set("trace", recording_.trace);
    }
    if (!recording_.trace.empty()) {
      recording_.notes.emplace_back("some requests failed, so the rest are replayed without their shared prefixes.");
    }
    const std::vector<Seconds> drawn = draw_arrivals(recording_, sent_.size());
    if (!has_arrivals_ && recording_.concurrency == 0 && std::isfinite(recording_.rate)) {
      trial_.paired = false;
      recording_.notes.emplace_back(
          "the file has no arrival times. They are drawn at its rate, so judge by the whole run and not by single "
          "requests.");
    }
    Value trace = Value::list();
    for (std::size_t id = 0; id < sent_.size(); ++id) {
      trace.push(Value::map()
                     .set("arrival_s", has_arrivals_ ? sent_[id]->arrival - sent_.front()->arrival : drawn[id])
                     .set("input_tokens", sent_[id]->input_tokens)
                     .set("output_tokens", sent_[id]->output_tokens));
    }
    return workload.set("trace", std::move(trace));
  }

  std::string lengths_and_load() const {
    std::uint64_t hash = 0;
    for (const RecordedRequest* request : sent_) {
      hash +=
          mix(static_cast<std::uint64_t>(request->input_tokens), static_cast<std::uint64_t>(request->output_tokens));
    }
    const Seconds span = has_arrivals_ && recording_.concurrency == 0 ? sent_.back()->arrival - sent_[0]->arrival : 0;
    const EngineSettings& engine = trial_.deployment->services.front().pools.front().engine;
    return fmt::format("{} {} {:.0f} {} {}", hash, recording_.concurrency, span, engine.max_num_seqs,
                       engine.max_num_batched_tokens);
  }

  std::string load_label() const {
    if (recording_.concurrency > 0) {
      return fmt::format("{} clients", recording_.concurrency);
    }
    double rate = recording_.rate;
    if (std::isnan(rate) && has_arrivals_) {
      rate = static_cast<double>(sent_.size() - 1) / (sent_.back()->arrival - sent_.front()->arrival);
    }
    return std::isfinite(rate) ? fmt::format("{:.3g} requests/s", rate) : "all at once";
  }

  void add_rows(Comparison& comparison) {
    std::vector<std::string> labels = deployment_labels(*trial_.deployment);
    labels.insert(labels.end(), {load_label(), recording_.name});
    if (const std::optional<RunMeans>& means = recording_.means) {
      trial_.rows = {comparison.rows.size()};
      comparison.rows.push_back({.cells = recording_.requests.front().cells,
                                 .measured = fields_of(*means, recording_.duration),
                                 .labels = labels});
      trial_.read = [means = *means](const RunResult& result) {
        return Predictions{mean_fields(result.services.front().requests, means)};
      };
      return;
    }
    std::vector<RecordedRequest> places;
    for (RecordedRequest& request : recording_.requests) {
      ComparedRow row;
      row.cells = std::move(request.cells);
      row.measured = fields_of(request, by_first_batch_);
      row.labels = labels;
      row.scored = !request.warmup;
      if (is_replayed(request)) {
        trial_.rows.push_back(comparison.rows.size());
        places.push_back(request);
      } else {
        row.refused = "the request failed in the recording, or lacks its tokens or its arrival time";
      }
      comparison.rows.push_back(std::move(row));
    }
    trial_.read = [places, by_first_batch = by_first_batch_](const RunResult& result) {
      Predictions predictions;
      for (const RecordedRequest& place : places) {
        const std::vector<RequestRecord>& records = result.services.at(place.service).requests;
        if (place.id >= records.size() || records[place.id].input_tokens != place.input_tokens) {
          throw InputError("the deployment does not make the requests of requests.csv");
        }
        predictions.push_back(fields_of(as_recorded(records[place.id]), by_first_batch));
      }
      return predictions;
    };
  }

  const std::string& path_;
  Recording& recording_;
  const ValidationOptions& options_;
  Trial trial_;
  std::vector<const RecordedRequest*> sent_;  // in order of arrival
  bool has_arrivals_ = false;
  bool by_first_batch_ = false;
};

/// One side, measured or predicted, of the rows of one run.
struct Side {
  std::vector<double> ttfts, tpots, served;
  Seconds start = kNever;
  Seconds end = 0;
  double tokens = 0;
  bool of_means = false;

  void add(const std::vector<double>& fields) {
    const auto keep = [](std::vector<double>& values, double value) {
      if (std::isfinite(value)) {
        values.push_back(value);
      }
    };
    keep(ttfts, 1e3 * fields[kTtft]);
    keep(tpots, 1e3 * fields[kTpot]);
    keep(served, fields[kServed]);
    start = std::fmin(start, fields[kArrival]);
    of_means = of_means || fields.size() > kDuration;
    end = std::fmax(end, fields.size() > kDuration ? fields[kDuration] : fields[kArrival] + fields[kE2e]);
    tokens += fields[kOutputTokens];
  }
  Seconds duration() const { return end > start ? end - start : kNoValue; }
};

/// `durations` holds those that the tools state, by run.
void add_totals(Comparison& comparison, const std::map<std::string, Seconds>& durations) {
  std::map<std::string, std::pair<Side, Side>> runs;
  Side measured;
  Side predicted;
  for (const ComparedRow& row : comparison.rows) {
    if (row.scored && row.refused.empty()) {
      runs[row.labels.back()].first.add(row.measured);
      runs[row.labels.back()].second.add(row.predicted);
      measured.add(row.measured);
      predicted.add(row.predicted);
    }
  }
  Total duration{"", 0, 0};
  std::vector<double> correlations;
  for (const auto& [name, sides] : runs) {
    duration.measured += std::isnan(sides.first.duration()) ? durations.at(name) : sides.first.duration();
    duration.predicted += sides.second.duration();
    if (sides.first.served.size() == sides.second.served.size()) {
      correlations.push_back(spearman_correlation(sides.first.served, sides.second.served));
    }
  }
  comparison.totals = {
      {"output_throughput", measured.tokens / duration.measured, predicted.tokens / duration.predicted},
      {"mean_ttft_ms", mean(measured.ttfts), mean(predicted.ttfts)},
      {"median_ttft_ms", median(measured.ttfts), median(predicted.ttfts)},
      {"p99_ttft_ms", percentile(measured.ttfts, 99), percentile(predicted.ttfts, 99)},
      {"mean_tpot_ms", mean(measured.tpots), mean(predicted.tpots)},
      {"median_tpot_ms", median(measured.tpots), median(predicted.tpots)},
      {"p99_tpot_ms", percentile(measured.tpots, 99), percentile(predicted.tpots, 99)},
  };
  if (measured.of_means) {
    comparison.totals.resize(1);  // the others are of single requests
  }
  if (const double correlation = mean(correlations); std::isfinite(correlation)) {
    comparison.details.set("rank_correlation", correlation);
  }
}

}  // namespace

Experiment replay(const std::string& path, std::vector<Recording> recordings, const ValidationOptions& options) {
  Experiment experiment;
  Comparison& comparison = experiment.comparison;
  comparison.name = base_name(path);
  comparison.kind = "recording";
  comparison.header = recordings.front().header;
  comparison.metrics = {{"ttft", "ttft_s", "s"}, {"tpot", "tpot_s", "s"}, {"e2e", "e2e_s", "s"}};
  comparison.cuts = deployment_cuts();
  comparison.cuts.insert(comparison.cuts.end(), {"load", "run"});
  std::map<std::string, Seconds> durations;
  for (Recording& recording : recordings) {
    durations[recording.name] = recording.duration;
    Replayer(path, recording, options).add_to(experiment);
    for (const std::string& note : recording.notes) {
      comparison.notes.push_back(recordings.size() > 1 ? fmt::format("run {}: {}", recording.name, note) : note);
    }
  }
  experiment.conclude = [durations](Comparison& concluded) { add_totals(concluded, durations); };
  return experiment;
}

Comparison pool_recordings(const std::vector<const Comparison*>& comparisons) {
  Comparison pooled;
  pooled.name = "all recordings";
  pooled.kind = "pooled";
  pooled.metrics = comparisons.front()->metrics;
  pooled.cuts = comparisons.front()->cuts;
  for (const Comparison* comparison : comparisons) {
    for (ComparedRow row : comparison->rows) {
      row.cells.clear();
      pooled.rows.push_back(std::move(row));
    }
  }
  return pooled;
}

}  // namespace kernelsight
