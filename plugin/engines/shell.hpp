// Pasted shell text as words. It is only read: nothing in it is run.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/value.hpp"

namespace kernelsight {

struct ShellText {
  std::vector<std::vector<std::string>> commands;  // without their redirections
  std::map<std::string, std::string> files;        // what `echo`, a here-document or <(echo ...) writes, by name
  std::vector<std::string> comments;
};

/// A line break ends a command only after a redirection, as people wrap lines without a backslash.
ShellText read_shell(const Value& line);

/// `text` as one word for a shell.
std::string shell_word(const std::string& text);

}  // namespace kernelsight
