// All that is particular to one serving engine: its words, its defaults by release, and its rules.
// Arguments travel as one flat map, under the dotted names of the profile's table.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "predictors/model/engine_rules.hpp"
#include "support/value.hpp"

namespace kernelsight {

class ArgumentReader;

/// A modelled argument.
struct Argument {
  enum Trait : unsigned {
    kSwitch = 1U << 0,      // takes no value on a command line
    kList = 1U << 1,        // takes several
    kWritten = 1U << 2,     // a resolved deployment writes its default out
    kStated = 1U << 3,      // so does a printed command line
    kAssumed = 1U << 4,     // the engine has no such flag, so a printed line has it in a comment
    kInFile = 1U << 5,      // it goes in the engine's file of options
    kVariable = 1U << 6,    // `flag` is an environment variable
    kOwnMeaning = 1U << 7,  // the name of `setting` means something else to users, so it is no spelling of this
    kStandIn = 1U << 8,     // a neutral name, which EngineProfile::settle turns into the argument `flag`
  };

  std::string_view name;  // may be a pattern with *
  unsigned traits = 0;
  std::string_view setting;    // the one of settings.cpp that it sets, and also answers to; "!" negates
  std::string_view spellings;  // other names, with spaces between; "!" negates
  std::string_view flag;       // its name on a printed line, if that differs

  bool has(unsigned any) const { return (traits & any) != 0; }
};

using NamePairs = std::vector<std::pair<std::string_view, std::string_view>>;

/// The flags and variables that are not modelled, as patterns with spaces between. `name=a|b` gives the values that
/// are the same as leaving it out.
struct OtherFlags {
  std::string_view ignored;       // they leave the timing of a running text server as it is
  std::string_view refused;       // they change what is served
  std::string_view approximated;  // they pick kernels, or tune what the model takes as fixed
  std::string_view switches;      // those that take no value, beside enable_* and the like
  NamePairs advice;               // for a refusal
};

/// Where an engine runs.
struct EngineSetup {
  const Model& model;
  const Device& device;
  std::string_view role = "both";  // or "prefill" or "decode"
  bool has_cache_tiers = false;
};

/// An engine before its memory is sized.
struct EngineDraft {
  EngineSettings engine;
  Release release{};
  BatchLimits usual_limits;
  int copies = 1;               // independent replicas that one command starts
  Bytes host_cache = 0;         // a tier that the arguments ask for, in bytes
  double host_cache_ratio = 0;  // or as a multiple of the KV pool
  bool has_connector = false;   // the arguments pass KV to something that they do not describe
  std::vector<std::string> not_modelled;
  Warnings warnings;
};

struct EngineProfile {
  EngineKind kind = EngineKind::kVllm;
  std::string_view usual_version;
  std::string_view oldest_version;
  std::string_view newest_version;

  std::string_view program;                // as a printed line starts, up to the model
  std::vector<std::string_view> programs;  // each way to start it: one or two words, which may be patterns
  std::string_view images;                 // patterns of the container images whose tag is the release
  bool image_starts_server = false;
  bool takes_prefixes = false;  // any unambiguous start of a flag stands for it
  bool negates = false;         // a switch has a --no- form
  char word_separator = '-';
  std::string_view file_flags;  // those that name a YAML file of arguments; a printed line uses the first
  bool file_overrides_flags = false;

  std::vector<Argument> arguments;
  NamePairs renames;  // short flags, and other names for groups of keys
  OtherFlags other_flags;

  /// Takes what is not a plain spelling of an argument, and says whether it did. The value may be null.
  bool (*rewrite)(std::string_view key, const Value& value, ArgumentReader& reader) = nullptr;
  /// Turns the stand-ins into the engine's own arguments. May be null.
  void (*settle)(Value& arguments, const Model& model) = nullptr;
  /// With the given settings in the draft: adds the defaults, and the arguments that are no plain setting.
  void (*configure)(const Value& arguments, const EngineSetup& setup, EngineDraft& draft) = nullptr;
  /// Writes out the defaults of arguments that are no plain setting. May be null.
  void (*write_defaults)(const EngineSettings& engine, Value& arguments) = nullptr;
  /// Puts values in the engine's own words, and adds the pool's role, before a line is printed.
  void (*word_flags)(const EngineSettings& engine, std::string_view role, Value& arguments) = nullptr;
  /// Writes a parallel layout.
  void (*write_layout)(int attention_tp, int attention_dp, int expert_ranks, ArgumentReader& reader) = nullptr;

  /// The row of an argument under its own name, or null.
  const Argument* find(std::string_view name) const;
};

const std::vector<EngineProfile>& engine_profiles();
const EngineProfile& engine_profile(EngineKind kind);
/// By `engine.name`, or a common spelling of it.
const EngineProfile& engine_profile(const Value& name);

EngineProfile vllm_profile();
EngineProfile sglang_profile();
EngineProfile trtllm_profile();

OtherFlags vllm_other_flags();
OtherFlags sglang_other_flags();
OtherFlags trtllm_other_flags();
/// Those of the shell, of CUDA and of the libraries under every engine.
OtherFlags shared_other_flags();

/// Whether `name` fits one of these patterns, which have spaces between.
bool fits_any(std::string_view patterns, std::string_view name);

}  // namespace kernelsight
