#include "plugin/engines/engine_profile.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "support/text.hpp"

namespace kernelsight {
namespace {

using enum Argument::Trait;

/// Every engine takes these, unless its own table has the name.
constexpr Argument kSharedArguments[] = {
    {"version", kAssumed},
    {"model", 0, "", "model_path"},
    {"served_model_name", kList},
    {"not_modelled", kList},
    {"dtype"},
    {"quantization"},
    {"kv_cache_dtype"},
    {"state_dtype", kAssumed},
    {"kv_cache_memory_bytes", kAssumed, "kv_cache_memory_bytes"},
    {"num_gpu_blocks_override", kAssumed, "num_gpu_blocks_override"},
    {"max_kv_tokens", kAssumed, "max_kv_tokens"},
    {"low_precision_combine", kAssumed | kSwitch, "low_precision_combine"},
    {"expert_skew", kAssumed, "expert_skew"},
    {"disaggregation_mode", kAssumed},
    {"NCCL_P2P_DISABLE", kVariable | kSwitch, "!peer_to_peer"},
    {"hf_overrides.*rope*"},
    {"hf_overrides.*max_position_embeddings"},
    {"speculative.acceptance_rate", kAssumed},
    {"speculative.later_acceptance_rate", kAssumed},
    {"speculative.accept_length", kAssumed, "", "speculative.acceptance_length SGLANG_SIMULATE_ACC_LEN"},
    {"speculative.draft_cost", kAssumed},
};

EngineProfile with_shared_arguments(EngineProfile profile) {
  for (const Argument& argument : kSharedArguments) {
    const auto covers = [&](const Argument& own) { return own.name == argument.name || own.setting == argument.name; };
    if (std::none_of(profile.arguments.begin(), profile.arguments.end(), covers)) {
      profile.arguments.push_back(argument);
    }
  }
  profile.renames.emplace_back("speculative_config", "speculative");
  return profile;
}

}  // namespace

bool fits_any(std::string_view patterns, std::string_view name) {
  for (std::size_t start = 0, end = 0; start < patterns.size(); start = end + 1) {
    end = std::min(patterns.find(' ', start), patterns.size());
    const std::string_view pattern = patterns.substr(start, end - start);
    if (pattern.find('*') == std::string_view::npos
            ? pattern == name && !name.empty()
            : fnmatch(std::string(pattern).c_str(), std::string(name).c_str(), 0) == 0) {
      return true;
    }
  }
  return false;
}

const Argument* EngineProfile::find(std::string_view name) const {
  const auto found =
      std::find_if(arguments.begin(), arguments.end(), [&](const Argument& row) { return fits_any(row.name, name); });
  return found != arguments.end() ? &*found : nullptr;
}

const std::vector<EngineProfile>& engine_profiles() {
  static const std::vector<EngineProfile> profiles = {with_shared_arguments(vllm_profile()),
                                                      with_shared_arguments(sglang_profile()),
                                                      with_shared_arguments(trtllm_profile())};
  return profiles;
}

const EngineProfile& engine_profile(EngineKind kind) {
  return engine_profiles().at(static_cast<std::size_t>(kind));
}

const EngineProfile& engine_profile(const Value& name) {
  const auto letters = [](std::string_view text) {
    std::string word = lower(text);
    std::erase_if(word, [](char c) { return c == '-' || c == '_' || c == ' '; });
    return word;
  };
  std::vector<std::string_view> names;
  for (const EngineProfile& profile : engine_profiles()) {
    names.push_back(engine_name(profile.kind));
    if (letters(name.text()) == names.back() || letters(name.text()) == letters(engine_title(profile.kind))) {
      return profile;
    }
  }
  return engine_profiles().at(name.choice(names));
}

}  // namespace kernelsight
