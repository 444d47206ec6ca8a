// A forked process that sends one answer back through a pipe.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <functional>
#include <string>

namespace kernelsight {

/// The child dies with its parent, and when this object is destroyed. It never sees Ctrl-C or another request to stop:
/// those are for the parent to answer, and not for its handlers or SimGrid's in the child.
class Child {
 public:
  /// Runs `body` in the child, with the pipe's writing end. Unless `keep_stderr`, what the child prints there is held
  /// back, so that a crash becomes one line instead of a backtrace.
  Child(const std::function<void(int pipe)>& body, bool keep_stderr);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  int pipe() const { return pipe_; }

  /// Waits for a child that has answered, and passes on what it printed.
  void finish();
  /// Waits for a child that closed its pipe without an answer, and says why it did.
  std::string cause_of_death();

 private:
  int reap();
  std::string printed() const;
  void close_files();

  pid_t pid_ = -1;
  int pipe_ = -1;
  int stderr_ = -1;
};

/// False if the other end was closed first.
bool write_fully(int file, const void* bytes, std::size_t size);
bool read_fully(int file, void* bytes, std::size_t size);

}  // namespace kernelsight
