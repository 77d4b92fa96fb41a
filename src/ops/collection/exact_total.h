// The exact sum, mean or norm of all the elements of a collection.
#pragma once

#include "ops/collection/members.h"

namespace tenfold {

// Two float64 parts, real and imaginary, whose cast to `dtype` is the result.
std::array<double, 2> exact_total(Op op, const Collection& members, DType dtype,
                                  NanPolicy nan_policy);

}  // namespace tenfold
