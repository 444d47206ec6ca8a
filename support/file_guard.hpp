// Keeps results off inputs. The readers of files.hpp and OutputFiles report every file here, so whatever reads or
// writes through them is covered. Files are compared by identity, so links and other spellings of a path are too.
#pragma once

#include <set>
#include <stdexcept>
#include <string>
#include <vector>

namespace kernelsight {

/// Bad input, but no InputError, which a search would take for a fault of one point and pass over.
class ReplacedInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The files of one command, or of one Simulation, by absolute path.
struct FileGuard {
  std::set<std::string> inputs;
  std::set<std::string> outputs;
  std::set<std::string> fresh;  // the outputs that were written
};

/// While it lives, the calls below report to `guard` in this thread. Without a guard they do nothing.
class GuardScope {
 public:
  explicit GuardScope(FileGuard* guard);
  GuardScope(const GuardScope&) = delete;
  GuardScope& operator=(const GuardScope&) = delete;
  ~GuardScope();

 private:
  FileGuard* outer_;
};

/// Whichever of these two comes second for a file throws ReplacedInput. So outputs that are announced first are
/// refused while the inputs are being read, before the work.
void will_read(const std::string& path);
void will_write(const std::string& path);

/// The file belongs to the new results.
void mark_fresh(const std::string& path);
/// Prints a warning that names those of `paths` that exist, and are neither fresh nor inputs.
void warn_of_stale_files(const std::vector<std::string>& paths);

}  // namespace kernelsight
