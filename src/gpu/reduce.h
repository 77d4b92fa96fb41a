// The GPU back end of dense reductions.
#pragma once

#include <string>

#include "core/plan.h"
#include "core/recipe.h"
#include "gpu/session.h"

namespace tenfold::gpu {

// As cpu::reduce, but it only queues the work, unless the recipe refuses NaNs.
[[nodiscard]] bool reduce(Session& session, const Plan& plan, const Recipe& recipe);

// As cpu::explain. It queues nothing. `is_scattered` if the groups come from ids.
std::string explain(const Session& session, const Plan& plan, const Recipe& recipe,
                    bool is_scattered = false);

}  // namespace tenfold::gpu
