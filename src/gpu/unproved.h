// The second pass of correctly rounded sums, over the outputs whose first result is NaN.
#pragma once

#include "core/plan.h"
#include "core/unproved.h"
#include "gpu/session.h"

namespace tenfold::gpu {

// Waits for the device, and calls `take` on the host.
template <class Sum>
void total_unproved(Session& session, const Plan& plan, const Recipe& recipe,
                    const TakeTotal<Sum>& take);

// Queues the writing of their results. The kernel looks at each, so the host need not wait.
void settle_unproved(Session& session, const Plan& plan, const Recipe& recipe,
                     const Runs& runs = {});

}  // namespace tenfold::gpu
