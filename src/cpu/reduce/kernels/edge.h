// The kernels' rare cases, kept out of their loops. Each calls the kernel again on simpler work. A
// load that would cross the end of an array is made from a copy.
#pragma once

#include "cpu/reduce/kernels/kernels.h"

namespace tenfold::cpu {

// Fills `to` with what lies at `from`, and with zeros from the limit on. Returns `to`.
const std::byte* copy_up_to(const std::byte* limit, const std::byte* from, std::byte* to,
                            size_t bytes);

// Where one vector of a column kernel's work begins.
struct ColumnSpot {
  int64_t segment;
  int64_t leaf;
  int64_t column;
};

// One vector of `lanes` columns, for one leaf.
void columns_at_edge(Kernels::OnColumns kernel, const Recipe& recipe, const Columns& work,
                     ColumnSpot spot, int lanes, const Stack& stack);

// How many of the whole leaves can be read in vectors of `lanes` with no need to mind the limits.
int64_t leaves_within_limits(const Recipe& recipe, const Columns& work, int lanes);

// The partial leaf at the end of `lanes` rows, in one repeat.
void rows_at_edge(Kernels::OnRows kernel, const Recipe& recipe, const Rows& work, int64_t first_row,
                  int lanes, int64_t repeat, const Stack& stack);

}  // namespace tenfold::cpu
