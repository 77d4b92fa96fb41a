// The CPU back end of dense reductions.
#pragma once

#include <string>

#include "core/plan.h"
#include "core/recipe.h"
#include "cpu/reduce/tuning.h"
#include "tenfold/context.h"

namespace tenfold::cpu {

// The output must not overlap the input. If it throws, nothing has been written. Returns false if
// it met a NaN that the recipe refuses; the results are then meaningless.
[[nodiscard]] bool reduce(const Plan& plan, const Recipe& recipe, const Context& context,
                          const Tuning& tuning = {});

// One line that names the route, kernel, loader and threads that reduce() would use.
std::string explain(const Plan& plan, const Recipe& recipe, const Context& context);

}  // namespace tenfold::cpu
