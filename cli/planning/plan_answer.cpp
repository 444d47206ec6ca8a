// Gives a plan its `vllm serve` lines.
#include "plugin/studies/plan_answer.hpp"

#include "cli/planning/serve_command.hpp"
#include "predictors/model/model.hpp"
#include "support/files.hpp"

namespace kernelsight::cli {
namespace {

/// What `vllm serve` can load: the folder of a config.json, or the name on the hub.
std::string served_name(const Value& document, const Service& service) {
  const Value* model = document.find("model");
  if (model == nullptr || model->kind() != Value::Kind::kText || model->text().find_first_of("./~") != 0) {
    return service.model->name;
  }
  const std::string path = absolute_path(model->path());
  return path.ends_with(".json") ? path.substr(0, path.rfind('/')) : path;
}

[[maybe_unused]] const auto provided =
    studies::serve_line = [](const Value& document, const Service& service, const Pool& pool) {
      return serve_command(served_name(document, service), service, pool);
    };

}  // namespace
}  // namespace kernelsight::cli
