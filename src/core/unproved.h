// The outputs of a correctly rounded sum that its first pass has left as NaN.
#pragma once

#include <functional>

#include "core/long_sum.h"
#include "core/recipe.h"

namespace tenfold {

// A complex output has two, each of which is proved or not by itself.
inline int parts_of(const Recipe& recipe) {
  return kind_of(recipe.input) == Kind::kComplex ? 2 : 1;
}

// `output` counts through the plan's kept axes.
using TakeTotal = std::function<void(int64_t output, int part, const LongTotal& total)>;

}  // namespace tenfold
