// Finds the matrices of an operand whose leading axes are a batch.
#pragma once

#include "core/layout.h"
#include "cpu/model/product/product.h"

namespace tenfold::cpu {

// The one that goes with matrix `index` of the result. Along an axis where the operand is shorter,
// each of its matrices serves a run of the result's: that is broadcasting, and also shared heads.
inline Matrix matrix_of(const Operand& operand, const Operand& out, int64_t index) {
  const size_t rank = out.shape.size();
  const size_t missing = rank - operand.shape.size();
  const std::byte* data = operand.data;
  for (size_t axis = rank - 2; axis-- > missing && index > 0; index /= out.shape[axis]) {
    const int64_t run = out.shape[axis] / operand.shape[axis - missing];
    data += index % out.shape[axis] / run * operand.strides[axis - missing];
  }
  return {data, operand.dtype, operand.stride_along(rank - 2, out),
          operand.stride_along(rank - 1, out)};
}

inline int64_t rows_of(const Operand& operand) { return operand.shape[operand.shape.size() - 2]; }
inline int64_t columns_of(const Operand& operand) { return operand.shape.back(); }

// Roughly what one core takes. Reading b costs as much as some rows do.
inline double cycles_of_product(int64_t rows, int64_t depth, int64_t columns) {
  return static_cast<double>(rows + 6) * static_cast<double>(depth + 8) *
             static_cast<double>(round_up(columns, 16)) / 24 +
         500;
}

}  // namespace tenfold::cpu
