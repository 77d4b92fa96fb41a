// The parts of a merge of two ordered lists of keys.
#pragma once

#include "cpu/sparse/pieces.h"

namespace tenfold::sparse {

// Each step of a merge waits for the last one's load, so a thread takes turns between several.
inline constexpr int kLanes = 3;

using Cut = Pair;  // places in both lists

// After about so many keys of the merged lists, and never between equal ones.
template <class Keys>
Cut cut_after(int64_t keys, const Keys& a, const Keys& b, Cut end) {
  const int64_t least = std::max<int64_t>(0, keys - end.second);
  const int64_t i = least + bisect(std::min(keys, end.first) - least, [&](int64_t step) {
                      return a[least + step] <= b[keys - least - step - 1];
                    });
  const int64_t j = keys - i;
  return {i, j + (i > 0 && j < end.second && a[i - 1] == b[j])};
}

// Cuts never step back, even if another thread makes the keys do so.
inline Cut no_earlier(Cut cut, Cut last) {
  return {std::max(cut.first, last.first), std::max(cut.second, last.second)};
}

struct Lane {
  Cut at;
  Cut end;
  Pair* out;
};

// No branch and no store's address depends on the keys, so no step waits for another lane's.
template <size_t... kLane>
[[gnu::noinline]] void advance(const int64_t* a, const int64_t* b, Lane* lanes,
                               std::index_sequence<kLane...> /*lanes*/) {
  std::array at{lanes[kLane].at...};
  while (const int64_t steps = std::min({kMarks, lanes[kLane].end.first - at[kLane].first...,
                                         lanes[kLane].end.second - at[kLane].second...})) {
    std::array<std::array<Pair, kMarks>, sizeof...(kLane)> trail;
    std::array<uint64_t, sizeof...(kLane)> marks{};
    for (int64_t step = 0; step < steps; ++step) {
      const auto take_step = [&](size_t lane) {
        auto& [i, j] = at[lane];
        const int64_t x = a[i];
        const int64_t y = b[j];
        trail[lane][step] = {i, j};
        marks[lane] = 2 * marks[lane] + (x == y);
        i += x <= y;
        j += y <= x;
      };
      (take_step(kLane), ...);
    }
    (for_each_mark(marks[kLane], steps,
                   [&](int step) { *lanes[kLane].out++ = trail[kLane][step]; }),
     ...);
  }
  ((lanes[kLane].at = at[kLane]), ...);
}

// Takes each lane to its end, and writes the places of the equal keys that it meets.
inline void merge_lanes(const int64_t* a, const int64_t* b, std::array<Lane, kLanes>& lanes) {
  advance(a, b, lanes.data(), std::make_index_sequence<kLanes>());
  for (Lane& lane : lanes) advance(a, b, &lane, std::index_sequence<0>());
}

}  // namespace tenfold::sparse
