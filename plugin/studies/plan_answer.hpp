// A finished plan as values and sentences.
#pragma once

#include <kernelsight/studies.hpp>
#include <string>

#include "plugin/studies/planner.hpp"

namespace kernelsight::studies {

/// `warnings` are those from before the search.
PlanAnswer explain_plan(const Plan& plan, int seeds, const Warnings& warnings);

/// The keys of a plan that stand for its candidates. `best` is null without a winner.
Value candidate_values(const Plan& plan);
Value best_value(const Plan& plan);

}  // namespace kernelsight::studies
