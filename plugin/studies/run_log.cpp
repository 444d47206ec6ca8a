#include "plugin/studies/run_log.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <optional>

#include "plugin/runner/runner.hpp"
#include "support/file_guard.hpp"
#include "support/files.hpp"
#include "support/random.hpp"
#include "support/resources.hpp"

namespace kernelsight::studies {

RunFile RunFile::read(const std::string& path) {
  RunFile file;
  LineReader reader(path);
  std::string_view line;
  if (!reader.next(line)) {
    throw InputError({path}, "the file is empty");
  }
  file.header = parse_json(line, path);
  file.header.at("format_version").integer(1, kFormatVersion);
  for (std::optional<InputError> damage; reader.next(line);) {
    if (damage) {
      throw InputError(damage->what());
    }
    try {
      file.lines[parse_json(line, path, reader.where().line).at("run").text()] = line;
    } catch (const InputError& error) {
      damage = error;
    }
  }
  return file;
}

Value RunFile::record(const std::string& key) const {
  return parse_json(lines.at(key), "run " + key);
}

std::string RunFile::text() const {
  std::string all = to_json(header, -1) + "\n";
  for (const auto& [key, line] : lines) {
    all.append(line).append("\n");
  }
  return all;
}

RunLog::RunLog(Value header, std::string stage, const StudyOptions& options)
    : runs_{std::move(header.set("format_version", kFormatVersion))}, stage_(std::move(stage)), options_(options) {
  adopt(options.earlier_runs);
  if (!options.journal.empty()) {
    adopt(options.journal);
    write_file(options.journal, runs_.text());
    journal_.open(options.journal, std::ios::app);
  }
}

void RunLog::adopt(const std::string& path) {
  if (access(path.c_str(), F_OK) != 0) {
    return;
  }
  const GuardScope unguarded(nullptr);  // an earlier result, which is there to be replaced
  const RunFile earlier = RunFile::read(path);
  if (earlier.header.at("fingerprint").text() != runs_.header.at("fingerprint").text()) {
    return;
  }
  const std::size_t before = runs_.lines.size();
  for (const auto& [key, line] : earlier.lines) {
    if (earlier.record(key).find("error") == nullptr) {
      runs_.lines[key] = line;
    }
  }
  if (runs_.lines.size() > before && options_.on_resume) {
    options_.on_resume(runs_.lines.size() - before, path);
  }
}

void RunLog::run(const std::vector<Job>& jobs, const std::function<double(double)>& share_done) {
  std::vector<const Job*> missing;
  for (const Job& job : jobs) {
    if (!runs_.lines.contains(job.key)) {
      missing.push_back(&job);
    }
  }
  std::size_t ended = jobs.size() - missing.size();
  run_jobs(
      missing.size(), [&](std::size_t i) { return to_json(missing[i]->work(), -1); },
      [&](std::size_t i, const JobResult& result) {
        add(missing[i]->key, result.status == 0 ? parse_json(result.bytes, "a run")
                                                : Value::map().set("status", result.status).set("error", result.bytes));
        options_.on_progress(stage_, share_done(static_cast<double>(++ended) / static_cast<double>(jobs.size())));
      });
}

void RunLog::add(const std::string& key, Value record) {
  const std::string& line = runs_.lines[key] = to_json(record.set("run", key), -1);
  if (!options_.journal.empty() && !(journal_ << line << '\n' << std::flush)) {
    throw SimulationError(fmt::format("cannot write {}: {}", options_.journal, std::strerror(errno)));
  }
}

std::string fingerprint(const Value& document, const std::string& input_hashes) {
  std::uint64_t hash = mix(hash_text(to_json(document, -1)), mix(hash_text(input_hashes), hash_text(version())));
  for (const std::string_view folder : {"platforms/", "deployments/", "predictors/fitted/"}) {
    for (const Resource& resource : resources_under(folder)) {
      hash = mix(hash, hash_text(resource.bytes));
    }
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace kernelsight::studies
