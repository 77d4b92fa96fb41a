// Hands a piece of work to the kernel that suits it, and advances the stack.
#pragma once

#include "cpu/reduce/job.h"

namespace tenfold::cpu {

// `whole` says that the rows hold all the elements that the stack will get.
inline RowKernel choose_row_kernel(const Kernels& kernels, const Recipe& recipe, int64_t rows,
                                   int64_t length, bool whole) {
  using enum RowKernel;
  const int64_t bytes = length * size_of(recipe.source);
  const int64_t spare_lanes = -rows & (kernels.row_lanes - 1);
  if (kernels.on_rows(kAlong) != nullptr && (bytes >= kernels.long_row_bytes || rows < 4))
    return kAlong;
  // Kernels with a row in each lane waste the lanes that have no row. Kernels that run along a row
  // spend time on joining its lanes. Take the one that loses less.
  if (length >= kernels.shortest_scan && length <= kernels.longest_scan)
    return spare_lanes * bytes > rows * 256 ? kAlong : kScan;
  if (kernels.on_rows(kInOrder) == nullptr || !whole || length > kMaxInOrder) return kAcross;
  if (length >= kernels.in_order_length) return kInOrder;
  // The time to join a row's lanes, as a number of elements that could be read instead.
  const int64_t join = std::min<int64_t>(64 + 2 * length, 384);
  return spare_lanes * length > rows * (join + length / 8) ? kInOrder : kAcross;
}

inline void feed(const Job& job, const Rows& rows, bool whole, Stack& stack) {
  const int64_t at_once = rows.one_by_one ? 1 : rows.count * rows.repeats;
  const RowKernel kernel = choose_row_kernel(job.kernels, job.recipe, at_once, rows.length, whole);
  job.kernels.on_rows(kernel)(job.recipe, rows, stack);
  stack.advance(kernel == RowKernel::kAcross ? divide_up(rows.length, kLeaf) : 1, rows.length);
}

// Uses the columns up. Only the last piece that a stack gets may end within a leaf.
inline void feed(const Job& job, Columns& columns, Stack& stack) {
  const int64_t leaves = columns.rows / kLeaf;
  const int64_t rest = columns.rows % kLeaf;
  if (leaves > 0) {
    columns.rows -= rest;
    job.kernels.columns(job.recipe, columns, stack);
    stack.advance(leaves, columns.rows);
  }
  if (rest == 0) return;
  columns.rows = rest;
  if (columns.listed != nullptr) columns.listed += leaves * columns.segment_count * kLeaf;
  for (Columns::Operand& operand : columns.operands) {
    if (leaves > 0 && operand.segments != nullptr) operand.move_to_partial_leaf(leaves, rest);
  }
  job.kernels.columns(job.recipe, columns, stack);
  stack.advance(1, rest);
}

}  // namespace tenfold::cpu
