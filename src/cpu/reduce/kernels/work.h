// What a kernel is given: where its elements lie, and where its states go.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "core/axes.h"
#include "core/order.h"

namespace tenfold::cpu {

// No kernel has more lanes than this. A kernel may touch states, tallies and row pointers up to the
// next multiple of its lanes.
inline constexpr int64_t kMaxLanes = 64;

// The arrays that a kernel can read side by side, indexed by their Role.
inline constexpr std::array kOperands{kInput, kMask};

template <class T>
using PerOperand = std::array<T, kOperands.size()>;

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

// For each lane, how many elements were kept, and the position of the first. Only a search needs
// the position. Both are null where nothing is counted.
struct Tallies {
  static constexpr int64_t kNoFirst = INT64_MAX / 2;

  Tallies from_lane(int64_t lane) const {
    return {kept != nullptr ? kept + lane : nullptr, first != nullptr ? first + lane : nullptr};
  }

  void clear(int64_t lanes) const {
    if (kept != nullptr) std::fill_n(kept, lanes, 0.0);
    if (first != nullptr) std::fill_n(first, lanes, kNoFirst);
  }

  // Adds tallies whose positions count from `distance` elements later.
  void add(Tallies more, int64_t lanes, int64_t distance = 0) const {
    for (int64_t i = 0; i < lanes && kept != nullptr; ++i) kept[i] += more.kept[i];
    for (int64_t i = 0; i < lanes && first != nullptr; ++i) {
      first[i] = std::min(first[i], more.first[i] + distance);
    }
  }

  double* kept = nullptr;
  int64_t* first = nullptr;
};

// The tree of core/order.h, built from the left like a binary counter: level k holds the state of a
// whole subtree of 2^k leaves exactly when bit k of `leaves` is set.
struct Stack {
  States level(int index) const { return bottom.from(index * level_bytes); }
  int64_t position_of(int64_t leaf) const { return position + (leaf - leaves) * kLeaf; }

  // The same stack from this lane on, as it will be at this leaf.
  Stack at(int64_t lane, int64_t state_bytes, int64_t leaf) const {
    return {.bottom = bottom.from(lane * state_bytes),
            .level_bytes = level_bytes,
            .leaves = leaf,
            .position = position_of(leaf),
            .tallies = tallies.from_lane(lane)};
  }

  void advance(int64_t more_leaves, int64_t elements) {
    leaves += more_leaves;
    position += elements;
  }

  States bottom;
  int64_t level_bytes;
  int64_t leaves = 0;
  int64_t position = 0;  // of the next element
  Tallies tallies = {};  // a kernel that skips adds to them
};

// A costly reducer takes wide columns in strips of this many vectors; see columns-inl.h.
inline constexpr int64_t kStripVectors = 64;

// How far ahead the column kernel prefetches in each listed row: in leaves at most, and in bytes.
inline constexpr int64_t kListedAhead = 8;
constexpr int64_t listed_bytes_ahead(int64_t row_bytes) {
  return std::min<int64_t>(768, (kListedAhead - 1) * row_bytes);
}

// Work for the column kernel. A segment is `width` outputs that lie side by side, and lane
// s * width + c takes element c of each row of segment s.
struct Columns {
  struct Operand {
    // For `rows` rows that are `stride` bytes apart.
    void space_evenly(const std::byte* const* starts, int64_t stride, int64_t rows,
                      const std::byte* end) {
      segments = starts;
      for (int64_t k = 0; k < kLeaf; ++k) row_offsets[k] = k < rows ? k * stride : 0;
      furthest = std::max<int64_t>(0, (std::min<int64_t>(rows, kLeaf) - 1) * stride);
      leaf_step = kLeaf * stride;
      limit = end;
    }

    // Makes the first row stand in for all but the first `rows`, which may not be there.
    void keep_rows(int64_t rows) {
      std::fill(row_offsets.begin() + rows, row_offsets.end(), row_offsets[0]);
      furthest = std::ranges::max(row_offsets);
    }

    void move_to_partial_leaf(int64_t leaf, int64_t rows) {
      for (int64_t& offset : row_offsets) offset += leaf * leaf_step;
      keep_rows(rows);
    }

    const std::byte* const* segments = nullptr;  // null for a mask that is not there
    // From a segment to the rows of the first leaf. All eight can be read, even with fewer rows.
    std::array<int64_t, kLeaf> row_offsets;
    int64_t furthest = 0;   // the offset that comes nearest to the limit
    int64_t leaf_step = 0;  // from one leaf to the next
    const std::byte* limit = nullptr;
  };

  PerOperand<Operand> operands;
  int64_t segment_count = 1;
  int64_t width;
  int64_t rows;
  bool compact = false;        // the rows are short and lie back to back
  bool from_memory = false;    // they are not likely to be in cache
  bool beyond_caches = false;  // not even in its last level
  bool prefetch = false;       // the rows are too short for the hardware to follow
  bool in_one_stream = false;  // compact rows are best read in order, a leaf at a time
  int64_t next_step = 0;       // from the last leaf to what will be read after it
  // Where the input's rows lie, if not at even steps: the offsets of a leaf for each segment, then
  // those of the next leaves, and then kListedAhead more to prefetch. None is near a limit.
  const int64_t* listed = nullptr;
  std::byte* sheets = nullptr;  // room for those of kStripVectors, or null
};

// Work for the row kernels. Lane r * count + i takes the `length` elements that begin at
// rows[i] + offset + r * step, for each r below `repeats`. With more than one repeat, `count` is a
// multiple of the kernel's lanes.
struct Rows {
  struct Operand {
    const std::byte* const* rows = nullptr;  // null for a mask that is not there
    int64_t offset = 0;
    int64_t step = 0;
    const std::byte* limit = nullptr;
  };

  PerOperand<Operand> operands;
  int64_t count;
  int64_t repeats = 1;
  int64_t length = 0;
  int64_t prefetch = 0;  // how many bytes past an element lies one that will soon be needed, or 0
  bool compact = false;  // the rows are tiny and adjacent, and the memory after them comes next
  bool in_one_stream = false;  // the rows are fetched in the order of memory, and not in turns
  bool one_by_one = false;     // and each is reduced before the next
};

// Work for the kernel of short runs. Run i has the elements from starts[i] up to starts[i + 1].
// `count` is a multiple of the kernel's lanes, and kLongestShortRun elements can be read at any
// start.
struct Runs {
  const std::byte* data;
  const int64_t* starts;
  int64_t count;
  int64_t prefetch;  // as in Rows
};

inline constexpr int64_t kMostRuns = 1024;
inline constexpr int64_t kLongestShortRun = 15 * kLeaf;

// Work for the kernels that finish their own outputs, which have few elements each. There must be
// at least a vector of them. Element k of output i lies at from + i * output_step + k *
// element_step.
struct Few {
  const std::byte* from;
  int64_t output_step;
  int64_t element_step;
  int64_t count;
  bool from_memory;
  std::array<std::byte*, 2> results;  // each is dense, and in the recipe's dtype
};

// The most elements that they take.
inline constexpr int64_t kFewInRow = kLeaf;
inline constexpr int64_t kFewInColumn = 4 * kLeaf;

// How many bytes can be read at `from`. A null limit stands for scratch memory, which always has
// room; the difference then wraps to a huge number, as it does for any scratch past a real limit.
inline uintptr_t room_before(const std::byte* limit, const std::byte* from) {
  return reinterpret_cast<uintptr_t>(limit) - reinterpret_cast<uintptr_t>(from);
}

// How many loads of `bytes`, each `step` bytes after the last, fit in this room, up to `most`.
inline int64_t steps_within(uintptr_t room, uintptr_t bytes, int64_t step, int64_t most) {
  if (room < bytes || most == 0) return 0;
  // With a falling step the first load is the nearest to the limit.
  const auto reach = static_cast<uintptr_t>(std::max<int64_t>(step, 0));
  return room - bytes >= reach * (most - 1) ? most
                                            : static_cast<int64_t>((room - bytes) / reach) + 1;
}

}  // namespace tenfold::cpu
