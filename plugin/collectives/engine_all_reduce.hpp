// Which kernel an engine hands an all-reduce to.
#pragma once

#include "plugin/collectives/collective_group.hpp"
#include "plugin/collectives/collective_model.hpp"

namespace kernelsight {

/// Leaving fusion aside.
CollectiveKernel all_reduce_kernel(const CollectiveGroup& group, const CollectiveLibrary& library, Bytes bytes);

/// The size under which the all-reduce is fused with RMSNorm; 0 if it never is.
Bytes fusion_limit(const CollectiveGroup& group, const CollectiveLibrary& library);

}  // namespace kernelsight
