#include "support/file_guard.hpp"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "support/text.hpp"

namespace kernelsight {
namespace {

thread_local FileGuard* active_guard = nullptr;

std::string from_root(const std::string& path) {
  std::error_code error;
  return std::filesystem::absolute(path, error);
}

/// A terminal or a pipe may be both read and written, so only regular files count.
const std::string* same_file(const std::string& path, const std::set<std::string>& among) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) {
    return nullptr;
  }
  const auto found = std::find_if(among.begin(), among.end(), [&](const std::string& other) {
    return std::filesystem::equivalent(path, other, error);
  });
  return found != among.end() ? &*found : nullptr;
}

[[noreturn]] void refuse_replacing(const std::string& output, const std::string& input) {
  throw ReplacedInput("writing " + output + " would replace an input" + (input == output ? "" : ", " + input) +
                      ": put the results elsewhere");
}

}  // namespace

GuardScope::GuardScope(FileGuard* guard) : outer_(std::exchange(active_guard, guard)) {}

GuardScope::~GuardScope() {
  active_guard = outer_;
}

void will_read(const std::string& path) {
  if (active_guard != nullptr && !active_guard->fresh.contains(from_root(path))) {  // a result may be read back
    const std::string& input = *active_guard->inputs.insert(path == "-" ? "/dev/stdin" : from_root(path)).first;
    if (const std::string* output = same_file(input, active_guard->outputs)) {
      refuse_replacing(*output, input);
    }
  }
}

void will_write(const std::string& path) {
  if (active_guard != nullptr) {
    const std::string output = from_root(path);
    if (const std::string* input = same_file(output, active_guard->inputs)) {
      refuse_replacing(output, *input);
    }
    active_guard->outputs.insert(output);
  }
}

void mark_fresh(const std::string& path) {
  if (active_guard != nullptr) {
    active_guard->fresh.insert(from_root(path));
  }
}

void warn_of_stale_files(const std::vector<std::string>& paths) {
  std::set<std::string> stale;
  for (const std::string& path : paths) {
    if (std::error_code error; active_guard != nullptr && std::filesystem::is_regular_file(path, error) &&
                               same_file(path, active_guard->fresh) == nullptr &&
                               same_file(path, active_guard->inputs) == nullptr) {
      stale.insert(path);
    }
  }
  if (!stale.empty()) {
    std::fprintf(stderr, "warning: these files were there before, and are no part of the new results: %s\n",
                 join({stale.begin(), stale.end()}, ", ").c_str());
  }
}

}  // namespace kernelsight
