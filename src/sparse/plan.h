// A sparse call whose shapes and types have been checked. Its indices have not been read yet.
#pragma once

#include <string>

#include "sparse/entries.h"
#include "tenfold/sparse.h"

namespace tenfold::sparse {

using detail::Outcome;
using detail::Task;

// Of a compressed operand, whose coordinates have no array along `dim`.
struct Lines {
  int inner_dim() const { return 1 - dim; }

  int dim;
  int64_t count;
  IndexRow offsets;
};

struct Side {
  const char* name = nullptr;
  const char* hash_name = nullptr;
  bool is_sparse = false;
  Coordinates coordinates = {};
  std::optional<Lines> lines;
  std::optional<IndexRow> hashes;
  Values values = {};
  Array<int64_t, kMaxRank> dense_strides = {};  // of a dense operand, along the sparse dimensions
  DType dtype = {};                             // that its values are cast to
};

struct Plan {
  explicit Plan(const detail::Call& call);

  int64_t words() const { return static_cast<int64_t>(word_ends.size()); }
  Dims values_shape(int64_t count) const;
  // Whether a result of so many entries has indices of int32.
  bool has_narrow_indices(int64_t count) const;

  Task task;
  bool distributive;
  std::array<Side, 2> sides;
  size_t lead;  // the operand whose indices the result takes
  Device device;
  Dims shape;  // of the result
  int sparse_rank = 0;
  std::optional<int> compressed_dim;  // of the result, if it is compressed
  Dims word_ends;  // the sparse dimensions, cut into stretches of at most 2^63 cells
};

[[noreturn]] void refuse_index(const Side& side, int64_t position, int dim, int64_t index);
[[noreturn]] void refuse_offset(const Side& side, int64_t line, int64_t offset);
[[noreturn]] void refuse_hash(const Side& side, int64_t position, int64_t expected, int64_t hash);
[[noreturn]] void refuse_pairs(int64_t pairs, int64_t most_bytes);

// Counts of pairs stop growing here.
inline constexpr int64_t kMostPairs = int64_t{1} << 61;

}  // namespace tenfold::sparse
