// The small routes: the whole call is one panel and one piece, so it needs no schedule, thread or
// heap.
#pragma once

#include "cpu/reduce/job.h"

namespace tenfold::cpu {

// Returns false if it met a NaN that the recipe refuses.
bool reduce_small(const Job& job);

}  // namespace tenfold::cpu
