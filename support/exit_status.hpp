// How the command, and each process that it starts, reports a failure.
#pragma once

#include "support/error.hpp"
#include "support/file_guard.hpp"

namespace kernelsight {

inline constexpr int kBadInput = 2;
inline constexpr int kCouldNotFinish = 3;

inline int exit_status_of(const std::exception& error) {
  const bool bad_input =
      dynamic_cast<const InputError*>(&error) != nullptr || dynamic_cast<const ReplacedInput*>(&error) != nullptr;
  return bad_input ? kBadInput : kCouldNotFinish;
}

}  // namespace kernelsight
