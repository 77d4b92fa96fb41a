// The reference for the CPU's kernels: core/order.h applied to each row in turn, one element at a
// time. It shares the reducers' arithmetic and the casts with the driver, and nothing else.
#pragma once

#include <span>

#include "core/recipe.h"

namespace tenfold::testing {

// A row for each output, with no gaps. `flags` is empty if there is no mask.
struct Matrix {
  std::span<const std::byte> elements;
  std::span<const std::byte> flags;
  int flag_bytes;
};

// Writes dense results. Returns false if it met a NaN that the recipe refuses.
bool reduce_by_definition(const Matrix& matrix, const Recipe& recipe,
                          std::span<const MutableView> outs);

}  // namespace tenfold::testing
