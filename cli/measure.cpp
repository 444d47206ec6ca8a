// `measure`: unpacks the microbenchmark of predictors/measure, and runs it with the user's Python.
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "cli/command.hpp"
#include "cli/measure_shapes.hpp"
#include "plugin/deployment/deployment.hpp"
#include "support/file_guard.hpp"
#include "support/files.hpp"
#include "support/resources.hpp"
#include "support/text.hpp"
#include "support/warnings_json.hpp"

namespace kernelsight::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSources = "predictors/measure/";
constexpr const char* kPackage = "kernelsight_measure";

class ScratchFolder {
 public:
  ScratchFolder() : path_((fs::temp_directory_path() / "kernelsight-XXXXXX").string()) {
    if (mkdtemp(path_.data()) == nullptr)
      throw SimulationError(fmt::format("cannot make {}: {}", path_, std::strerror(errno)));
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

volatile std::sig_atomic_t running_child = 0;

void stop_child(int /*signal*/) {
  if (running_child > 0)
    kill(running_child, SIGTERM);
}

/// Runs a program with its output on standard error, passes on a request to stop, and returns its wait status.
int run_program(std::vector<std::string> words) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words)
    argv.push_back(word.data());
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw InputError(fmt::format("cannot run {}: {}; name a Python that has PyTorch with --python", in_quotes(words[0]),
                                 std::strerror(error)));
  running_child = child;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    std::signal(signal, stop_child);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  running_child = 0;
  return status;
}

Value run_sweep(const Value& job, const std::string& python) {
  const ScratchFolder scratch;
  for (const Resource& source : resources_under(kSources))
    write_file(fmt::format("{}/{}/{}", scratch.path(), kPackage, source.path.substr(kSources.size())), source.bytes);
  const std::string job_path = scratch.path() + "/job.json";
  const std::string outcome_path = scratch.path() + "/outcome.json";
  write_file(job_path, to_json(job, -1));
  const char* search_path = std::getenv("PYTHONPATH");
  setenv("PYTHONPATH", (scratch.path() + (search_path == nullptr ? "" : ":" + std::string(search_path))).c_str(), 1);
  const int status = run_program({python, "-m", kPackage, job_path, outcome_path});
  if (!fs::exists(outcome_path))
    throw SimulationError(fmt::format("the sweep was {}; its rows are kept, and the same command resumes it",
                                      WIFSIGNALED(status) ? "stopped" : "ended by an error"));
  Value outcome = load_document(outcome_path);
  if (const Value* refusal = outcome.find("refusal"))
    throw InputError(refusal->text());
  if (const Value* failure = outcome.find("failure"))
    throw SimulationError(failure->text());
  return outcome;
}

Seconds budget_of(const Arguments& arguments) {
  try {
    const Seconds budget = parse_quantity(arguments.text("--budget", "2h"), Dimension::kTime);
    if (budget <= 0)
      throw InputError("it must be above 0");
    return budget;
  } catch (const InputError& error) {
    throw InputError(fmt::format("--budget: {}", error.what()));
  }
}

Value job_of(const Arguments& arguments, Warnings& warnings) {
  const std::string out = arguments.text("--out");
  if (out.empty() || (fs::exists(out) && !fs::is_directory(out)))
    throw InputError(fmt::format("--out {} is not a folder", in_quotes(out)));
  for (const char* name : {"/.lock", "/device.partial"})  // the sweep only adds to its other files
    will_write(out + name);
  if (arguments.has("--set") && !arguments.has("--for"))
    throw InputError("--set changes the deployment of --for, which is not given");
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  Value families = Value::list();
  if (arguments.has("--families"))
    for (const std::string& family : split(arguments.text("--families"), ','))
      families.push(trim(family));
  Value job;
  job.set("out", out).set("deadline", now.count() + budget_of(arguments)).set("cpu", arguments.has("--cpu"));
  job.set("limit", arguments.integer("--limit", 1'000'000'000, 0, 1'000'000'000)).set("families", families);
  job.set("shapes", Value::list());
  if (arguments.has("--for")) {
    const Value document = load_deployment_document(arguments.text("--for"), arguments.all("--set"));
    job.set("shapes", deployment_shapes(check_deployment(document), warnings));
  }
  return job;
}

void judge(const Value& outcome, const std::string& out, Warnings& warnings) {
  const std::string& gpu = outcome.at("gpu").text();
  if (outcome.at("skipped").number() > 0)
    warn(warnings, "shapes_skipped",
         fmt::format("{} shapes failed to run: {}/skipped.csv says why, and deleting it tries them again",
                     outcome.at("skipped").text(), out));
  if (gpu == "cpu") {
    warn(warnings, "cpu_rehearsal", "these are a CPU's times: they test the sweep, and no prediction will take them");
    return;
  }
  if (outcome.find("vllm") == nullptr)
    warn(
        warnings, "without_vllm",
        "vLLM is not installed, so attention, experts and the small kernels ran as plain PyTorch, which is slower than "
        "a server, and nothing quantised was measured");
  try {
    find_device(gpu);
  } catch (const InputError&) {
    warn(warnings, "unknown_gpu",
         fmt::format("{} is not in the catalog: write its datasheet under `device` in {}/device.yaml", in_quotes(gpu),
                     out));
  }
}

void print_outcome(const Value& outcome, const std::string& out) {
  const auto count = [&](const char* key) { return with_commas(static_cast<std::int64_t>(outcome.at(key).number())); };
  std::vector<std::vector<std::string>> lines = {{"table", "rows"}};
  for (const auto& [family, rows] : outcome.at("rows").entries())
    lines.push_back({family + ".csv", rows.text()});
  fmt::print("{} holds {} shapes measured on {}, {} of them new.\n\n{}\n", out, count("measured"),
             outcome.at("gpu").text(), count("new"), format_columns(lines));
  if (outcome.at("deployment_shapes").number() > 0)
    fmt::print("Of the deployment's {} shapes, {} are measured.\n", count("deployment_shapes"),
               count("deployment_measured"));
  if (outcome.at("remaining").number() > 0)
    fmt::print("{} shapes remain: the same command goes on with them.\n", count("remaining"));
  if (outcome.at("gpu").text() == "cpu")
    return;
  fmt::print("Name the folder in a deployment as predictor.measurements.\n");
  if (outcome.at("rows").find("all_reduce") != nullptr)
    fmt::print("`calibrate {}/all_reduce.csv --out FILE` makes a platform.calibration.\n", out);
}

int run_measure(const Arguments& arguments) {
  Warnings warnings;
  Value outcome = run_sweep(job_of(arguments, warnings), arguments.text("--python", "python3"));
  judge(outcome, arguments.text("--out"), warnings);
  print_warnings(warnings);
  if (!arguments.has("--json")) {
    print_outcome(outcome, arguments.text("--out"));
    return 0;
  }
  print_json(outcome.set("format_version", kFormatVersion).set("warnings", warnings_json(warnings)));
  return 0;
}

const Registration kMeasure({
    .name = "measure",
    .summary = "Run the kernel microbenchmark on this machine's GPU",
    .example = "measure --out my-gpu --for deployment.yaml --budget 30min",
    .parameters =
        {
            {"--out", Arity::kRequired, "DIR", "The folder of tables; a sweep that is already there is resumed"},
            {"--for", Arity::kOptional, "FILE", "Measure this deployment's shapes first"},
            {"--budget", Arity::kOptional, "TIME", "Stop after this long (default 2h)"},
            {"--limit", Arity::kOptional, "N", "Stop after N shapes; 0 only counts them"},
            {"--families", Arity::kOptional, "LIST", "Only these tables, such as gemm,attention_decode"},
            {"--python", Arity::kOptional, "PATH", "The Python that has PyTorch and vLLM (default python3)"},
            {"--cpu", Arity::kFlag, "", "Rehearse on the CPU; no prediction takes the result"},
            json_parameter(),
            set_parameter(),
        },
    .run = run_measure,
});

}  // namespace
}  // namespace kernelsight::cli
