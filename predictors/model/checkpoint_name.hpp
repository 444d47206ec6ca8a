// The parts of a checkpoint's name, such as nvidia/Llama-3.3-70B-Instruct-FP8.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "predictors/model/model.hpp"

namespace kernelsight {

/// All in lower case and without punctuation, so that spellings compare equal.
struct CheckpointName {
  std::string publisher;           // "nvidia"
  std::string model;               // "llama3370b"
  std::string tuning;              // "instruct"; also for "chat" and "it"
  std::string build;               // "fp8", or "awq 4bit"
  bool sixteen_bits = false;       // it says bf16 or fp16
  std::vector<std::string> words;  // of `model`
};

CheckpointName parse_checkpoint_name(std::string_view text);

/// The format that a name's `build` states. Throws InputError for one that is not modelled.
WeightFormat build_format(const CheckpointName& name);

/// Whether `typed` is `known` with some words left out, or with a slip in one. Another digit is another model.
bool could_be_meant(const CheckpointName& typed, const CheckpointName& known);

}  // namespace kernelsight
