// The order of every reduction, as plain scalar code. Each kernel gives this function's bits.
#pragma once

#include <bit>
#include <cstdint>

namespace tenfold {

// A leaf is this many consecutive elements. The reducer combines them in adjacent pairs, in the
// input's own arithmetic, and turns the outcome into its wider state.
inline constexpr int kLeaf = 8;

// Where `count` elements divide: the left part is the largest power of two that leaves a right one.
constexpr int64_t left_count(int64_t count) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(count - 1)));
}

// The state of the `count` elements from `begin`. `leaf(begin, count)` gives that of a single leaf.
//
// This is the perfect binary tree over logical positions, less the subtrees past the end. Any
// aligned run of 2^k elements is a subtree, so a back end may hand such runs to vector lanes or
// threads as it likes.
template <class Reducer, class Leaf>
auto reduce_in_order(const Reducer& reducer, const Leaf& leaf, int64_t begin, int64_t count)
    -> decltype(leaf(begin, 0)) {
  if (count <= kLeaf) return leaf(begin, static_cast<int>(count));
  const int64_t left = left_count(count);
  return reducer.merge(reduce_in_order(reducer, leaf, begin, left),
                       reduce_in_order(reducer, leaf, begin + left, count - left));
}

}  // namespace tenfold
