// The small routes: the whole call is one panel and one piece, so it needs no schedule, thread or
// heap.
#pragma once

#include "cpu/reduce/job.h"
#include "cpu/reduce/reduce.h"

namespace tenfold::cpu {

Outcome reduce_small(const Job& job);

}  // namespace tenfold::cpu
