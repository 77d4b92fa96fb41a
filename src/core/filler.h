// The bits that stand for a skipped element.
#pragma once

#include <array>
#include <cstddef>

#include "core/recipe.h"

namespace tenfold {

// One element of this type. Filler::kHighestThenLowest is a pair, as Conversion::kTwice makes them.
std::array<std::byte, 16> filler_bytes(Filler filler, DType dtype);

}  // namespace tenfold
