// How a subcommand declares itself. CLI11, which is slow to compile, stays in main.cpp.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/error.hpp"
#include "support/value.hpp"

namespace kernelsight::cli {

enum class Arity { kFlag, kOptional, kRequired, kRepeated, kAtLeastOne };

/// An option ("--seeds") or a positional argument ("FILE").
struct Parameter {
  std::string name;
  Arity arity = Arity::kOptional;
  std::string value_name;
  std::string help;
};

/// What the user gave, by Parameter::name.
struct Arguments {
  std::map<std::string, std::vector<std::string>> values;

  bool has(const std::string& name) const;
  std::string text(const std::string& name, const std::string& fallback = "") const;
  std::vector<std::string> all(const std::string& name) const;
  std::int64_t integer(const std::string& name, std::int64_t fallback, std::int64_t least, std::int64_t most) const;
};

struct Command {
  std::string name;
  std::string summary;
  std::string example;  // the arguments after the program's name
  std::vector<Parameter> parameters;
  /// Returns the exit status, 0 or 1. main() reports an InputError as 2 and any other exception as 3.
  int (*run)(const Arguments&) = nullptr;
  /// The files that it may write in --out DIR. main() keeps them off the inputs, and warns of those that stay behind.
  std::vector<std::string> results;
};

/// Each subcommand's file defines one of these at namespace scope.
struct Registration {
  explicit Registration(Command command);
};
const std::vector<Command>& commands();

// The parameters that most commands share.
Parameter file_parameter();  // FILE
Parameter json_parameter();  // --json
Parameter out_parameter();   // --out DIR
Parameter set_parameter();   // --set KEY=VALUE

void print_json(const Value& value);
void print_warnings(const Warnings& warnings);  // to standard error

}  // namespace kernelsight::cli
