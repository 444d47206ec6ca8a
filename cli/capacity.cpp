// `capacity`: the highest rate that one deployment sustains within its SLO.
#include <cstdio>

#include "cli/planning/studies.hpp"
#include "support/files.hpp"

namespace kernelsight::cli {
namespace {

int run_capacity(const Arguments& arguments) {
  ProgressLine progress;
  const StudyOptions options = study_options(arguments, 0, progress, "capacity.unfinished.jsonl");
  const Answer answer = read_study(arguments).capacity(options);
  progress.erase();
  if (const std::string folder = arguments.text("--out"); !folder.empty()) {
    OutputFiles files;
    files.append(folder + "/capacity.json", answer.values.json() + "\n");
    files.append(folder + "/curve.csv", answer.values["curve"].csv());
    files.append(folder + "/report.html", capacity_page(answer));
    if (!answer.deployment.is_null()) {
      files.append(folder + "/deployment.yaml", answer.deployment.yaml());
    }
    files.commit();
    std::remove(options.journal.c_str());
  }
  print_result(arguments, answer.values, capacity_text(answer));
  return answer.deployment.is_null() ? 1 : 0;
}

const Registration kCapacity({"capacity",
                              "Find the highest rate at which a deployment meets its SLO",
                              "capacity deployments/quickstart.yaml --out results/capacity",
                              {file_parameter(),
                               {"--seeds", Arity::kOptional, "N", "How many seeds a rate must pass (default 5)"},
                               json_parameter(),
                               out_parameter(),
                               set_parameter()},
                              run_capacity,
                              {"capacity.json", "curve.csv", "report.html", "deployment.yaml",
                               "capacity.unfinished.jsonl"}});

}  // namespace
}  // namespace kernelsight::cli
