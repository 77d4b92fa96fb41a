// The two steps that all counting sorts share.
#pragma once

#include <utility>

#include "cpu/copy.h"

namespace tenfold::cpu {

// Replaces each count by the sum of those before it, and returns the sum of all.
template <class T>
T counts_to_starts(T* counts, int64_t size) {
  T total = 0;
  for (int64_t i = 0; i < size; ++i) total += std::exchange(counts[i], total);
  return total;
}

// Stores at the end of one of many lists: too many for the processor to prefetch by itself.
template <class T>
void append(T* place, T value) {
  *place = value;
  __builtin_prefetch(reinterpret_cast<const char*>(place) + kCacheLine, 1);
}

}  // namespace tenfold::cpu
