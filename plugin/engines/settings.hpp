// The settings that one argument gives directly, under their neutral names, and how profiles read the others.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "plugin/engines/engine_profile.hpp"

namespace kernelsight {

inline constexpr int kMostParallelSize = 4096;
inline constexpr int kMostSequences = 1 << 20;
inline constexpr int kMostDraftTokens = 64;
inline constexpr Bytes kMostCacheBytes = 1e15;

/// Sets what each given argument with a `setting` sets.
void apply_settings(const EngineProfile& profile, const Value& arguments, EngineSettings& engine);

/// The value of this argument that gives the engine's setting. Null where only leaving it out does.
Value argument_value(const Argument& argument, EngineSettings engine);

/// Every such setting, by name.
Value settings_value(EngineSettings engine);

/// Sets `field` unless the argument was given.
template <typename Field, typename Usual>
void unless_given(const Value& arguments, std::string_view name, Field& field, const Usual& usual) {
  field = arguments.find(name) == nullptr ? usual : field;
}

// Each returns `fallback` if the argument is absent.
bool switch_or(const Value& arguments, std::string_view name, bool fallback = false);
int count_or(const Value& arguments, std::string_view name, int fallback, int least, int most);
double real_or(const Value& arguments, std::string_view name, double fallback, double least, double most);
/// In lower case, with '_' for '-'.
std::string word_or(const Value& arguments, std::string_view name, std::string_view fallback = "");

/// What the argument's word stands for. Refuses any other word.
template <typename Meaning>
Meaning choice_or(const Value& arguments, std::string_view name, Meaning fallback,
                  std::initializer_list<std::pair<std::string_view, Meaning>> choices) {
  std::vector<std::string_view> words;
  for (const auto& choice : choices) {
    words.push_back(choice.first);
  }
  return arguments.find(name) != nullptr ? choices.begin()[arguments.at(name).choice(words)].second : fallback;
}

/// `value` as `words` translates it, whatever its letter case; unchanged if they lack it.
Value translated(const Value& value, const NamePairs& words);

/// The largest of some batch sizes: a list, "1,2,4" or "[1, 2, 4]".
Value largest_size(const Value& sizes);

/// Moves the arguments under `from.` to `to.`.
void rename_group(Value& arguments, std::string_view from, std::string_view to);

/// Turns the stand-in enable_expert_parallel into the argument `ranks`, which counts some of the argument `gpus`.
void settle_expert_ranks(Value& arguments, std::string_view gpus, std::string_view ranks);

/// Deals the experts to as many GPUs as the argument `ranks` says, or to `all`.
void set_expert_ranks(const Value& arguments, std::string_view ranks, bool all, EngineSettings& engine);

/// Notes the kernels that the user named, unless they fit the patterns of those that are priced.
void note_other_backends(std::string_view attention, std::string_view experts, EngineDraft& draft);

/// An argument's JSON text as a map.
Value parse_inner_document(const Value& text);

bool has_sparse_attention(const Model& model);

}  // namespace kernelsight
