#include "plugin/platform/host_pairs.hpp"

#include <gtest/gtest.h>

namespace kernelsight {
namespace {

TEST(HostPairs, AreThoseOfTheFullListInItsOrder) {
  const std::vector<std::vector<int>> lists = {{3}, {4, 3}, {0, 1, 2, 3}, {3, 2, 1, 0}, {7, 8}, {2, 7, 0}};
  for (const std::vector<int>& senders : lists) {
    for (const std::vector<int>& receivers : lists) {
      const HostPairs pairs(senders, receivers);
      std::int64_t index = 0;
      for (const int to : receivers) {
        for (const int from : senders) {
          if (from != to) {
            EXPECT_EQ(pairs[index++], std::pair(from, to));
          }
        }
      }
      EXPECT_EQ(pairs.size(), index);
    }
  }
}

}  // namespace
}  // namespace kernelsight
