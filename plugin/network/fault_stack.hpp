// The faults in force on one link or GPU. The latest holds, and the end of a fault undoes only that fault.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace kernelsight {

/// A level is a link's bandwidth or a GPU's speed.
class FaultStack {
 public:
  /// `before` is the level now, which returns when the last fault has ended.
  void begin(std::int64_t id, double level, double before) {
    base_ = faults_.empty() ? before : base_;
    faults_.push_back({id, level});
  }

  /// For a fault without an end, behind which no earlier one can show again.
  void clear() { faults_.clear(); }

  /// The new level; nothing if a later fault holds.
  std::optional<double> end(std::int64_t id) {
    const bool held = !faults_.empty() && faults_.back().id == id;
    std::erase_if(faults_, [id](const InForce& fault) { return fault.id == id; });
    return held ? std::optional(faults_.empty() ? base_ : faults_.back().level) : std::nullopt;
  }

 private:
  struct InForce {
    std::int64_t id = 0;
    double level = 0;
  };

  std::vector<InForce> faults_;
  double base_ = 0;
};

}  // namespace kernelsight
