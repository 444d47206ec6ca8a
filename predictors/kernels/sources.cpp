#include "predictors/kernels/sources.hpp"

#include <algorithm>

#include "support/resources.hpp"
#include "support/value.hpp"

namespace kernelsight {
namespace {

const Value* habit_of(std::string_view source, std::string_view key) {
  constexpr const char* kPath = "predictors/kernels/sources.yaml";
  if (source.empty())
    return nullptr;
  static const Value sources = parse_yaml(find_resource(kPath).value_or(""), kPath);
  for (const auto& [name, habits] : sources.entries())
    if (source.starts_with(name))
      return habits.find(key);
  return nullptr;
}

}  // namespace

Harness harness_of(std::string_view source) {
  const Value* harness = habit_of(source, "harness");
  return static_cast<Harness>(harness == nullptr ? 0 : harness->choice({"microbenchmark", "in-model"}));
}

bool is_outdated(std::string_view source) {
  return habit_of(source, "current_kernels") != nullptr;
}

bool is_foreign(std::string_view source, Family family) {
  const Value* current = habit_of(source, "current_kernels");
  return current != nullptr && std::none_of(current->items().begin(), current->items().end(), [&](const Value& name) {
           return name.text() == kFamilyNames.at(static_cast<std::size_t>(family));
         });
}

}  // namespace kernelsight
