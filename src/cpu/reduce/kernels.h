// What the target-independent code sees of a reducer's vector kernels.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "core/layout.h"
#include "core/order.h"
#include "core/recipe.h"
#include "cpu/isa.h"

namespace tenfold::cpu {

// No kernel has more lanes than this. Each may touch states and row pointers up to the next
// multiple of it.
inline constexpr int64_t kMaxLanes = 64;

inline constexpr int64_t kMaxScan = 128;  // so that an index fits an int8_t

// One state per lane, stored as a separate plane for each of the state's members.
struct States {
  template <class T>
  T* plane(int index) const {
    return reinterpret_cast<T*>(data + index * plane_bytes);
  }
  States from(int64_t bytes) const { return {data + bytes, plane_bytes}; }

  std::byte* data;
  int64_t plane_bytes;
};

// A Tally per lane, in the same way.
struct Tallies : States {
  static constexpr int kPlanes = 2;
  static constexpr int kBytes = 8;

  double* kept() const { return plane<double>(0); }
  int64_t* first() const { return plane<int64_t>(1); }
  void set(int64_t lanes, int64_t all_kept, int64_t all_first) const {
    std::fill_n(kept(), lanes, static_cast<double>(all_kept));
    std::fill_n(first(), lanes, all_first);
  }
  Tallies from_lane(int64_t lane) const { return {from(lane * kBytes)}; }
};

// The tree of core/order.h, built from the left like a binary counter: level k holds the state of a
// whole subtree of 2^k leaves exactly when bit k of `leaves` is set.
struct Stack {
  States bottom;
  int64_t level_bytes;
  int64_t leaves = 0;
  int64_t position = 0;  // how many elements they hold

  States level(int index) const { return bottom.from(index * level_bytes); }
  int64_t position_of(int64_t leaf) const { return position + (leaf - leaves) * kLeaf; }

  // The same stack from `bytes` into each plane, as it will be at this leaf.
  Stack at(int64_t bytes, int64_t leaf) const {
    return {bottom.from(bytes), level_bytes, leaf, position_of(leaf)};
  }

  void advance(int64_t more_leaves, int64_t elements) {
    leaves += more_leaves;
    position += elements;
  }
};

// Lane s * width + c takes element c of each row of segment s. The first leaf's rows lie at
// `row_offsets` from a segment, and each further leaf `leaf_step` bytes on.
struct Columns {
  const std::byte* const* segments;
  int64_t segment_count;
  int64_t width;
  std::array<int64_t, kLeaf> row_offsets;  // all readable, even with fewer rows
  int64_t furthest;                        // the offset that comes nearest to the limit
  int64_t leaf_step;
  int64_t rows;   // whole leaves, or less than one
  bool compact;   // the rows are short and lie back to back
  bool prefetch;  // the rows are short, and those after them will be read next
  const std::byte* limit;
  int64_t next_step = leaf_step;  // from the last leaf to what will be read after it
};

// Lane r * count + i takes the `length` elements at rows[i] + offset + r * step, for each r below
// `repeats`. With more than one repeat, `count` is a multiple of the kernel's lanes.
struct Rows {
  const std::byte* const* rows;
  int64_t count;
  int64_t repeats;
  int64_t step;
  int64_t offset;
  int64_t length;
  int64_t prefetch;  // how many bytes past an element lies one that will soon be needed, or 0
  const std::byte* limit;
  bool compact =
      false;  // instead, the rows are tiny and adjacent, and the memory after them is next
};

// Kernels load whole vectors, and so may read past their elements, but never across `limit`. They
// do not advance the stack. Only the last call of a reduction may end within a leaf.
struct Kernels {
  void (*columns)(const Recipe&, const Columns&, const Stack&);
  // A lane to a row, through a transpose.
  void (*across_rows)(const Recipe&, const Rows&, const Stack&);
  // All lanes on one row, whose state counts as one leaf. Null if the reducer needs its order.
  void (*along_rows)(const Recipe&, const Rows&, const Stack&);
  // A search's across_rows for kLeaf to kMaxScan elements, which count as one leaf. Else null.
  void (*scan_rows)(const Recipe&, const Rows&, const Stack&);
  void (*merge)(const Recipe&, States left_and_result, States right, int64_t count);
  // Adds to the positions in states. Null if they hold none.
  void (*move)(const Recipe&, States, int64_t count, int64_t distance);
  // By Field; null for those that the reducer does not give.
  using Finish = void (*)(const Recipe&, States, Tallies, int64_t count, std::byte* values);
  std::array<Finish, kFields> finish;

  int planes;
  int state_bytes;  // of one lane in one plane
  int column_lanes;
  int row_lanes;  // of across_rows
};

inline bool reads_along(const Kernels& kernels, const Recipe& recipe, int64_t rows,
                        int64_t length) {
  // From this many bytes on, reading along a row beats a transpose. A search has more to do at the
  // end of each row.
  const int64_t long_row = recipe.family == Family::kSearch ? 512 : 256;
  return kernels.along_rows != nullptr && (length * size_of(recipe.source) >= long_row || rows < 4);
}

// Calls the row kernel that suits the rows, and advances the stack.
void feed_rows_to(const Kernels& kernels, const Recipe& recipe, const Rows& rows, Stack& stack);

// Joins the subtrees on the stack, from the right.
States collapse(const Kernels& kernels, const Recipe& recipe, const Stack& stack, int64_t lanes);

// Writes one of the recipe's results for each lane to `to`. `values` is room for the reducer's own.
void finish_as(const Kernels& kernels, const Recipe& recipe, size_t result, Isa isa,
               const States& states, const Tallies& tallies, int64_t lanes, std::byte* values,
               std::byte* to);

// Defined in one source file per family, so that they compile in parallel.
template <Family kFamily>
const Kernels& family_kernels(const Recipe& recipe, Isa isa);

}  // namespace tenfold::cpu
