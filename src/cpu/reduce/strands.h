// The route for long lines that run across memory.
#pragma once

#include "cpu/reduce/job.h"
#include "cpu/reduce/tuning.h"
#include "tenfold/context.h"

namespace tenfold::cpu {

void reduce_strands(const Job& job, int workers, const Context& context, const Tuning& tuning);

}  // namespace tenfold::cpu
