// `any` and `all` without reading everything, where the first elements decide every output.
#pragma once

#include "cpu/reduce/reduce.h"

namespace tenfold::cpu {

// Writes nothing if it returns false.
bool try_decide_early(const Plan& plan, const Recipe& recipe, const Context& context);

// Whether that would try at all.
bool may_decide_early(const Plan& plan, const Recipe& recipe);

}  // namespace tenfold::cpu
