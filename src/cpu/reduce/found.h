// The values of min_with_index and max_with_index.
#pragma once

#include "core/plan.h"
#include "core/recipe.h"
#include "cpu/isa.h"

namespace tenfold::cpu {

// For outputs whose indices have just been written: fetches the elements at them, while they are
// still in cache. A rank does not tell -0 from +0, so the reducer's state could not give them.
void write_found(const Plan& plan, const Recipe& recipe, Isa isa, int64_t first, int64_t count);

}  // namespace tenfold::cpu
