// The runs of a search, kept in a file as each ends, so that an interrupted search goes on where it stopped.
#pragma once

#include <cstdint>
#include <fstream>
#include <functional>
#include <kernelsight/studies.hpp>
#include <map>
#include <string>
#include <vector>

#include "support/value.hpp"

namespace kernelsight::studies {

/// A simulation that a search wants. `work` runs in a child and returns its record, a map.
struct Job {
  std::string key;
  std::function<Value()> work;
};

/// A file of JSON lines: a header, whose `fingerprint` says which search it is, then a record for each run. A record
/// has the job's key under `run` and, if the job failed, only `status` and `error` besides.
struct RunFile {
  Value header;
  std::map<std::string, std::string> lines;  // by key; text, which is a tenth of the size of a Value

  /// A last line that an interruption cut short is left out.
  static RunFile read(const std::string& path);
  Value record(const std::string& key) const;
  std::string text() const;
};

class RunLog {
 public:
  /// Takes over the successful runs of the options' files, where they exist and have the same fingerprint.
  RunLog(Value header, std::string stage, const StudyOptions& options);

  /// Runs, on all cores, those of the jobs that are not in the log. `share_done` is for the progress line, and is
  /// given the share of these jobs that have ended.
  void run(const std::vector<Job>& jobs, const std::function<double(double)>& share_done);

  const RunFile& runs() const { return runs_; }

 private:
  void adopt(const std::string& path);
  void add(const std::string& key, Value record);

  RunFile runs_;
  std::string stage_;
  const StudyOptions& options_;
  std::ofstream journal_;
};

/// Stands for the program, the document and the files that it names, whose hashes are in `input_hashes`.
std::string fingerprint(const Value& document, const std::string& input_hashes);

}  // namespace kernelsight::studies
