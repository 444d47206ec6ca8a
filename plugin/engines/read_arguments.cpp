#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "plugin/engines/engine.hpp"
#include "plugin/engines/pasted_command.hpp"
#include "plugin/engines/settings.hpp"

namespace kernelsight {
namespace {

struct EngineLayer {
  const Value& value;
  std::optional<PastedCommand> command;
  const EngineProfile* profile = nullptr;  // if the layer names one
};

EngineLayer open_layer(const Value& value) {
  EngineLayer layer{value};
  if (const Value* line = value.is_map() || value.is_null() ? value.find("command") : &value) {
    layer.profile = layer.command.emplace(*line).profile();
  }
  if (const Value* name = value.find("name")) {
    layer.profile = &engine_profile(*name);
  }
  return layer;
}

void read_layer(const EngineLayer& layer, ArgumentReader& reader) {
  const EngineProfile& profile = reader.profile();
  if (layer.command) {
    if (const EngineProfile* started = layer.command->profile(); started != nullptr && started != &profile) {
      layer.value.fail(fmt::format("the command starts {}, but the engine is {}", engine_title(started->kind),
                                   engine_title(profile.kind)));
    }
    layer.command->read_into(reader);
  }
  if (!layer.value.is_map()) {
    return;
  }
  const auto names_file = [&](const std::string& key) { return fits_any(profile.file_flags, reader.spelt_out(key)); };
  for (const auto& [key, value] : layer.value.entries()) {
    if (names_file(key) && !value.is_null()) {
      reader.take_file(value);
    }
  }
  reader.start_layer(false);
  const bool is_anothers = layer.profile != nullptr && layer.profile != &profile;
  for (const auto& [key, value] : layer.value.entries()) {
    if (key != "name" && key != "command" && !names_file(key) && !(is_anothers && key == "version")) {
      reader.take(key, value);
    }
  }
}

}  // namespace

Value read_engine_arguments(const std::vector<const Value*>& layers, const Value& place) {
  std::vector<EngineLayer> opened;
  const EngineProfile* profile = &engine_profiles().front();
  for (const Value* value : layers) {
    if (value != nullptr) {
      const EngineLayer& layer = opened.emplace_back(open_layer(*value));
      profile = layer.profile != nullptr ? layer.profile : profile;
    }
  }
  ArgumentReader reader(*profile, opened.empty() ? place : opened.front().value);
  for (const EngineLayer& layer : opened) {
    read_layer(layer, reader);
  }
  return reader.finish();
}

EngineKind engine_kind(const Value* engine) {
  const EngineProfile* profile = engine != nullptr ? open_layer(*engine).profile : nullptr;
  return (profile != nullptr ? *profile : engine_profiles().front()).kind;
}

bool is_engine_argument(std::string_view name) {
  const auto has = [&](const EngineProfile& profile) { return profile.find(name) != nullptr; };
  return fits_any("command speculative speculative_config num_speculative_tokens", name) ||
         std::any_of(engine_profiles().begin(), engine_profiles().end(), has);
}

std::string_view role_in(const Value& arguments) {
  const std::string role = word_or(arguments, "disaggregation_mode", word_or(arguments, "kv_transfer_config.kv_role"));
  return fits_any("prefill context kv_producer", role)     ? "prefill"
         : fits_any("decode generation kv_consumer", role) ? "decode"
                                                           : "both";
}

}  // namespace kernelsight
