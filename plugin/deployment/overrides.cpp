#include "plugin/deployment/overrides.hpp"

#include <fmt/core.h>

#include "plugin/engines/engine_profile.hpp"
#include "support/text.hpp"
#include "support/value_place.hpp"

namespace kernelsight {
namespace {

bool is_command(std::string_view text) {
  return text.find(' ') != std::string_view::npos && !text.starts_with('{') && !text.starts_with('[') &&
         fits_any("vllm python* sglang trtllm-serve docker podman mpirun uv export *=*",
                  text.substr(0, text.find(' ')));
}

Value parse_assigned(std::string_view text, const std::string& assignment) {
  // Standard input and a command line are taken as typed, where YAML would see a list or a map in them.
  if (text == "-" || is_command(text)) {
    return text;
  }
  try {
    return parse_yaml(text, "");
  } catch (const InputError& error) {
    throw InputError(fmt::format("--set {}: {}", in_quotes(assignment), error.what()));
  }
}

}  // namespace

void apply_assignments(const std::vector<std::string>& assignments, Value& document) {
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) {
      throw InputError(fmt::format("--set {}: write KEY=VALUE, such as engine.max_num_seqs=64", in_quotes(assignment)));
    }
    const std::string_view whole = assignment;
    if (trim(whole.substr(equals + 1)).empty()) {  // as from a shell variable that is not set
      throw InputError(fmt::format("--set {}: the value is empty; write null to remove a key", in_quotes(assignment)));
    }
    set_dotted(document, trim(whole.substr(0, equals)),
               placed_at(parse_yaml("", "--set"), parse_assigned(trim(whole.substr(equals + 1)), assignment)));
  }
}

}  // namespace kernelsight
