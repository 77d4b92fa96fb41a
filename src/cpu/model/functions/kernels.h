// The element-wise functions, on float64 numbers in scratch.
#pragma once

#include <optional>

#include "cpu/isa.h"
#include "tenfold/model.h"

namespace tenfold::cpu {

inline constexpr int64_t kFunctionStep = 32;

// Replaces x by the function's value, or by x to the power y. The count is whole steps.
using FunctionKernel = void (*)(double* x, const double* y, int64_t count);

// Its values are good to about 29 bits, unless the result is to be float64.
FunctionKernel function_kernel(std::optional<Function> function, DType result, Isa isa);

}  // namespace tenfold::cpu
