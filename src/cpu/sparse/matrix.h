// Reads a compressed operand where it lies.
#pragma once

#include "cpu/sparse/backend.h"

namespace tenfold::sparse {

class Matrix {
 public:
  // Throws if the offsets are wrong. The inner indices must be an array.
  Matrix(const CpuBackend& backend, const Side& side, const Lines& form);

  const int64_t* offsets() const { return static_cast<const int64_t*>(offsets_.data()); }

  // Whether the indices are in range, and rise along each line.
  bool is_coalesced(const cpu::Team& team) const;

  bool has_pattern_of(const Matrix& other, const cpu::Team& team) const;

  // Writes line * line_step + index * index_step for `count` entries. With the width of a line and
  // 1, those are their keys; with the strides of a dense operand, their places in it.
  void spell_out(int64_t first, int64_t count, int64_t line_step, int64_t index_step,
                 int64_t* to) const;

  int64_t lines;
  int64_t entries;
  IndexRow inner;

 private:
  Tensor offsets_;
};

// Where each entry of a matrix lies in a dense operand.
struct Places {
  const Matrix& matrix;
  int64_t line_stride;
  int64_t index_stride;
};

}  // namespace tenfold::sparse
