// The arguments under `speculative`, which every engine's own names are read into.
#pragma once

#include "plugin/engines/engine_profile.hpp"

namespace kernelsight {

enum class DraftMethod { kUnstated, kMtp, kEagle, kLookup, kOtherModel };

/// What `speculative.method` names, in any engine's words.
DraftMethod draft_method(const Value& arguments);

/// The drafts in a step; 0 without speculation.
int draft_tokens(const Value& arguments);

/// Warns if it has to assume how many drafts are accepted, or what they cost.
Speculation read_speculation(const Value& arguments, const Model& model, Warnings& warnings);

}  // namespace kernelsight
