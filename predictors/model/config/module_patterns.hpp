// Which weights a checkpoint's name or pattern for modules speaks of. Families name their modules differently, and
// tools write names, globs or regular expressions, so a pattern is judged by the words in it.
#pragma once

#include <set>
#include <string>

#include "predictors/model/model.hpp"

namespace kernelsight {

struct ModuleSet {
  static constexpr int kEveryLayer = -1;
  static constexpr int kSomeLayers = -2;  // a regular expression picks them
  static constexpr int kDraft = -3;

  std::set<WeightPart> parts;
  int layer = kEveryLayer;
};

/// Where `pattern` lists the targets of a scheme, a bare "mlp" includes the routed experts. Where it `exempts`, it
/// does not: no checkpoint quantises an MoE model and spares its experts that way.
ModuleSet modules_named(const std::string& pattern, const Model& model, bool exempts);

}  // namespace kernelsight
