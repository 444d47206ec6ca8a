// `fit`: hands over to kernelsight-fit, so that no other command pays for loading XGBoost.
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstring>

#include "cli/command.hpp"

namespace kernelsight::cli {
namespace {

std::string fitting_program() {
  std::array<char, PATH_MAX> own{};
  if (readlink("/proc/self/exe", own.data(), own.size() - 1) < 0)
    throw SimulationError(fmt::format("cannot find this program's folder: {}", std::strerror(errno)));
  const std::string path = own.data();
  return path.substr(0, path.rfind('/')) + "/kernelsight-fit";
}

int run_fit(const Arguments& arguments) {
  if (arguments.text("--out").empty())
    throw InputError("--out needs a folder");
  if (arguments.has("--tests") && !arguments.has("--evaluate"))
    throw InputError("--tests needs --evaluate");
  if (arguments.has("--heads-only") && arguments.has("--evaluate"))
    throw InputError("--heads-only contradicts --evaluate, which writes no parameters");
  for (const char* other : {"--families", "--heads-only", "--evaluate"})
    if (arguments.has("--engine-kernels") && arguments.has(other))
      throw InputError(fmt::format("{} does not go with --engine-kernels, which fits and tests all of them", other));
  std::vector<std::string> words = {fitting_program()};
  for (const auto& [name, values] : arguments.values)
    words.insert(words.end(), {name, values.back()});
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i)
    pointers[i] = words[i].data();
  execv(pointers.front(), pointers.data());
  throw SimulationError(fmt::format("cannot start {}: {}", words.front(), std::strerror(errno)));
}

const Registration kFit(
    {.name = "fit",
     .summary = "Train the kernel predictor on tables of measurements",
     .example = "fit measurements --out fitted --devices a100-80gb-sxm,h200-sxm,l40s",
     .parameters = {{"CORPUS", Arity::kRequired, "DIR", "A folder of DEVICE/FAMILY.csv tables"},
                    {"--out", Arity::kRequired, "DIR", "Where to write the parameters, or the errors of --evaluate"},
                    {"--devices", Arity::kOptional, "ID,...", "Use only these devices"},
                    {"--families", Arity::kOptional, "NAME,...",
                     "Fit only these families, and leave the others' files"},
                    {"--heads-only", Arity::kFlag, "", "Fit Tier A alone, without the per-device corrections"},
                    {"--engine-kernels", Arity::kFlag, "",
                     "Fit the curves of SGLang's, TensorRT-LLM's and the newer layers' kernels instead"},
                    {"--evaluate", Arity::kFlag, "", "Cross-validate instead; results already in --out are kept"},
                    {"--tests", Arity::kOptional, "NAME,...",
                     "Some of shapes, layouts, ladder, devices, architectures"},
                    json_parameter()},
     .run = run_fit});

}  // namespace
}  // namespace kernelsight::cli
