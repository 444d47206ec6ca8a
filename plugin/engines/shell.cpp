#include "plugin/engines/shell.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <string_view>
#include <utility>

#include "support/text.hpp"

namespace kernelsight {
namespace {

constexpr std::size_t kMostCommandBytes = 64 << 10;

/// Undoes what word processors and chat windows do to dashes and quotes.
std::string straighten(std::string text) {
  constexpr std::pair<std::string_view, std::string_view> kTypographic[] = {
      {"—", "--"}, {"–", "--"}, {"“", "\""}, {"”", "\""}, {"‘", "'"}, {"’", "'"}, {"\u00A0", " "}};
  for (const auto& [fancy, plain] : kTypographic) {
    for (std::size_t at = text.find(fancy); at != std::string::npos; at = text.find(fancy, at)) {
      text.replace(at, fancy.size(), plain);
    }
  }
  return text;
}

class ShellSplitter {
 public:
  explicit ShellSplitter(const Value& line) : line_(line), text_(straighten(line.text()) + "\n") {}

  ShellText split_all() {
    for (; at_ < text_.size(); ++at_) {
      step();
    }
    end_command();
    return std::move(result_);
  }

 private:
  enum class Next { kArgument, kTarget, kDelimiter, kDropped };

  bool ahead(std::string_view start) const { return std::string_view(text_).substr(at_).starts_with(start); }
  void append(std::string_view text) { (word_ ? *word_ : word_.emplace()) += text; }

  void step() {
    const char c = text_[at_];
    // YAML folds a wrapped line, so a backslash before a space also counts as a line break.
    if (c == '\\' && trim(std::string_view(text_).substr(++at_, 1)).empty()) {
      at_ += ahead("\r\n") ? 1 : 0;
      end_word();
    } else if (c == '\\') {
      append(text_.substr(at_, 1));
    } else if (std::isspace(static_cast<unsigned char>(c)) != 0) {
      end_word();
      if (c == '\n' && (target_ || delimiter_)) {
        read_here_document();
        end_command();
      }
    } else if (c == '"' || c == '\'') {
      read_quoted(c);
    } else if (c == '#' && !word_) {
      const std::size_t end = text_.find('\n', at_);
      result_.comments.emplace_back(trim(std::string_view(text_).substr(at_ + 1, end - at_ - 1)));
      at_ = end - 1;
    } else if (ahead("$(") || is_placeholder()) {
      const std::size_t end = std::min(text_.find(c == '$' ? ')' : '>', at_), text_.size() - 2);
      append(text_.substr(at_, end + 1 - at_));
      at_ = end;
    } else if (ahead("<(") || (c == ')' && outer_)) {
      substitute_process();
    } else if (c == '<' || c == '>' || ahead("&>")) {
      redirect();
    } else if (c == ';' || c == '|' || c == '&') {
      end_command();
    } else {
      append(text_.substr(at_, 1));
    }
  }

  /// As in --api-key <KEY>.
  bool is_placeholder() const {
    const std::size_t end = text_[at_] == '<' ? text_.find_first_of("<> \n(", at_ + 1) : at_;
    return end > at_ + 1 && text_[end] == '>';
  }

  void read_quoted(char quote) {
    append("");
    for (++at_; at_ < text_.size() && text_[at_] != quote; ++at_) {
      at_ += quote == '"' && text_[at_] == '\\' ? 1 : 0;
      append(text_.substr(at_, 1));
    }
    if (at_ >= text_.size()) {
      line_.fail("a quote in the command never closes");
    }
  }

  void redirect() {
    if (word_ == "1" || word_ == "2") {
      word_.reset();
    }
    end_word();
    const std::size_t end = text_.find_first_not_of("<>&-", at_);
    const bool here_document = ahead("<<") && !ahead("<<<");
    next_ = here_document ? Next::kDelimiter : text_[end - 1] == '>' ? Next::kTarget : Next::kDropped;
    at_ = end - 1;
  }

  /// <(...) stands for a file that holds what the inner command writes.
  void substitute_process() {
    end_word();
    if (text_[at_] == '<') {
      outer_ = std::exchange(words_, {});
      ++at_;
      return;
    }
    const std::string name = fmt::format("<({})", result_.files.size());
    keep_echo(name);
    words_ = std::exchange(outer_, std::nullopt).value_or(std::vector<std::string>());
    words_.push_back(name);
  }

  void keep_echo(const std::string& file) {
    const auto echo = std::find(words_.begin(), words_.end(), "echo");
    if (echo != words_.end()) {
      result_.files[file] += join({echo + 1, words_.end()}, " ") + "\n";
    }
  }

  void read_here_document() {
    while (delimiter_ && at_ + 1 < text_.size()) {
      const std::size_t start = at_ + 1;
      at_ = text_.find('\n', start);
      const std::string row = text_.substr(start, at_ + 1 - start);
      if (trim(row) == *delimiter_) {
        break;
      }
      result_.files[target_.value_or("")] += row;
    }
  }

  void end_word() {
    if (!word_) {
      return;
    }
    const Next use = std::exchange(next_, Next::kArgument);
    if (use == Next::kArgument) {
      words_.push_back(*word_);
    } else if (use != Next::kDropped) {
      (use == Next::kTarget ? target_ : delimiter_) = word_;
    }
    word_.reset();
  }

  void end_command() {
    end_word();
    if (target_) {
      keep_echo(*target_);
    }
    result_.commands.push_back(std::exchange(words_, {}));
    target_ = delimiter_ = std::nullopt;
    next_ = Next::kArgument;
  }

  const Value& line_;
  const std::string text_;
  std::size_t at_ = 0;
  Next next_ = Next::kArgument;
  std::optional<std::string> word_, target_, delimiter_;
  std::vector<std::string> words_;
  std::optional<std::vector<std::string>> outer_;  // the words before an open <(
  ShellText result_;
};

}  // namespace

ShellText read_shell(const Value& line) {
  if (line.text().size() > kMostCommandBytes) {
    line.fail(fmt::format("the command is longer than the limit of {} KiB", kMostCommandBytes >> 10));
  }
  return ShellSplitter(line).split_all();
}

std::string shell_word(const std::string& text) {
  const auto plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("-_./:=@+,").find(c) != std::string::npos;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), plain)) {
    return text;
  }
  std::string word = "'";
  for (const char c : text) {
    word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  }
  return word + "'";
}

}  // namespace kernelsight
