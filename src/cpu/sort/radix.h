// Sorts records on one thread, best when they fit its cache.
#pragma once

#include "cpu/sort/kernels.h"
#include "cpu/sort/records.h"

namespace tenfold::cpu {

inline constexpr int64_t kMostSortedAlone = UINT32_MAX;

// Takes linear time and allocates nothing. `spare` has room for as many records.
void sort_alone(Segment segment, Record* spare, const KeyKernels& kernels);

// A record whose code most of the others seem to share, or null.
const Record* find_dominant(Segment segment);

}  // namespace tenfold::cpu
