// The CPU back end of `compare`.
#pragma once

#include "core/plan.h"
#include "cpu/compare/kernels.h"

namespace tenfold::cpu {

// The plan's input is a, and b lies where its weights would. Its targets are a Comparison's fields.
void compare(const Plan& plan, DType a, DType b, const Tolerance& tolerance,
             detail::ComparisonSums* sums, const Context& context);

}  // namespace tenfold::cpu
