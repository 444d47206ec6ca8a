// Every pair of a sender and a receiver other than itself, without a list of the pairs.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace kernelsight {

class HostPairs {
 public:
  HostPairs() = default;
  /// Neither list names a host twice.
  HostPairs(std::vector<int> senders, std::vector<int> receivers);

  std::int64_t size() const { return std::ssize(senders_) * std::ssize(receivers_) - std::ssize(pairs_before_gap_); }
  /// Sender and receiver. The pairs are in order of receiver, then of sender.
  std::pair<int, int> operator[](std::int64_t index) const;

  const std::vector<int>& senders() const { return senders_; }
  const std::vector<int>& receivers() const { return receivers_; }

 private:
  std::vector<int> senders_;
  std::vector<int> receivers_;
  std::vector<std::int64_t> pairs_before_gap_;  // a host in both lists leaves a gap in the grid of pairs
};

}  // namespace kernelsight
