// The values that go with a search's indices.
#pragma once

#include "core/plan.h"
#include "core/recipe.h"
#include "cpu/isa.h"

namespace tenfold::cpu {

// Fetches the element that each index names, for `count` outputs from `first`, and writes them side
// by side as the recipe's first result.
void find_values(const Plan& plan, const Recipe& recipe, Isa isa, int64_t first, int64_t count,
                 const int64_t* indices, std::byte* to);

}  // namespace tenfold::cpu
