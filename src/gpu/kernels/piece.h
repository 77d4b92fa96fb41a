// From a thread's adjacent leaves, as they lie in memory, to their state.
#pragma once

#include "gpu/kernels/prelude.h"

namespace tenfold::TENFOLD_TARGET {

// The perfect tree over state_of(kFirst) and those after it.
template <int kFirst, int kCount, class StateOf, class Merge>
TENFOLD_DEVICE auto in_pairs(const StateOf& state_of, const Merge& merge) {
  if constexpr (kCount == 1) {
    return state_of(kFirst);
  } else {
    const auto left = in_pairs<kFirst, kCount / 2>(state_of, merge);
    return merge(left, in_pairs<kFirst + kCount / 2, kCount / 2>(state_of, merge));
  }
}

template <class Format, class Reducer, class Leaves>
TENFOLD_DEVICE OneState<Reducer> state_of_whole(const Reducer& reducer, const Leaves& leaves,
                                                int64_t position) {
  return in_pairs<0, Leaves::kSize>(
      [&](int i) {
        return state_of_stored<Format>(reducer, leaves[i], {position + i * kLeaf, kLeaf});
      },
      [&](const auto& a, const auto& b) { return reducer.merge(a, b); });
}

// A search ranks a leaf sooner than it finds the place of that rank, so it looks in just one.
template <class Format, class T, bool kFloat, class Measure, class Leaves>
requires(Leaves::kSize > 2) TENFOLD_DEVICE OneState<Search<T, kFloat, Measure>> state_of_whole(
    const Search<T, kFloat, Measure>& search, const Leaves& leaves, int64_t position) {
  const auto rank_of = [&](int i) {
    return search.best_rank(decoded<Format, Search<T, kFloat, Measure>>(leaves[i]));
  };
  auto best_leaf = leaves[0];
  auto best = rank_of(0);
  int begin = 0;
  TENFOLD_UNROLL
  for (int i = 1; i < Leaves::kSize; ++i) {
    const auto rank = rank_of(i);
    best_leaf = chosen(best < rank, leaves[i], best_leaf);
    begin = best < rank ? i * kLeaf : begin;
    best = greater(best, rank);
  }
  return state_of_stored<Format>(search, best_leaf, {position + begin, kLeaf});
}

// The census needs no order, so all of the leaves share one.
template <class Format, class T, class Leaves>
TENFOLD_DEVICE OneState<Statistics<T>> state_of_whole(const Statistics<T>& stats,
                                                      const Leaves& leaves, int64_t position) {
  Counter<Scalar<T>> counter;
  counter.clear();
  const auto sums = in_pairs<0, Leaves::kSize>(
      [&](int i) {
        const auto x = decoded<Format, Statistics<T>>(leaves[i]);
        stats.count_leaf(counter, x, {i * kLeaf, kLeaf}, stats.masked);
        return stats.sums_of_leaf(x, kLeaf);
      },
      [&](const auto& a, const auto& b) { return stats.merge_sums(a, b); });
  return joined(sums, counter.census(position));
}

// Of the place's count alone. It ends a row, so it is a loop, with the code for a leaf just once.
template <class Format, int kLeaves, class Reducer, class Words>
TENFOLD_DEVICE OneState<Reducer> state_of_part(const Reducer& reducer, Words words, Place place) {
  static_assert(kLeaves <= 4 || !Reducer::kOrdered);
  constexpr bool kTwoPairs = Reducer::kOrdered && kLeaves > 2;
  constexpr int kLeafWords = Words::kSize / kLeaves;
  OneState<Reducer> first_pair{};
  OneState<Reducer> latest{};
  TENFOLD_KEEP_LOOP
  for (int leaf = 0;; ++leaf) {
    const int rest = place.count - leaf * kLeaf;
    const auto state = state_of_stored<Format>(
        reducer, reinterpreted<Leaf<typename Format::Stored, Reducer::kParts>>(words),
        {place.position + leaf * kLeaf, least_of(kLeaf, rest)});
    const bool begins_second = kTwoPairs && leaf == 2;
    if (begins_second) first_pair = latest;
    latest = leaf == 0 || begins_second ? state : reducer.merge(latest, state);
    if (rest <= kLeaf || leaf + 1 == kLeaves)
      return kTwoPairs && leaf >= 2 ? reducer.merge(first_pair, latest) : latest;
    // The next leaf moves up, so that no index is a variable.
    TENFOLD_UNROLL
    for (int i = kLeafWords; i < Words::kSize; ++i) words[i - kLeafWords] = words[i];
  }
}

}  // namespace tenfold::TENFOLD_TARGET
