// explain: memory per GPU, and one step kernel by kernel.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/command.hpp"
#include "cli/explanation.hpp"
#include "predictors/model/model.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace kernelsight::cli {
namespace {

constexpr int kMostStepTokens = 1 << 24;
constexpr int kMostDecodes = 1 << 20;
constexpr int kMostContext = 1 << 28;
constexpr int kDefaultDecodes = 32;
constexpr int kDefaultContext = 1024;

/// Reads "512@1024" or "32x4096". `usage` is the option's form, for the message.
std::pair<int, int> read_pair(const std::string& text, char separator, bool second_is_optional,
                              std::string_view usage) {
  const std::vector<std::string> parts = split(lower(text), separator);
  const auto whole = [&](std::size_t index, int least) {
    const std::optional<double> number = index < parts.size() ? parse_number(trim(parts[index])) : std::nullopt;
    if (parts.size() > 2 || !number || *number != std::floor(*number) || *number < least || *number > kMostContext)
      throw InputError(fmt::format("{} takes whole numbers from {} to {}, not {}", usage, least,
                                   with_commas(kMostContext), in_quotes(text)));
    return static_cast<int>(*number);
  };
  const int first = whole(0, 1);
  return {first, second_is_optional && parts.size() == 1 ? 0 : whole(1, second_is_optional ? 0 : 1)};
}

BatchShape read_batch(const Arguments& arguments, const Model& model, const EngineSettings& engine) {
  BatchShape batch;
  std::int64_t tokens = 0;
  const auto count = [&](std::int64_t more) {
    if ((tokens += more) > kMostStepTokens)
      throw InputError(fmt::format("a step can have at most {} tokens", with_commas(kMostStepTokens)));
  };
  for (const std::string& text : arguments.all("--prefill")) {
    const auto [length, cached] = read_pair(text, '@', true, "--prefill TOKENS[@CACHED]");
    count(length);
    batch.prefills.push_back({length, cached});
  }
  std::vector<std::pair<int, int>> decodes;
  for (const std::string& text : arguments.all("--decode"))
    decodes.push_back(read_pair(text, 'x', false, "--decode BATCHxCONTEXT"));
  if (decodes.empty() && batch.prefills.empty())
    decodes.emplace_back(std::min(kDefaultDecodes, engine.max_num_seqs),
                         std::min(kDefaultContext, engine.max_model_len));
  for (const auto& [sequences, context] : decodes) {
    if ((batch.decodes += sequences) > kMostDecodes)
      throw InputError(fmt::format("a step can have at most {} decodes", with_commas(kMostDecodes)));
    count(std::int64_t{sequences} * (1 + engine.speculation.draft_tokens));
    batch.decode_tokens += sequences * (1 + engine.speculation.draft_tokens);
    batch.context_sum += std::int64_t{sequences} * context;
    batch.local_context_sum += std::int64_t{sequences} * model.local_context(context);
    batch.longest_context = std::max(batch.longest_context, context);
  }
  return batch;
}

/// A step that the engine would never schedule is still worth pricing, as a what-if.
void warn_of_limits(Explanation& explanation) {
  const BatchShape& batch = explanation.batch;
  const Pool& pool = *explanation.pool;
  std::int64_t longest = batch.longest_context;
  std::int64_t cached = batch.context_sum;
  for (const PrefillChunk& chunk : batch.prefills) {
    longest = std::max<std::int64_t>(longest, chunk.tokens + chunk.history);
    cached += chunk.tokens + chunk.history;
  }
  const auto check = [&](std::int64_t asked, std::string_view what, std::int64_t limit, std::string_view name) {
    if (asked > limit)
      warn(explanation.warnings, "step_beyond_limits",
           fmt::format("the engine would not schedule this step: its {} {} exceed {} ({})", with_commas(asked), what,
                       name, with_commas(limit)));
  };
  check(explanation.step.tokens, "tokens", pool.engine.max_num_batched_tokens, "max_num_batched_tokens");
  check(batch.decodes + std::ssize(batch.prefills), "sequences", pool.engine.max_num_seqs, "max_num_seqs");
  check(longest, "tokens of one request", pool.engine.max_model_len, "max_model_len");
  if (pool.memory.groups.windowed == 0)
    check(cached, "tokens of context", pool.memory.kv_tokens, "the KV cache");
}

/// The index of the entry that `option` names; the first if it is not given.
template <class Named>
int choose(const std::vector<Named>& entries, const Arguments& arguments, const std::string& option,
           Warnings& warnings) {
  std::vector<std::string> names;
  for (const Named& entry : entries)
    names.push_back(entry.name);
  const std::string wanted = arguments.text(option, names.front());
  const auto found = std::find(names.begin(), names.end(), wanted);
  if (found == names.end())
    throw InputError(fmt::format("{} {} is none of {}", option, in_quotes(wanted), join(names, ", ")));
  if (names.size() > 1 && !arguments.has(option))
    warn(warnings, "first_of_several",
         fmt::format("this is '{}'; {} chooses among {}", wanted, option, join(names, ", ")));
  return static_cast<int>(found - names.begin());
}

int explain(const Arguments& arguments) {
  Value document = load_deployment_document(arguments.text("FILE"), arguments.all("--set"));
  // The load plays no part here, so a file may do without.
  if (document.find("workload") == nullptr && document.find("services") == nullptr)
    document.set("workload",
                 Value::map().set("requests", 1).set("rate", 1).set("input_tokens", 1).set("output_tokens", 1));
  Deployment deployment = check_deployment(document);
  const int service = choose(deployment.services, arguments, "--service", deployment.warnings);
  const Service& served = deployment.services[service];
  const int pool = choose(served.pools, arguments, "--pool", deployment.warnings);
  Explanation explanation =
      explain_step(deployment, service, pool, read_batch(arguments, *served.model, served.pools[pool].engine));
  warn_of_limits(explanation);
  print_warnings(explanation.warnings);
  const Value json = explanation_json(explanation);
  if (arguments.has("--out"))
    write_file(arguments.text("--out") + "/explain.json", to_json(json) + "\n");
  if (arguments.has("--json"))
    print_json(json);
  else
    fmt::print("{}", explanation_text(explanation));
  return 0;
}

const Registration kExplain({
    .name = "explain",
    .summary = "Show the memory of a GPU, and one step kernel by kernel",
    .example = "explain deployments/quickstart.yaml --prefill 512@1024 --decode 64x2048",
    .parameters = {file_parameter(),
                   {"--prefill", Arity::kRepeated, "TOKENS[@CACHED]",
                    "A prefill of TOKENS new tokens after CACHED ones"},
                   {"--decode", Arity::kRepeated, "BATCHxCONTEXT", "Decodes; with no prefill either, 32x1024"},
                   {"--service", Arity::kOptional, "NAME", "The service to show, of several"},
                   {"--pool", Arity::kOptional, "NAME", "The pool to show, of several"},
                   set_parameter(),
                   json_parameter(),
                   out_parameter()},
    .run = explain,
    .results = {"explain.json"},
});

}  // namespace
}  // namespace kernelsight::cli
