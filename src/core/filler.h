// The bits that stand for a skipped element.
#pragma once

#include <array>
#include <cstddef>

#include "core/recipe.h"

namespace tenfold {

// One element of the type that the reducer reads.
std::array<std::byte, 16> skipped_bytes(const Recipe& recipe);

// One element of the input's type: the value beside an index of -1.
std::array<std::byte, 16> not_found_bytes(const Recipe& recipe);

}  // namespace tenfold
