#include "plugin/engines/argument_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <optional>
#include <utility>

#include "plugin/engines/settings.hpp"
#include "support/text.hpp"
#include "support/value_place.hpp"

namespace kernelsight {
namespace {

constexpr std::size_t kMostNotes = 200;
constexpr std::size_t kMostNameBytes = 200;

std::vector<std::string_view> words_in(std::string_view list) {
  std::vector<std::string_view> words;
  for (std::size_t start = 0, end = 0; start < list.size(); start = end + 1) {
    end = std::min(list.find(' ', start), list.size());
    if (end > start) {
      words.push_back(list.substr(start, end - start));
    }
  }
  return words;
}

/// The entry of one of OtherFlags' lists for this key, or for the group that it is in.
std::optional<std::string_view> entry_for(std::string_view list, std::string_view key) {
  for (const std::string_view entry : words_in(list)) {
    const std::string_view pattern = entry.substr(0, entry.find('='));
    if (fits_any(pattern, key) || (key.starts_with(pattern) && key.substr(pattern.size()).starts_with('.'))) {
      return entry;
    }
  }
  return std::nullopt;
}

bool is_harmless(std::string_view entry, std::string_view key, const Value& value) {
  if (value.is_map() || value.is_list()) {
    return value.is_map() ? value.entries().empty() : value.items().empty();
  }
  const std::string word = lower(value.text());
  if (entry.find('=') == std::string_view::npos) {
    return word == "false" && fits_any("enable_* disable_* *.enable_* *.disable_*", key);
  }
  const std::vector<std::string> harmless = split(entry.substr(entry.find('=') + 1), '|');
  return std::find(harmless.begin(), harmless.end(), word) != harmless.end();
}

/// Whether `key` is a spelling of the argument, and if so whether it says the opposite.
std::optional<bool> spelling_negates(const Argument& argument, std::string_view key) {
  if (fits_any(argument.name, key) || (!argument.has(Argument::kStandIn) && argument.flag == key)) {
    return false;
  }
  std::vector<std::string_view> spellings = words_in(argument.spellings);
  if (!argument.setting.empty() && !argument.has(Argument::kOwnMeaning)) {
    spellings.push_back(argument.setting);
  }
  for (const std::string_view spelling : spellings) {
    if (const bool negates = spelling.starts_with('!'); spelling.substr(negates ? 1 : 0) == key) {
      return negates;
    }
  }
  return std::nullopt;
}

/// The known name that `key` differs from in one short stretch; empty if there is none.
std::string likely_spelling(std::string_view key, const std::vector<std::string_view>& names) {
  const std::vector<std::string> quoted = split(did_you_mean(key, names), '\'');
  const std::string nearest = quoted.size() > 1 ? quoted[1] : "";
  const auto start = std::mismatch(key.begin(), key.end(), nearest.begin(), nearest.end()).first - key.begin();
  const auto end = std::mismatch(key.rbegin(), key.rend(), nearest.rbegin(), nearest.rend()).first - key.rbegin();
  constexpr std::size_t kLongestSlip = 3;
  const std::size_t longer = std::max(key.size(), nearest.size());
  return static_cast<std::size_t>(start + end) + std::min(kLongestSlip, longer / 3) >= longer ? nearest : "";
}

}  // namespace

ArgumentReader::ArgumentReader(const EngineProfile& profile, const Value& place)
    : profile_(profile), arguments_(placed_at(place, Value::map())) {
  arguments_.set("name", engine_name(profile.kind));
}

void ArgumentReader::start_layer(bool pasted) {
  pasted_ = pasted;
  layer_ = Value();
}

std::string ArgumentReader::spelt_out(std::string_view name) const {
  std::string key;
  for (std::string part : split(name, '.')) {
    std::replace(part.begin(), part.end(), '-', '_');
    key += (key.empty() ? "" : ".") + part;
    for (const auto& [from, to] : profile_.renames) {
      key = key == from ? std::string(to) : key;
    }
  }
  return key;
}

const Argument* ArgumentReader::argument_for(std::string_view key) const {
  if (const Argument* own = profile_.find(key)) {
    return own;
  }
  for (const Argument& argument : profile_.arguments) {
    if (!key.empty() && spelling_negates(argument, key)) {
      return &argument;
    }
  }
  return nullptr;
}

bool ArgumentReader::is_group(std::string_view key) const {
  const std::string start = std::string(key) + ".";
  return std::any_of(profile_.arguments.begin(), profile_.arguments.end(), [&](const Argument& argument) {
    return argument.name.starts_with(start) || argument.flag.starts_with(start) ||
           argument.spellings.starts_with(start);
  });
}

bool ArgumentReader::is_known(std::string_view key) const {
  const auto lists = [&](const OtherFlags& flags) {
    return entry_for(flags.ignored, key) || entry_for(flags.refused, key) || entry_for(flags.approximated, key);
  };
  return argument_for(key) != nullptr || is_group(key) || fits_any(profile_.file_flags, key) ||
         lists(profile_.other_flags) || lists(shared_other_flags());
}

std::vector<std::string_view> ArgumentReader::known_names() const {
  std::vector<std::string_view> names;
  const auto add = [&](std::string_view list) {
    for (std::string_view word : words_in(list)) {
      word = word.substr(0, word.find('='));
      if (word.find('*') == std::string_view::npos) {
        names.push_back(word.substr(word.starts_with('!') ? 1 : 0));
      }
    }
  };
  for (const Argument& argument : profile_.arguments) {
    for (const std::string_view list : {argument.name, argument.spellings, argument.flag}) {
      add(list);
    }
    add(argument.has(Argument::kOwnMeaning) ? "" : argument.setting);
  }
  const OtherFlags& other = profile_.other_flags;
  for (const std::string_view list : {other.ignored, other.refused, other.approximated}) {
    add(list);
  }
  add("name command");
  return names;
}

std::string ArgumentReader::shown(std::string_view key) const {
  std::string name(key.substr(0, kMostNameBytes));
  std::replace_if(name.begin(), name.end(), [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  if (name.empty() || std::isupper(static_cast<unsigned char>(name.front())) != 0) {
    return name;
  }
  std::replace(name.begin(), std::find(name.begin(), name.end(), '.'), '_', profile_.word_separator);
  return "--" + name;
}

void ArgumentReader::take(std::string_view name, const Value& value) {
  const std::string key = spelt_out(name);
  if (!pasted_ && is_left_blank(value)) {
    value.fail("needs a value; for the default, remove the key or write null");
  }
  if (profile_.rewrite(key, value, *this) || value.is_null()) {
    return;
  }
  const Argument* argument = argument_for(key);
  if (argument == nullptr && !is_group(key) && take_unmodelled(key, value)) {
    return;
  }
  if (argument == nullptr && key.starts_with("no_") && is_known(key.substr(3))) {
    take(key.substr(3), placed_at(value, !value.boolean()));
    return;
  }
  const bool json = value.kind() == Value::Kind::kText && trim(value.text()).starts_with('{');
  const bool may_nest = argument == nullptr || argument->name.find('*') != std::string_view::npos;
  if ((may_nest && (value.is_map() || json)) || (argument == nullptr && is_group(key))) {
    const Value keys = json ? parse_inner_document(value) : value;
    for (const auto& [inner, inner_value] : keys.entries()) {
      take(fmt::format("{}.{}", key, inner), inner_value);
    }
  } else if (argument == nullptr) {
    take_unknown(key, value);
  } else if (argument->name == "not_modelled") {
    for (const Value& item : value.items()) {
      note(item.text());
    }
  } else {
    put(may_nest ? key : argument->name,
        spelling_negates(*argument, key).value_or(false) ? placed_at(value, !value.boolean()) : value);
  }
}

bool ArgumentReader::take_unmodelled(const std::string& key, const Value& value) {
  for (const OtherFlags& flags : {profile_.other_flags, shared_other_flags()}) {
    if (entry_for(flags.ignored, key)) {
      return true;
    }
    if (const auto entry = entry_for(flags.refused, key)) {
      if (!is_harmless(*entry, key, value) && refusals_.size() < kMostNotes) {
        const auto advice = std::find_if(flags.advice.begin(), flags.advice.end(),
                                         [&](const auto& pair) { return fits_any(pair.first, key); });
        first_refusal_ = refusals_.empty() ? value.where() : first_refusal_;
        refusals_.push_back(shown(key) + (advice != flags.advice.end() ? fmt::format(" ({})", advice->second) : ""));
      }
      return true;
    }
    if (const auto entry = entry_for(flags.approximated, key)) {
      if (!is_harmless(*entry, key, value)) {
        note(shown(key));
      }
      return true;
    }
  }
  return false;
}

void ArgumentReader::take_unknown(const std::string& key, const Value& value) {
  if (pasted_) {
    const std::string likely = notes_.size() < kMostNotes ? likely_spelling(key, known_names()) : "";
    note(shown(key) + (likely.empty() ? " (not known)" : fmt::format(" (not known: did you mean {}?)", shown(likely))));
    return;
  }
  for (const Argument& argument : profile_.arguments) {
    if (argument.setting == key) {
      value.fail(fmt::format("{} has {} in its place, which means something else", engine_title(profile_.kind),
                             argument.name));
    }
  }
  for (const EngineProfile& other : engine_profiles()) {
    if (ArgumentReader(other, value).argument_for(key) != nullptr) {
      value.fail(fmt::format("{} has no such argument; it is one of engine.name: {}", engine_title(profile_.kind),
                             engine_name(other.kind)));
    }
  }
  throw InputError(value.where(),
                   fmt::format("unknown key {}.{}", in_quotes("engine." + key), did_you_mean(key, known_names())));
}

void ArgumentReader::take_file(const Value& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path.path(), ignored)) {
    note(fmt::format("the file {} (not found)", in_quotes(path.text())));
    return;
  }
  const bool was_pasted = std::exchange(pasted_, true);
  const Value options = load_document(path.path());
  for (const auto& [key, value] : options.entries()) {
    take(key, value);
  }
  pasted_ = was_pasted;
}

void ArgumentReader::put(std::string_view name, const Value& value) {
  // Keys of one file may not contradict each other; one from --set or from a search overrides.
  const auto in_same_file = [&](std::string_view other) {
    const Value* earlier = pasted_ ? nullptr : layer_.find(other);
    return earlier != nullptr && !value.where().file.empty() && earlier->where().file == value.where().file;
  };
  if (in_same_file(name) && to_json(layer_.at(name), -1) != to_json(value, -1)) {
    value.fail(fmt::format("'{}' is given twice, under two spellings", name));
  }
  for (const Argument& argument : profile_.arguments) {
    if (!argument.has(Argument::kStandIn)) {
      continue;
    }
    const std::string_view rival = argument.flag == name ? argument.name : argument.name == name ? argument.flag : "";
    if (!argument.has(Argument::kSwitch) && in_same_file(rival)) {
      value.fail(fmt::format("give '{}' or '{}', not both", argument.name, argument.flag));
    }
    if (argument.flag == name) {
      arguments_.erase(argument.name);
    }
  }
  if (!pasted_) {
    layer_.set(name, value);
  }
  arguments_.set(name, value);
}

void ArgumentReader::note(const std::string& text) {
  if (notes_.size() < kMostNotes && std::find(notes_.begin(), notes_.end(), text) == notes_.end()) {
    notes_.push_back(text);
  }
}

Value ArgumentReader::finish() {
  if (!refusals_.empty()) {
    const bool one = refusals_.size() == 1;
    throw InputError(first_refusal_,
                     fmt::format("engine: {}'s {} {} what is served and {} not modelled; remove {} to "
                                 "simulate without {}",
                                 engine_title(profile_.kind), join(refusals_, ", "), one ? "changes" : "change",
                                 one ? "is" : "are", one ? "it" : "them", one ? "it" : "them"));
  }
  if (!notes_.empty()) {
    arguments_.set("not_modelled", Value::list({notes_.begin(), notes_.end()}));
  }
  return arguments_;
}

}  // namespace kernelsight
