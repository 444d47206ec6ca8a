// One engine, read as a deployment file would give it.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "plugin/deployment/deployment.hpp"
#include "tests/helpers.hpp"

namespace kernelsight::testing {

/// `engine` is YAML if it starts with '{', and else a pasted line. Without `model`, the line must name it.
inline Value engine_document(const std::string& engine, const std::string& model = "",
                             const std::string& device = "h100-sxm", const std::string& more_keys = "") {
  Value document = parse_yaml("platform: {device: " + device + "}\nworkload: {rate: 1}\n" + more_keys +
                                  (engine.starts_with('{') ? "\nengine: " + engine : ""),
                              scratch_file("d.yaml", ""));
  if (!engine.starts_with('{')) {
    document.set("engine", engine);
  }
  return model.empty() ? document : document.set("model", model);
}

struct Started {
  explicit Started(const std::string& engine, const std::string& model = "", const std::string& device = "h100-sxm",
                   const std::string& more_keys = "")
      : deployment(check_deployment(engine_document(engine, model, device, more_keys))) {}

  const Service& service() const { return deployment.services.front(); }
  const Pool& pool() const { return service().pools.front(); }
  const EngineSettings* operator->() const { return &pool().engine; }

  /// Empty if there is none with this code.
  std::string warning(const std::string& code) const {
    for (const Warning& found : deployment.warnings) {
      if (found.code == code) {
        return found.message;
      }
    }
    return "";
  }

  Deployment deployment;
};

inline std::string engine_refusal(const std::string& engine, const std::string& model = "") {
  return error_of([&] { const Started started(engine, model); });
}

inline const std::string kSmallDense = "Llama-3.1-8B";
inline const std::string kSmallExperts = "Qwen3-30B-A3B";

}  // namespace kernelsight::testing
