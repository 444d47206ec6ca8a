#include "plugin/platform/host_pairs.hpp"

#include <algorithm>
#include <unordered_map>

namespace kernelsight {

HostPairs::HostPairs(std::vector<int> senders, std::vector<int> receivers)
    : senders_(std::move(senders)), receivers_(std::move(receivers)) {
  std::unordered_map<int, int> columns;
  for (int column = 0; column < std::ssize(senders_); ++column) {
    columns.emplace(senders_[column], column);
  }
  for (std::int64_t row = 0; row < std::ssize(receivers_); ++row) {
    if (const auto own = columns.find(receivers_[row]); own != columns.end()) {
      pairs_before_gap_.push_back(row * std::ssize(senders_) + own->second - std::ssize(pairs_before_gap_));
    }
  }
}

std::pair<int, int> HostPairs::operator[](std::int64_t index) const {
  const auto next_gap = std::upper_bound(pairs_before_gap_.begin(), pairs_before_gap_.end(), index);
  const std::int64_t cell = index + (next_gap - pairs_before_gap_.begin());
  return {senders_[cell % std::ssize(senders_)], receivers_[cell / std::ssize(senders_)]};
}

}  // namespace kernelsight
