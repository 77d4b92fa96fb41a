// Where the indices and values of a sparse operand lie. Host and device code both read these.
#pragma once

#include <cstddef>
#include <cstring>

#include "core/portable.h"
#include "tenfold/view.h"

namespace tenfold::sparse {

// The indices of all entries along one dimension, at any alignment.
struct IndexRow {
  TENFOLD_INLINE int64_t operator[](int64_t position) const {
    return bytes == 4 ? load<int32_t>(position) : load<int64_t>(position);
  }

  template <class Index>
  TENFOLD_INLINE Index load(int64_t position) const {
    const std::byte* from = data + position * stride;
#ifdef __CUDA_ARCH__  // whose memcpy goes a byte at a time
    if (reinterpret_cast<uintptr_t>(from) % sizeof(Index) == 0)
      return *reinterpret_cast<const Index*>(from);
#endif
    Index index;
    memcpy(&index, from, sizeof index);
    return index;
  }

  TENFOLD_INLINE bool allows(int64_t index) const { return static_cast<uint64_t>(index) < size; }

  // For an index that was checked before. If another thread has spoilt it since, this gives 0.
  template <class Index>
  TENFOLD_INLINE Index in_range(Index index) const {
    return allows(index) ? index : 0;
  }

  bool is_array() const {
    return stride == bytes && reinterpret_cast<uintptr_t>(data) % bytes == 0;
  }

  const std::byte* data;
  int64_t stride;
  uint64_t size;  // of the dimension; at most 2^63
  int bytes;
};

struct Coordinates {
  static constexpr int64_t kOutOfRange = -1;

  // The row-major offset over some dimensions, which have at most 2^63 cells.
  TENFOLD_INLINE int64_t offset(int64_t position, int first, int last) const {
    uint64_t offset = 0;
    for (int dim = first; dim < last; ++dim) {
      const int64_t index = rows[dim][position];
      if (!rows[dim].allows(index)) return kOutOfRange;
      offset = offset * rows[dim].size + index;
    }
    return static_cast<int64_t>(offset);
  }
  TENFOLD_INLINE int64_t offset(int64_t position) const { return offset(position, 0, rank); }

  int64_t count;
  int rank;
  Array<IndexRow, kMaxRank> rows;
};

// An operand's values, broadcast to the result's dense shape, whose elements are the columns.
struct Values {
  struct Axis {
    int64_t size;
    int64_t stride;
  };

  TENFOLD_INLINE const std::byte* column(int64_t number) const {
    int64_t offset = 0;
    for (int i = rank - 1; i > 0; --i) {
      offset += number % axes[i].size * axes[i].stride;
      number /= axes[i].size;
    }
    return data + offset + number * axes[0].stride;
  }

  const std::byte* data;
  DType dtype;
  int64_t entry_stride;  // 1 for a dense operand, whose positions are byte offsets
  int rank;              // at least 1
  Array<Axis, kMaxRank> axes;
};

// For each entry of a result, the stored entries of one operand that have its index. A null array
// stands for 0, 1, 2 and so on.
struct Runs {
  static constexpr int64_t kNoGroup = INT64_MIN;

  struct Run {
    int64_t begin;
    int64_t size;
  };

  TENFOLD_INLINE Run operator[](int64_t match) const {
    const int64_t group = groups != nullptr ? groups[match] : match;
    if (group == kNoGroup) return {0, 0};
    if (starts == nullptr) return {group, 1};
    return {starts[group], starts[group + 1] - starts[group]};
  }

  // Whether each match is the entry of its own number.
  bool are_entries() const {
    return groups == nullptr && starts == nullptr && positions == nullptr;
  }

  TENFOLD_INLINE int64_t position(int64_t place) const {
    return positions != nullptr ? positions[place] : place;
  }
  TENFOLD_INLINE int64_t first(int64_t match) const { return position((*this)[match].begin); }

  const int64_t* groups;     // of each match
  const int64_t* starts;     // of each group among the positions, and then their end
  const int64_t* positions;  // by index, and then in stored order
};

struct Places;

struct Source {
  Values values;
  Runs runs;
  const Places* places = nullptr;  // on the CPU, these may give the groups a few at a time
};

// The first number below `count` that is not before the one sought, or else `count`.
template <class IsBefore>
TENFOLD_INLINE int64_t bisect(int64_t count, const IsBefore& is_before) {
  int64_t low = 0;
  while (count > 0) {
    const int64_t half = count / 2;
    low += is_before(low + half) ? count - half : 0;
    count = half;
  }
  return low;
}

}  // namespace tenfold::sparse
