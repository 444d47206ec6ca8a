// Sorts users' flags, variables and keys: into an engine's arguments, or as ignored, not modelled or refused.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plugin/engines/engine_profile.hpp"

namespace kernelsight {

class ArgumentReader {
 public:
  /// Errors about the arguments as a whole cite `place`.
  ArgumentReader(const EngineProfile& profile, const Value& place);

  const EngineProfile& profile() const { return profile_; }

  /// What follows overrides what came before. In what is `pasted` from the engine's own world, an unknown name is
  /// only noted; in a deployment's keys it is an error.
  void start_layer(bool pasted);

  /// Takes a name in any spelling, dotted or with a map or JSON text of further keys.
  void take(std::string_view name, const Value& value);

  /// Takes the arguments in a YAML file, or notes that it is not there.
  void take_file(const Value& path);

  /// Sets an argument under its own name.
  void put(std::string_view name, const Value& value);

  /// Adds to what the run warns of as not modelled.
  void note(const std::string& text);

  /// `name` with '_' for '-', and its short forms and groups spelt out.
  std::string spelt_out(std::string_view name) const;
  /// The modelled argument with this spelling, or null.
  const Argument* argument_for(std::string_view key) const;
  bool is_known(std::string_view key) const;
  /// Every name that is known and is no pattern.
  std::vector<std::string_view> known_names() const;

  /// The flat map. Throws InputError that names all that was refused.
  Value finish();

 private:
  bool take_unmodelled(const std::string& key, const Value& value);
  void take_unknown(const std::string& key, const Value& value);
  bool is_group(std::string_view key) const;
  std::string shown(std::string_view key) const;

  const EngineProfile& profile_;
  Value arguments_;
  bool pasted_ = false;
  Value layer_;  // what this layer has set
  std::vector<std::string> notes_;
  std::vector<std::string> refusals_;
  Location first_refusal_;
};

}  // namespace kernelsight
