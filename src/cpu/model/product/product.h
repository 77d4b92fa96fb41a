// A product of two matrices on one thread. Each output is one chain of fused multiply-adds along
// the depth, from +0, so no choice of blocks changes a bit of it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/isa.h"
#include "tenfold/dtype.h"

namespace tenfold::cpu {

struct Matrix {
  // What lies from this element on.
  Matrix from(int64_t row, int64_t column) const {
    if (data == nullptr) return *this;
    return {data + row * row_stride + column * column_stride, dtype, row_stride, column_stride};
  }
  Matrix transposed() const { return {data, dtype, column_stride, row_stride}; }
  bool has_runs_in_rows() const { return column_stride == size_of(dtype); }
  bool has_runs_in_columns() const { return row_stride == size_of(dtype); }
  std::byte* writable() const { return const_cast<std::byte*>(data); }  // only for results

  const std::byte* data = nullptr;
  DType dtype = DType::kFloat32;
  int64_t row_stride = 0;  // in bytes
  int64_t column_stride = 0;
};

// out = a b + bias. The arithmetic is float64 if `out` is, and otherwise float32.
struct Product {
  Product part(int64_t row, int64_t row_count, int64_t column, int64_t column_count) const {
    Product block = *this;
    block.a = a.from(row, 0);
    block.b = b.from(0, column);
    block.bias = bias.from(row, column);
    block.out = out.from(row, column);
    block.goes_on = goes_on || column + column_count < columns;
    block.rows = row_count;
    block.columns = column_count;
    return block;
  }

  Matrix a;
  Matrix b;
  Matrix bias = {};  // may have no data
  Matrix out;
  int64_t rows;
  int64_t depth;
  int64_t columns;
  // `out` is then aligned, has the arithmetic's type and rows padded to whole cache lines, and
  // gets no bias.
  bool into_scratch = false;
  bool continues = false;  // the chains begin with what that scratch holds
  bool goes_on = false;    // b has more columns, which are worth fetching
};

// Up to this many rows, b is read where it lies, and memory sets the pace.
inline constexpr int64_t kFewRows = 8;
// Up to this many, it is packed, but memory still matters.
inline constexpr int64_t kSomeRows = 64;

// The kernels go through a product in blocks of about this size. The packed part of b stays in the
// second-level cache.
inline constexpr int64_t kBlockRows = 528;
inline constexpr int64_t kBlockRowBytes = 1024;
inline constexpr int64_t kBlockDepth = 384;
inline constexpr int kTileRows = 6;         // its sums take three quarters of the registers
inline constexpr int64_t kStagedRows = 48;  // of a

inline constexpr int64_t kProductScratchBytes =
    (kBlockDepth + kBlockRows) * kBlockRowBytes + kStagedRows * (kBlockDepth + 16) * 8;

using Multiply = void (*)(const Product& product, std::byte* scratch);

Multiply multiplier(DType out, Isa isa);

}  // namespace tenfold::cpu
