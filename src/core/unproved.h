// The outputs of a correctly rounded sum that its first pass has left as NaN.
#pragma once

#include <functional>

#include "core/long_sum.h"
#include "core/recipe.h"

namespace tenfold {

// `output` counts through the plan's kept axes. Each part of a complex one is proved by itself.
template <class Sum>
using TakeTotal = std::function<void(int64_t output, int part, const LongTotal<Sum>& total)>;

}  // namespace tenfold
