// A pasted command that starts a server: which engine it starts, and with what.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "plugin/engines/argument_reader.hpp"
#include "plugin/engines/shell.hpp"

namespace kernelsight {

/// A comment that starts with this word gives, as KEY=VALUE up to a semicolon, what no flag can say.
inline constexpr std::string_view kAssumptionsMark = "kernelsight";

class PastedCommand {
 public:
  /// Throws InputError if the text starts no engine, and is not flags alone.
  explicit PastedCommand(const Value& line);

  /// Null for flags alone.
  const EngineProfile* profile() const { return profile_; }

  void read_into(ArgumentReader& reader) const;

 private:
  bool find_server(const std::vector<std::vector<std::string>>& commands);
  void read_surroundings(ArgumentReader& reader) const;
  std::vector<Value::Entry> read_flags(const ArgumentReader& reader) const;
  void read_file(const Value& path, ArgumentReader& reader) const;
  std::map<std::string, std::string> variables() const;

  Value line_;
  ShellText shell_;
  const EngineProfile* profile_ = nullptr;
  std::vector<std::string> before_;  // the words ahead of the server's own
  std::vector<std::string> words_;   // its arguments
};

}  // namespace kernelsight
