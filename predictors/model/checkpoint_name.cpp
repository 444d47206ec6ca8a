#include "predictors/model/checkpoint_name.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "predictors/model/precision.hpp"
#include "support/text.hpp"

namespace kernelsight {
namespace {

constexpr std::string_view kIdleWords = " meta hf nvidia ";
constexpr std::string_view kTunedWords = " instruct chat it ";
constexpr std::string_view kBaseWords = " base pt ";
constexpr std::string_view kOtherBuilds = " int8 w8a8 w8a16 8bit 3bit 2bit int3 int2 gguf bnb exl2 exl3 mlx ";
/// Words that may stand among those that name a precision.
constexpr std::string_view kBuildDetails =
    " quantized dynamic static block 4bit nvfp4a16 autoround g32 g64 g128 kv v2 ";

bool is_among(const std::string& word, std::string_view words) {
  return words.find(" " + word + " ") != std::string_view::npos;
}

bool names_build(const std::string& word) {
  return is_quantized(parse_precision(word).value_or(Precision::kBf16)) || is_among(word, kOtherBuilds) ||
         word == "4bit" || word == "nvfp4a16";
}

/// They differ by one letter that is changed, missing or extra, or by two that are swapped.
bool is_slip(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty() && a.front() == b.front()) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  while (!a.empty() && !b.empty() && a.back() == b.back()) {
    a.remove_suffix(1);
    b.remove_suffix(1);
  }
  constexpr std::string_view kDigits = "0123456789";
  if (a.find_first_of(kDigits) != std::string_view::npos || b.find_first_of(kDigits) != std::string_view::npos)
    return false;
  return (a.size() <= 1 && b.size() <= 1) || (a.size() == 2 && b.size() == 2 && a[0] == b[1] && a[1] == b[0]);
}

}  // namespace

CheckpointName parse_checkpoint_name(std::string_view text) {
  CheckpointName name;
  std::string rest = lower(text);
  for (const std::string_view separator : {"/", "--"}) {
    if (const std::size_t at = rest.rfind(separator); at != std::string::npos) {
      name.publisher = rest.substr(0, at);
      rest.erase(0, at + separator.size());
    }
  }
  // The point of a size is part of it: 1.4B is not 14B.
  for (std::size_t at = rest.find('.'); at != std::string::npos; at = rest.find('.', at + 1)) {
    const std::size_t end = rest.find_first_not_of("0123456789", at + 1);
    if (end != std::string::npos && end > at + 1 && rest[end] == 'b')
      rest[at] = 'p';
  }
  std::replace_if(rest.begin(), rest.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
  for (const std::string& word : split(rest, ' ')) {
    if (is_among(word, kTunedWords) || is_among(word, kBaseWords))
      name.tuning = is_among(word, kBaseWords) ? "base" : "instruct";
    else if (word == "bf16" || word == "fp16")
      name.sixteen_bits = true;
    else if (!word.empty() && !is_among(word, kIdleWords))
      name.words.push_back(word);
  }
  auto build = name.words.end();
  for (auto word = build; word != name.words.begin();) {
    --word;
    if (names_build(*word) || *word == "quantized")
      build = word;
    else if (!is_among(*word, kBuildDetails))
      break;
  }
  name.build = join({build, name.words.end()}, " ");
  name.words.erase(build, name.words.end());
  name.model = join(name.words, "");
  return name;
}

WeightFormat build_format(const CheckpointName& name) {
  const std::vector<std::string> words = split(name.build, ' ');
  const auto has = [&](std::string_view word) { return std::find(words.begin(), words.end(), word) != words.end(); };
  std::optional<Precision> stated;
  for (const std::string& word : words) {
    if (is_among(word, kOtherBuilds))
      throw InputError(fmt::format("{} weights are not modelled; fp8, nvfp4, mxfp4 and int4 are", word));
    stated = stated ? stated : parse_precision(word);
  }
  if (has("nvfp4a16") || (has("nvfp4") && has("w4a16")))
    return {Precision::kNvfp4, true};
  if (!stated && !has("4bit"))
    throw InputError("the name says that the model is quantised, but not how: give the path of its config.json");
  return {stated == Precision::kFp8 && has("block") ? Precision::kFp8Block : stated.value_or(Precision::kInt4)};
}

bool could_be_meant(const CheckpointName& typed, const CheckpointName& known) {
  const auto is_known = [&](const std::string& word) {
    return std::find(known.words.begin(), known.words.end(), word) != known.words.end();
  };
  const bool shortened = !typed.words.empty() && std::all_of(typed.words.begin(), typed.words.end(), is_known);
  return shortened || is_slip(typed.model, known.model) || is_slip(typed.model, known.model + known.tuning);
}

}  // namespace kernelsight
