// The second pass of correctly rounded sums, over the outputs whose first result is NaN.
#pragma once

#include "core/plan.h"
#include "core/unproved.h"
#include "tenfold/context.h"

namespace tenfold::cpu {

// Calls `take` on the calling thread. Neither function allocates.
template <class Sum>
void total_unproved(const Plan& plan, const Recipe& recipe, const Context& context,
                    const TakeTotal<Sum>& take);

// Writes their results.
void settle_unproved(const Plan& plan, const Recipe& recipe, const Context& context);

}  // namespace tenfold::cpu
