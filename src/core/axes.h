// Lists of strided axes, and how to walk one as if it were flat.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "tenfold/view.h"

namespace tenfold {

// The arrays that an axis steps through.
enum Role : uint8_t { kInput, kMask, kOutput, kWeights, kRoles };

struct Axis {
  int64_t size;
  std::array<int64_t, kRoles> stride;  // in bytes, but see Plan::Target
};

// Outermost first, and never empty: a list with nothing in it is one axis of size 1.
using AxisSpan = std::span<const Axis>;

// The byte offset of a flat index.
inline int64_t offset_of(AxisSpan axes, Role role, int64_t index) {
  int64_t offset = 0;
  for (size_t i = axes.size() - 1; i > 0; --i) {
    offset += index % axes[i].size * axes[i].stride[role];
    index /= axes[i].size;
  }
  return offset + index * axes[0].stride[role];
}

// A run is one sweep of the innermost axis. This is what is left of the one that holds `index`.
inline int64_t rest_of_run(AxisSpan axes, int64_t index) {
  return axes.back().size - (axes.size() == 1 ? index : index % axes.back().size);
}

// Stores `base` plus the offset of each of `count` flat indices, `step` entries apart.
template <class T>
void list_offsets(AxisSpan axes, Role role, int64_t begin, int64_t count, T base, T* list,
                  int64_t step) {
  const size_t last = axes.size() - 1;
  const int64_t stride = axes[last].stride[role];
  std::array<int64_t, kMaxRank> index;
  int64_t offset = 0;
  for (size_t i = last; i > 0; begin /= axes[i--].size) {
    index[i] = begin % axes[i].size;
    offset += index[i] * axes[i].stride[role];
  }
  index[0] = begin;
  offset += begin * axes[0].stride[role];
  while (true) {
    const int64_t run = last == 0 ? count : std::min(count, axes[last].size - index[last]);
    for (int64_t i = 0; i < run; ++i) list[i * step] = base + (offset + i * stride);
    list += run * step;
    if ((count -= run) == 0) return;
    // Counting up saves the divisions, which would outweigh a short run.
    for (size_t i = last; i == last || (i > 0 && index[i] == axes[i].size); --i) {
      offset += axes[i - 1].stride[role] - index[i] * axes[i].stride[role];
      index[i] = 0;
      ++index[i - 1];
    }
  }
}

// Cuts a range of flat indices into boxes. Each is `size` steps of axis `outer`, and the whole of
// every axis inside that one; visit(first index, outer, size) gets them in order.
template <class Visit>
void for_each_box(AxisSpan axes, int64_t begin, int64_t count, const Visit& visit) {
  while (count > 0) {
    size_t outer = axes.size() - 1;
    int64_t unit = 1;
    int64_t index = begin;
    while (outer > 0 && count >= unit * axes[outer].size && index % axes[outer].size == 0) {
      index /= axes[outer].size;
      unit *= axes[outer--].size;
    }
    const int64_t size = std::min(count / unit, rest_of_run(axes.first(outer + 1), index));
    visit(begin, outer, size);
    begin += size * unit;
    count -= size * unit;
  }
}

}  // namespace tenfold
