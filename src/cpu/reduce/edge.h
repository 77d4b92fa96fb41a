// The kernels' rare cases, kept out of their loops. Each calls the kernel again on simpler work.
// Loads that would cross the input's end are made from a copy.
#pragma once

#include "cpu/reduce/kernels.h"

namespace tenfold::cpu {

// This wraps for scratch memory beyond the limit, which always has room.
inline uintptr_t room_before(const std::byte* limit, const std::byte* from) {
  return reinterpret_cast<uintptr_t>(limit) - reinterpret_cast<uintptr_t>(from);
}

// Fills `to` with what lies at `from`, and with zeros from the limit on. Returns `to`.
const std::byte* copy_up_to(const std::byte* limit, const std::byte* from, std::byte* to,
                            size_t bytes);

// One vector of one leaf, whose first row is at `first` plus its offset.
void columns_at_edge(decltype(Kernels::columns) kernel, const Recipe& recipe, const Columns& work,
                     const std::byte* first, size_t bytes, const Stack& stack);

// One vector of a batch that the reducer has declined.
void columns_leaf_by_leaf(decltype(Kernels::columns) kernel, const Recipe& recipe,
                          const Columns& work, const std::byte* first, int64_t leaves,
                          const Stack& stack);

// The partial leaf of one repeat of `lanes` rows.
void rows_at_edge(decltype(Kernels::across_rows) kernel, const Recipe& recipe, const Rows& work,
                  int64_t first_row, int lanes, int64_t repeat, const Stack& stack);

}  // namespace tenfold::cpu
