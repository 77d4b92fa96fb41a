// The routes for outputs of a few elements. One kernel goes from the input to the results, so they
// need no loader, fold or stack.
#pragma once

#include "cpu/reduce/job.h"
#include "cpu/reduce/tuning.h"
#include "tenfold/context.h"

namespace tenfold::cpu {

void reduce_few(const Job& job, int workers, const Context& context, const Tuning& tuning);

}  // namespace tenfold::cpu
