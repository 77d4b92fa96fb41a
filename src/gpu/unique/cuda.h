// The Thrust code's entry points on a CUDA device. Only a build with CUDA defines them.
#pragma once

#include "core/unique_plan.h"

namespace tenfold::on_cuda {

Unique unique(const UniquePlan& plan, const UniqueOptions& options, const Context& context);

UniqueIndices get_unique_indices(const UniquePlan& plan, const UniqueIndicesOptions& options,
                                 const Context& context);

}  // namespace tenfold::on_cuda
