// unique() and get_unique_indices() on the CPU, for arguments that have been checked.
#pragma once

#include "core/unique_plan.h"

namespace tenfold::cpu {

Unique unique(const UniquePlan& plan, const UniqueOptions& options, const Context& context,
              detail::UniqueTuning& tuning);

UniqueIndices get_unique_indices(const UniquePlan& plan, const UniqueIndicesOptions& options,
                                 const Context& context, detail::UniqueTuning& tuning);

}  // namespace tenfold::cpu
