// The key `engine`: from users' keys and pasted commands to settings, and back.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plugin/engines/engine_profile.hpp"

namespace kernelsight {

/// The arguments of these values of `engine` as one flat map, with the engine's `name` and any `model`. Each is a map
/// or a pasted command, overrides those before it, and may be null. Errors about the whole cite `place`.
Value read_engine_arguments(const std::vector<const Value*>& layers, const Value& place);

/// The engine that a value of `engine` names; it may be null.
EngineKind engine_kind(const Value* engine);

/// Whether some engine has an argument of this name.
bool is_engine_argument(std::string_view name);

/// "prefill" or "decode" if the arguments start one side of a disaggregated service; else "both".
std::string_view role_in(const Value& arguments);

struct ConfiguredEngine {
  EngineSettings settings;
  MemoryPlan memory;
  int copies = 1;        // independent replicas that the arguments start
  Bytes host_cache = 0;  // a replica's tier in host memory, if the arguments ask for one
  Value resolved;        // a value of `engine` that gives the same, with the defaults written out
};

/// Throws InputError for what the engine would refuse, or what is not modelled.
ConfiguredEngine configure_engine(const Value& arguments, const EngineSetup& setup, Warnings& warnings);

/// The first part of configure_engine, which also turns the arguments' stand-ins into the engine's own.
EngineDraft draft_engine(Value& arguments, const EngineSetup& setup);

/// The engine's own arguments, under dotted keys, for settings in the terms of docs/engines.md. A term is looked for
/// under `prefix` first. Empty ones and other keys are skipped, so `terms` may be a whole row of a table.
Value engine_arguments(EngineKind kind, const Value& terms, std::string_view prefix = "");

/// The bash line that starts this engine on the checkpoint `model`, and reads back to the same settings.
std::string engine_command(Value arguments, const EngineSettings& settings, const EngineSetup& setup,
                           const std::string& model);

}  // namespace kernelsight
