#include "plugin/runner/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "support/error.hpp"
#include "support/stop_signals.hpp"

namespace kernelsight {
namespace {

constexpr std::size_t kMostPrintedBytes = 1 << 16;
constexpr std::size_t kMostQuotedBytes = 400;

void follow_parent(pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) {
    _exit(1);
  }
}

/// The line in which SimGrid gives its reason for aborting, or else the first one.
std::string reason_in(const std::string& printed) {
  const std::size_t marker = printed.find("CRITICAL] ");
  const std::size_t start =
      printed.find_first_not_of(" \n", marker == std::string::npos ? 0 : printed.find(' ', marker));
  if (start == std::string::npos) {
    return "";
  }
  return printed.substr(start, std::min(printed.find('\n', start) - start, kMostQuotedBytes));
}

template <typename Byte, typename Call>
bool transfer_fully(Byte* bytes, std::size_t size, Call call) {
  while (size > 0) {
    const ssize_t done = call(bytes, size);
    if (done > 0) {
      bytes += done;
      size -= static_cast<std::size_t>(done);
    } else if (done == 0 || errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace

Child::Child(const std::function<void(int)>& body, bool keep_stderr) {
  int ends[2] = {-1, -1};
  const pid_t parent = getpid();
  std::fflush(nullptr);
  const StopSignalsHeld held;  // for good, in the child
  if (pipe2(ends, O_CLOEXEC) == 0) {
    stderr_ = keep_stderr ? -1 : memfd_create("stderr", MFD_CLOEXEC);
    pid_ = fork();
  }
  const int error = errno;
  if (pid_ == 0) {
    follow_parent(parent);
    close(ends[0]);
    if (stderr_ >= 0) {
      dup2(stderr_, STDERR_FILENO);
    }
    // noexcept: nothing may unwind into the parent's frames, which the child has a copy of.
    [&]() noexcept { body(ends[1]); }();
    std::fflush(nullptr);
    _exit(0);
  }
  pipe_ = ends[0];
  close(ends[1]);
  if (pid_ < 0) {
    close_files();
    throw SimulationError(fmt::format("cannot start a process for the simulation: {}", std::strerror(error)));
  }
}

Child::~Child() {
  if (pid_ > 0) {
    kill(pid_, SIGKILL);
    reap();
  }
  close_files();
}

void Child::finish() {
  reap();
  const std::string text = printed();
  std::fwrite(text.data(), 1, text.size(), stderr);
}

std::string Child::cause_of_death() {
  const int status = reap();
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
    return "the simulation was killed, most likely for lack of memory";
  }
  const std::string how =
      WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : fmt::format("exit status {}", WEXITSTATUS(status));
  const std::string reason = reason_in(printed());
  return fmt::format("the simulation stopped early ({}){}{}", how, reason.empty() ? "" : ": ", reason);
}

int Child::reap() {
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = -1;
  return status;
}

std::string Child::printed() const {
  std::string text(kMostPrintedBytes, '\0');
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(0, pread(stderr_, text.data(), text.size(), 0))));
  return text;
}

void Child::close_files() {
  for (const int file : {pipe_, stderr_}) {
    if (file >= 0) {
      close(file);
    }
  }
}

bool write_fully(int file, const void* bytes, std::size_t size) {
  return transfer_fully(static_cast<const char*>(bytes), size,
                        [file](const char* from, std::size_t count) { return write(file, from, count); });
}

bool read_fully(int file, void* bytes, std::size_t size) {
  return transfer_fully(static_cast<char*>(bytes), size,
                        [file](char* to, std::size_t count) { return read(file, to, count); });
}

}  // namespace kernelsight
