// Small inputs of the plainest layouts: one call of one kernel, with no schedule and no threads.
#pragma once

#include "core/plan.h"
#include "cpu/reduce/kernels.h"

namespace tenfold::cpu {

// Returns false, having done nothing, for any other input.
bool try_reduce_small(const Plan& plan, const Recipe& recipe, const Kernels& kernels, Isa isa,
                      int64_t most_bytes);

}  // namespace tenfold::cpu
