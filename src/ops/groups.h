// The checks of a call's ids and offsets that need not read them. group_count() is public.
#pragma once

#include "core/layout.h"
#include "core/result.h"

namespace tenfold {

// Throws unless the options for groups suit each other and these axes of an array.
void check_grouping(std::span<const int64_t> shape, AxisSet reduced, const Options& options);

// The name of whichever of `by` and `offsets` is given.
inline const char* grouping_name(const Options& options) { return options.by ? "by" : "offsets"; }

}  // namespace tenfold
