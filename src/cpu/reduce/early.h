// Results without reading everything, where the first elements decide every output: `any` and
// `all`, and the extremes and searches of floats that soon meet a NaN.
#pragma once

#include "cpu/reduce/reduce.h"

namespace tenfold::cpu {

// Whether the operation can stop early, and the input is large enough to repay the attempt.
bool may_decide_early(const Plan& plan, const Recipe& recipe);

// Call it only if may_decide_early(). Writes nothing if it returns false.
bool try_decide_early(const Plan& plan, const Recipe& recipe, const Context& context);

}  // namespace tenfold::cpu
