// Grouped reductions on a device.
#pragma once

#include "core/plan.h"
#include "core/recipe.h"
#include "gpu/session.h"

namespace tenfold::gpu {

// As reduce(), and it settles exact sums too. `order` is on the device, and stands for that of the
// plan's groups.
[[nodiscard]] bool reduce_groups(Session& session, const Plan& plan, const Recipe& recipe,
                                 const int32_t* order, std::pmr::memory_resource* host_memory);

}  // namespace tenfold::gpu
