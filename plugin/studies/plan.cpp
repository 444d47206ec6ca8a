// A plan from its file: the designs to try, the search among them, and the answer.
#include <fmt/core.h>

#include <algorithm>

#include "plugin/runner/runner.hpp"
#include "plugin/studies/plan_answer.hpp"
#include "plugin/studies/questions.hpp"

namespace kernelsight::studies {
namespace {

constexpr std::size_t kMostDesigns = 5000;

bool has_slo(const Service& service) {
  return std::any_of(service.classes.begin(), service.classes.end(),
                     [](const RequestClass& request_class) { return request_class.slo.is_set(); });
}

bool is_fault(const Design& design) {
  return !design.refusal.empty() && !design.too_large;
}

/// A choice that is refused at every one of its points takes no part in the plan, so a cheaper answer may hide behind
/// it. A misspelt name is an error, and any other cause a warning.
void check_choices(const SearchSpace& space, const std::vector<Design>& designs, Warnings& warnings) {
  std::map<const Choice*, const Design*> examples;  // one that can run, if any can
  for (std::size_t point = 0; point < designs.size(); ++point) {
    for (const Choice* choice : space.choices_at(point)) {
      if (const Design*& example = examples[choice]; example == nullptr || !is_fault(designs[point])) {
        example = &designs[point];
      }
    }
  }
  for (const SearchAxis& axis : space.axes) {
    for (const Choice& choice : axis.choices) {
      const Design& example = *examples.at(&choice);
      if (is_fault(example) && example.refusal.find(": unknown ") != std::string::npos) {
        throw InputError(example.refusal);
      }
      if (is_fault(example)) {
        warn(warnings, "choice_refused",
             fmt::format("no deployment with {} {} was tried: {}", axis.name, label_text(choice.label),
                         example.refusal));
      }
    }
  }
}

std::vector<Design> prepare_designs(const Value& document, const StudyOptions& options, Warnings& warnings) {
  const Value* search = document.find("search");
  const SearchSpace space = search != nullptr ? read_search(*search, kMostDesigns) : default_space(document);
  if (space.size() > kMostDesigns) {
    document.fail("there are too many pools to search each one's parallelism: list the keys to try under `search`");
  }
  std::vector<Design> designs;
  for (std::size_t point = 0; point < space.size(); ++point) {
    const Design& design = designs.emplace_back(prepare_design(document, space, point, options.exhaustive));
    if (design.refusal.empty() && std::none_of(design.services.begin(), design.services.end(), has_slo)) {
      document.fail("a plan needs an objective, such as slo: {ttft: 1s, tpot: 50ms}");
    }
    options.on_progress("checking designs", static_cast<double>(point) / static_cast<double>(space.size()));
  }
  // A fault that no choice cures is the file's own. A model too large for every choice is an answer instead.
  if (std::all_of(designs.begin(), designs.end(), is_fault)) {
    throw InputError(designs.front().refusal);
  }
  if (search != nullptr) {
    check_choices(space, designs, warnings);
  }
  return designs;
}

}  // namespace

PlanAnswer find_plan(const Value& document, const StudyOptions& options) {
  Warnings warnings;
  std::vector<Design> designs = prepare_designs(document, options, warnings);
  std::string input_hashes;
  for (const Design& design : designs) {
    input_hashes += design.input_hashes;
  }
  RunLog log(Value::map().set("fingerprint", fingerprint(document, input_hashes)), "planning", options);
  const Plan plan = make_plan(designs, {options.seeds, options.exhaustive}, log);
  if (const Trials* first = plan.candidates.front().trials; first != nullptr && !first->error().empty()) {
    throw_failure({first->status(), first->error()});  // as failures rank last, no run has finished
  }
  return explain_plan(plan, options.seeds, warnings);
}

}  // namespace kernelsight::studies
