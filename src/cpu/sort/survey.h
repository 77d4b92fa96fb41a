// Measures the first words of keys.
#pragma once

#include "cpu/sort/window.h"
#include "cpu/team.h"

namespace tenfold::cpu {

// Merges what bound(begin, end) gives for parts of [0, count).
template <class Bound>
Bounds merge_bounds(int64_t count, const Team& team, const Bound& bound) {
  const Split split = team.split(count);
  if (split.parts == 1) return bound(0, count);
  const Scratch<Bounds> parts(split.parts, team.context);
  team.run(split,
           [&](int64_t part, int64_t begin, int64_t end) { parts[part] = bound(begin, end); });
  for (int64_t part = 1; part < split.parts; ++part) parts[0].merge(parts[part]);
  return parts[0];
}

Bounds find_bounds(const ItemKeys& keys, const Team& team);

// The exact window of the bounds, or a much narrower one if only the two extremes lie far out, as
// an id that stands for padding or a NaN does. A sample decides whether that is worth a pass.
Window narrowest_window(const ItemKeys& keys, const Bounds& bounds, const Team& team);

}  // namespace tenfold::cpu
