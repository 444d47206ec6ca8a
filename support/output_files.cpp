#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <list>
#include <mutex>
#include <vector>

#include "support/file_guard.hpp"
#include "support/files.hpp"
#include "support/stop_signals.hpp"

namespace kernelsight {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBufferBytes = 256 << 10;

/// A file that is removed when this object dies.
class Temporary {
 public:
  explicit Temporary(const fs::path& target) {
    static int made = 0;
    const StopSignalsHeld held;
    const std::lock_guard lock(mutex_);
    path_ = target.parent_path() / fmt::format(".kernelsight-{}-{}.partial", getpid(), made++);
    live_.push_back(this);
  }
  Temporary(const Temporary&) = delete;
  ~Temporary() {
    const StopSignalsHeld held;
    const std::lock_guard lock(mutex_);
    unlink(path());
    std::erase(live_, this);
  }

  const char* path() const { return path_.c_str(); }

  static void remove_all() {
    for (const Temporary* temporary : live_) {
      unlink(temporary->path());
    }
  }

 private:
  static inline std::mutex mutex_;
  static inline std::vector<const Temporary*> live_;
  std::string path_;
};

class PendingFile {
 public:
  explicit PendingFile(const std::string& path) : path_(path), target_(path) {
    will_write(path);
    std::error_code error;
    const fs::file_status status = fs::status(target_, error);
    if (fs::is_directory(status)) {
      fail("it is a folder");
    }
    if (fs::is_regular_file(status)) {
      target_ = fs::canonical(target_, error);  // write through a symbolic link
    } else if (fs::exists(status)) {
      return;  // a device or a pipe cannot be replaced, so it is written in place
    }
    if (target_.has_parent_path() && !fs::create_directories(target_.parent_path(), error) && error) {
      fail(error.message());
    }
    temporary_ = std::make_unique<Temporary>(target_);
  }

  const std::string& path() const { return path_; }

  void append(std::string_view bytes) {
    buffer_ += bytes;
    if (buffer_.size() >= kBufferBytes) {
      flush();
    }
  }

  /// The file is open only here, so a result may have more files than a process may hold open.
  void flush() {
    const int descriptor = open(temporary_ ? temporary_->path() : path_.c_str(),
                                O_WRONLY | O_CREAT | O_CLOEXEC | (started_ ? O_APPEND : O_TRUNC), 0666);
    int error = descriptor < 0 ? errno : 0;
    for (std::string_view rest = buffer_; !rest.empty() && error == 0;) {
      const ssize_t count = write(descriptor, rest.data(), rest.size());
      error = count < 0 && errno != EINTR ? errno : 0;
      rest.remove_prefix(std::max<ssize_t>(count, 0));
    }
    if (descriptor >= 0 && close(descriptor) != 0) {
      error = errno;
    }
    if (error != 0) {
      fail(std::strerror(error));
    }
    started_ = true;
    buffer_.clear();
  }

  void replace_target() const {
    if (temporary_ && std::rename(temporary_->path(), target_.c_str()) != 0) {
      fail(std::strerror(errno));
    }
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw SimulationError(fmt::format("cannot write {}: {}", path_, cause));
  }

  std::string path_;
  fs::path target_;
  std::unique_ptr<Temporary> temporary_;
  std::string buffer_;
  bool started_ = false;
};

}  // namespace

void remove_unfinished_files() {
  Temporary::remove_all();
}

std::string absolute_path(const std::string& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : resolved.string();
}

struct OutputFiles::State {
  std::list<PendingFile> files;
};

OutputFiles::OutputFiles() : state_(std::make_unique<State>()) {}
OutputFiles::~OutputFiles() = default;

void OutputFiles::append(const std::string& path, std::string_view bytes) {
  auto& files = state_->files;
  const auto found = std::find_if(files.rbegin(), files.rend(), [&](const auto& file) { return file.path() == path; });
  (found == files.rend() ? files.emplace_back(path) : *found).append(bytes);
}

void OutputFiles::commit() {
  for (PendingFile& file : state_->files) {
    file.flush();
  }
  const StopSignalsHeld held;
  for (const PendingFile& file : state_->files) {
    file.replace_target();
    mark_fresh(file.path());
  }
  state_->files.clear();
}

void write_file(const std::string& path, std::string_view bytes) {
  OutputFiles files;
  files.append(path, bytes);
  files.commit();
}

}  // namespace kernelsight
