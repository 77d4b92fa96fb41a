// The rare last vectors of an input, whose loads would cross its end. They are reduced from a copy.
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
[[gnu::cold]] void columns_at_edge(decltype(Kernels::columns) kernel, const Recipe& recipe,
                                   const Columns& work, const std::byte* first, size_t bytes,
                                   const Stack& stack);

// The partial leaf of `lanes` rows, at `offset` from each.
[[gnu::cold]] void rows_at_edge(decltype(Kernels::across_rows) kernel, const Recipe& recipe,
                                const Rows& work, const std::byte* const* rows, int lanes,
                                int64_t offset, const Stack& stack);

}  // namespace tenfold::cpu
