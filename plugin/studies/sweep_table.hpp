// The runs of a sweep as one table. `sweep` and `merge` both make it from the run file alone, so they agree.
#pragma once

#include <cstddef>
#include <string>

#include "plugin/studies/run_log.hpp"
#include "plugin/studies/search_space.hpp"

namespace kernelsight::studies {

inline constexpr std::size_t kMostSweepPoints = 10'000;
inline constexpr std::size_t kMostSweepRuns = 100'000;

/// What a sweep's run file says of it, besides its fingerprint.
struct SweepShape {
  SearchSpace space;  // labels only
  int seeds = 1;
};

Value sweep_header(const SweepShape& shape, const std::string& fingerprint);
SweepShape read_sweep_header(const Value& header);
std::string run_key(std::size_t point, int seed);

/// The points that `runs` holds. Throws if every point failed, unless they are only a shard.
SweepAnswer sweep_answer(const RunFile& runs, bool is_shard);

}  // namespace kernelsight::studies
