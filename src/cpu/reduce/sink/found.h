// The values that go with a search's indices.
#pragma once

#include "cpu/reduce/job.h"

namespace tenfold::cpu {

// Fetches the element that each of `count` indices names, and writes them side by side as the
// recipe's first result. With more indices than outputs, as groups have, the outputs come round
// again.
void find_values(const Plan& plan, const Recipe& recipe, Isa isa, Stretch outputs, int64_t count,
                 const int64_t* indices, std::byte* to);

}  // namespace tenfold::cpu
