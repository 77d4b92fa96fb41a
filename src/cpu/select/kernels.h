// The vector loops of selection. They compare keys: signed integers in the order of the elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/isa.h"
#include "tenfold/dtype.h"

namespace tenfold::cpu {

// Kernels load and store whole vectors, so an array of keys needs this many spare entries.
inline constexpr int64_t kPadding = 32;

// How an element's bits become its key. Narrow elements are sign-extended first.
struct KeyRule {
  int64_t flip = 0;  // XORed in first; it orders unsigned integers, or reverses an order
  // The rest is for floats.
  int64_t top = 0;          // see FloatFormat
  int64_t nan = 0;          // the key of every NaN
  bool ties_zeros = false;  // otherwise -0 is below +0
};

// Elements side by side, at any alignment. Memory may be read on to `limit`.
struct Run {
  const std::byte* data;
  int64_t count;
  const std::byte* limit;
  bool is_stream = false;  // what follows it in memory is worth prefetching
};

template <class Key>
Run run_of(const Key* keys, int64_t count) {
  return {.data = reinterpret_cast<const std::byte*>(keys),
          .count = count,
          .limit = reinterpret_cast<const std::byte*>(keys + count + kPadding)};
}

// How many keys of a run lie below some bounds, how many within them, and how many are NaNs'.
struct Sifted {
  int64_t below;
  int64_t inside;
  int64_t nans;
};

// The loops that read elements. Key is int64_t for 64-bit elements, and else int32_t.
template <class Key>
struct ElementKernels {
  // Returns the number of NaNs.
  int64_t (*to_keys)(const KeyRule& rule, const Run& run, Key* keys);

  // The same for a band of columns, whose rows are `pitch` bytes apart. It counts for each column.
  void (*to_band)(const KeyRule& rule, const std::byte* first, int64_t pitch, int64_t rows,
                  Key* band, Key* nans);

  // Stores the keys above the threshold, and their positions, which count from `first`. Returns how
  // many there are.
  int64_t (*collect)(const KeyRule& rule, const Run& run, Key threshold, int64_t first, Key* keys,
                     int64_t* positions);

  // The greatest key of each `group` elements, a power of two. The run is of whole groups, and of
  // whole cache lines. `spare` has room for it.
  void (*maxima)(const KeyRule& rule, const Run& run, int64_t group, Key* keys, std::byte* spare);

  // Stores the keys from `low` to `high`, unless `inside` is null.
  Sifted (*sift)(const KeyRule& rule, const Run& run, Key low, Key high, Key* inside);
};

struct Comparator {
  uint16_t low;
  uint16_t high;
};

struct Sides {
  int64_t left;
  int64_t right;
};

inline constexpr int64_t kMostRankedByCounting = 192;

// The loops on keys in scratch.
template <class Key>
struct SelectKernels {
  // A band is a matrix of this many columns, each of which is an output.
  int64_t band_width;

  // Leaves the keys below `low` at the front, and copies those above `high` to `right`.
  Sides (*partition)(Key* keys, int64_t count, Key low, Key high, Key* right);

  // Finds the keys that a sort would put at some ranks, which must not descend. It uses up the
  // keys, and as many spare ones.
  void (*select)(Key* keys, int64_t count, Key* spare, std::span<const int64_t> ranks, Key* found);

  // The place of each key in a stable descending order. No key is the lowest that Key can hold.
  void (*rank_by_counting)(const Key* keys, int64_t count, Key* places);

  void (*sort_band)(Key* band, std::span<const Comparator> network);

  // For each column, the first row with its greatest key, or -1 if none is above the threshold.
  void (*find_in_band)(const Key* band, int64_t rows, Key threshold, Key* found);
};

template <class Key>
const ElementKernels<Key>& element_kernels(DType dtype, Isa isa);

template <class Key>
const SelectKernels<Key>& select_kernels(Isa isa);

}  // namespace tenfold::cpu
