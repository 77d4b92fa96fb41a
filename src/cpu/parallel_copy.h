// A strided copy that is shared between threads if it is large.
#pragma once

#include <span>

#include "cpu/copy.h"
#include "tenfold/context.h"

namespace tenfold::cpu {

// How many threads copy this many elements.
int copy_threads(int64_t count, const Context& context);

// No extent may be empty, and the two arrays must not overlap.
void copy_in_parallel(std::span<const Extent> extents, int element_bytes, const Context& context,
                      std::byte* to, const std::byte* from);

}  // namespace tenfold::cpu
