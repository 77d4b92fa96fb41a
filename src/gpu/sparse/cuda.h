// The sparse functions on a CUDA device. Only a build with CUDA defines this.
#pragma once

#include "sparse/plan.h"

namespace tenfold::sparse {

Outcome run_on_cuda(const Plan& plan, const Context& context);

}  // namespace tenfold::sparse
