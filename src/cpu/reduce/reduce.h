// The CPU back end of dense reductions.
#pragma once

#include <string>

#include "core/plan.h"
#include "core/recipe.h"
#include "cpu/reduce/tuning.h"
#include "tenfold/context.h"

namespace tenfold::cpu {

struct Outcome {
  bool refused = false;   // it met a NaN that the recipe refuses, so the results are meaningless
  bool in_doubt = false;  // an exact sum is a NaN only because its rounding is not proved
};

// The output must not overlap the input. If it throws, nothing has been written.
[[nodiscard]] Outcome reduce(const Plan& plan, const Recipe& recipe, const Context& context,
                             const Tuning& tuning = {});

// One line that names the route, kernel, loader and threads that reduce() would use.
std::string explain(const Plan& plan, const Recipe& recipe, const Context& context);

}  // namespace tenfold::cpu
