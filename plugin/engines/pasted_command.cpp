#include "plugin/engines/pasted_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "plugin/engines/settings.hpp"
#include "support/text.hpp"
#include "support/value_place.hpp"

namespace kernelsight {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view kVariableLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

bool is_flag(const std::string& word) {
  return word.size() > 1 && word[0] == '-' && !parse_number(word);
}

/// How many words from `at` on name this engine's server; 0 if they do not.
std::size_t program_length(const EngineProfile& profile, const Words& words, std::size_t at) {
  for (const std::string_view program : profile.programs) {
    const Words parts = split(program, ' ');
    if (fits_any(parts[0], std::string_view(words[at]).substr(words[at].find_last_of("/!") + 1)) &&
        (parts.size() == 1 || (at + 1 < words.size() && words[at + 1] == parts[1]))) {
      return parts.size();
    }
  }
  return 0;
}

/// Whether the word has the form of owner/name:tag, and is no folder, address or variable.
bool is_image(const Words& words, std::size_t at) {
  const std::string& word = words[at];
  return word.find('/') != std::string::npos && word.find_first_of("/~.$-") != 0 && !fits_any("*=* *:/*", word) &&
         (at == 0 || !fits_any("-v --volume -w --workdir --name", words[at - 1]));
}

std::pair<std::string, std::string> repository_and_tag(const std::string& image) {
  const std::size_t colon = image.find_first_of(":@", image.rfind('/'));
  return {image.substr(0, colon), colon == std::string::npos ? "latest" : image.substr(colon + 1)};
}

/// $NAME and ${NAME} take the value that the text itself gave them, and ${NAME:-x} else takes x.
std::string with_variables(const std::string& word, const std::map<std::string, std::string>& variables) {
  if (!word.starts_with('$')) {
    return word;
  }
  const std::string inner =
      word.starts_with("${") && word.ends_with('}') ? word.substr(2, word.size() - 3) : word.substr(1);
  const std::size_t fallback = inner.find(":-");
  const auto found = variables.find(inner.substr(0, fallback));
  return found != variables.end() ? found->second : fallback != std::string::npos ? inner.substr(fallback + 2) : word;
}

/// The one known flag that starts with `key`; else `key`.
std::string completed(const std::string& key, const ArgumentReader& reader) {
  if (!reader.profile().takes_prefixes || reader.is_known(key)) {
    return key;
  }
  const std::string start = key.substr(0, key.find('.'));
  std::set<std::string_view> matches;
  for (const std::string_view name : reader.known_names()) {
    if (name.starts_with(start)) {
      matches.insert(name.substr(0, name.find('.')));
    }
  }
  return matches.size() == 1 ? std::string(*matches.begin()) + key.substr(start.size()) : key;
}

struct Flag {
  std::string key;
  std::optional<std::string> value;
};

Flag read_flag(const std::string& word, const ArgumentReader& reader) {
  const std::size_t start = std::min(word.find_first_not_of('-'), word.size());
  const std::size_t equals = word.find('=');
  if (word.size() == 3 && word.starts_with("-O")) {
    return {reader.spelt_out("O"), word.substr(2)};
  }
  const std::string key = reader.spelt_out(std::string_view(word).substr(start, equals - start));
  if (key.starts_with("no_") && equals == std::string::npos && !reader.is_known(key)) {
    return {completed(key.substr(3), reader), "false"};
  }
  return {word.starts_with("--") && !key.empty() ? completed(key, reader) : key,
          equals != std::string::npos ? std::optional(word.substr(equals + 1)) : std::nullopt};
}

}  // namespace

PastedCommand::PastedCommand(const Value& line) : line_(line), shell_(read_shell(line)) {
  if (find_server(shell_.commands)) {
    return;
  }
  // As in bash -c "vllm serve ...".
  for (const Words& command : shell_.commands) {
    for (const std::string& word : command) {
      if (word.find(' ') != std::string::npos && word.find('{') != 0 &&
          find_server(read_shell(placed_at(line, word)).commands)) {
        return;
      }
    }
  }
  before_.clear();
  words_ = shell_.commands.front();
  if (words_.empty() || !is_flag(words_.front())) {
    line.fail(
        "expected a map of the engine's arguments, such as {name: sglang}, or a command that starts with `vllm serve`, "
        "`python -m sglang.launch_server` or `trtllm-serve`");
  }
}

bool PastedCommand::find_server(const std::vector<Words>& commands) {
  for (const Words& words : commands) {
    for (std::size_t at = 0; at < words.size(); ++at) {
      for (const EngineProfile& profile : engine_profiles()) {
        std::size_t length = program_length(profile, words, at);
        const std::string next = at + 1 < words.size() ? words[at + 1] : "";
        if (length == 0 && profile.image_starts_server && is_image(words, at) &&
            fits_any(profile.images, repository_and_tag(words[at]).first) && !next.empty() &&
            !fits_any("vllm */vllm python* */python* bash */bash sh */sh -c -lc -m", next)) {
          length = next == "serve" ? 2 : 1;
        }
        if (length > 0) {
          const auto first = words.begin() + static_cast<std::ptrdiff_t>(at + length);
          before_.insert(before_.end(), words.begin(), first);
          words_.assign(first, words.end());
          profile_ = &profile;
          return true;
        }
      }
    }
    before_.insert(before_.end(), words.begin(), words.end());
  }
  return false;
}

std::map<std::string, std::string> PastedCommand::variables() const {
  std::map<std::string, std::string> found;
  for (const std::string& given : before_) {
    const std::string word = fits_any("--env=* -e=*", given) ? given.substr(given.find('=') + 1) : given;
    const std::size_t end = word.find_first_not_of(kVariableLetters);
    if (end != 0 && end != std::string::npos && word[end] == '=') {
      found[word.substr(0, end)] = with_variables(word.substr(end + 1), found);
    }
  }
  return found;
}

void PastedCommand::read_surroundings(ArgumentReader& reader) const {
  for (const auto& [name, text] : variables()) {
    const bool is_shells_own =
        line_.text().find("$" + name) != std::string::npos || line_.text().find("${" + name) != std::string::npos;
    if (!text.empty() && (reader.is_known(name) || !is_shells_own)) {
      reader.take(name, placed_at(line_, text, name));
    }
  }
  for (std::size_t at = 0; at < before_.size(); ++at) {
    if (!is_image(before_, at)) {
      continue;
    }
    const auto [repository, tag] = repository_and_tag(before_[at]);
    const bool is_own = fits_any(reader.profile().images, repository);
    if (const std::optional<Release> release = parse_release(tag); is_own && release) {
      reader.put("version", fmt::format("{}.{}.{}", (*release)[0], (*release)[1], (*release)[2]));
    } else if (is_own && fits_any("latest* nightly* *-nightly* dev*", tag)) {
      reader.put("version", "latest");
    } else if (is_own || before_[at].find(':') != std::string::npos) {
      reader.note(fmt::format("the image {} (its tag names no release: set engine.version)", in_quotes(before_[at])));
    }
  }
}

std::vector<Value::Entry> PastedCommand::read_flags(const ArgumentReader& reader) const {
  const std::map<std::string, std::string> known = variables();
  std::vector<Value::Entry> flags;
  const auto add = [&](const std::string& key, const Value& value) {
    flags.emplace_back(key, placed_at(line_, value, key));
  };
  // While the model may still come, a flag takes no more than one word.
  bool has_model = std::any_of(words_.begin(), words_.end(), [](const std::string& word) {
    return fits_any("--model --model=* --model-path* --model_path*", word);
  });
  for (std::size_t i = 0; i < words_.size(); ++i) {
    const std::string& word = words_[i];
    if (!is_flag(word)) {
      if (std::exchange(has_model, true)) {
        line_.fail(fmt::format("{} belongs to no flag of the command", in_quotes(word)));
      }
      add("model", with_variables(word, known));
      continue;
    }
    const auto [key, attached] = read_flag(word, reader);
    const Argument* argument = reader.argument_for(key);
    const bool is_switch = argument != nullptr ? argument->has(Argument::kSwitch)
                                               : fits_any("enable_* disable_* skip_* use_* *_enable_*", key) ||
                                                     fits_any(reader.profile().other_flags.switches, key);
    const bool takes_several = has_model && (argument == nullptr || argument->has(Argument::kList));
    std::vector<Value> values;
    if (attached) {
      values.emplace_back(with_variables(*attached, known));
    }
    while (!key.empty() && i + 1 < words_.size() && !is_flag(words_[i + 1]) &&
           (takes_several || (values.empty() && (!is_switch || fits_any("true false", lower(words_[i + 1])))))) {
      values.emplace_back(with_variables(words_[++i], known));
    }
    if (values.empty() && !is_switch && argument != nullptr) {
      line_.fail(fmt::format("the flag {} needs a value", in_quotes(word)));
    }
    if (!key.empty()) {
      add(key, values.empty() ? Value("true") : values.size() == 1 ? values.front() : Value::list(values));
    }
  }
  return flags;
}

void PastedCommand::read_file(const Value& path, ArgumentReader& reader) const {
  const auto plain = [&](const std::string& name) {
    const std::string file = with_variables(name, variables());
    return file.starts_with("./") ? file.substr(2) : file;
  };
  for (const auto& [name, text] : shell_.files) {
    if (plain(name) == plain(path.text())) {
      const Value options = parse_inner_document(placed_at(line_, text));
      for (const auto& [key, value] : options.entries()) {
        reader.take(key, value);
      }
      return;
    }
  }
  reader.take_file(path);
}

void PastedCommand::read_into(ArgumentReader& reader) const {
  const EngineProfile& profile = reader.profile();
  reader.start_layer(true);
  read_surroundings(reader);
  std::vector<Value::Entry> flags = read_flags(reader);
  const auto names_file = [&](const Value::Entry& flag) { return fits_any(profile.file_flags, flag.first); };
  std::stable_partition(flags.begin(), flags.end(),
                        [&](const Value::Entry& flag) { return names_file(flag) != profile.file_overrides_flags; });
  for (const Value::Entry& flag : flags) {
    if (names_file(flag)) {
      read_file(flag.second, reader);
    } else {
      reader.take(flag.first, flag.second);
    }
  }
  for (const std::string& comment : shell_.comments) {
    const Words words = split(comment.substr(0, comment.find(';')), ' ');
    for (std::size_t i = 1; i < words.size() && words.front() == kAssumptionsMark; ++i) {
      if (const std::size_t equals = words[i].find('='); equals != std::string::npos) {
        const std::string key = words[i].substr(0, equals);
        reader.take(key, placed_at(line_, words[i].substr(equals + 1), key));
      }
    }
  }
}

}  // namespace kernelsight
