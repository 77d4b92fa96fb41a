// What the choices of a route and of a schedule need to know about a call's layout.
#pragma once

#include <bit>
#include <cstdlib>

#include "cpu/reduce/job.h"
#include "cpu/reduce/tuning.h"

namespace tenfold::cpu {

inline constexpr int64_t kShort = 64;        // elements or outputs too few to stream over
inline constexpr int64_t kLeastSplit = 256;  // elements too few to cut into streams
inline constexpr int64_t kMaxRowPanel = 1024;

inline int64_t floor_pow2(int64_t n) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(n, 1))));
}

// How Route::kLines cuts a slab up; see fold/lines.cc.
struct Lines {
  int64_t slab = 0;    // in elements, or 0 if the route cannot be taken
  size_t axis = 0;     // the contiguous one, among the reduced axes
  int64_t length = 0;  // of one line
  int64_t group = 0;   // so many elements of a line make a subtree
  int64_t width = 0;   // the most lines in one call of the kernel
  int64_t states = 0;  // the most that a slab needs
};

// How Route::kStrands cuts the input up; see strands.cc.
struct Strands {
  size_t outer = 0;  // so many reduced axes tell the lines apart, or 0 if the route cannot be taken
  int64_t group = 0;   // the elements in each subtree
  int64_t width = 0;   // the lines in a tile
  int64_t window = 0;  // and how far it advances along them
  int64_t piece = 0;   // if lines are read in place: the subtrees that they all begin with
};

// Along a broadcast axis, subtrees are equal, and one of them can be doubled.
struct Repeats {
  int64_t period = 0;  // the least subtree that repeats, or 0 if none does
  int64_t span = 0;    // it changes after each multiple of so many elements
  int64_t least = 0;   // a subtree up to this long is not worth parting there
};

struct Traits {
  // Whether a few channels are interleaved, so few that a vector of columns would be mostly waste.
  bool has_channels(bool staged) const;

  // Whether a copy would best be made as columns.
  bool kept_is_closer() const {
    const int64_t spacing = kept.stride[kInput];
    return spacing > 0 && spacing < std::abs(run.stride[kInput]) &&
           kept.size >= (kept_dense ? 2 : 1) * kLeaf;
  }

  bool masks_whole_rows() const { return recipe.masked && kept.stride[kMask] == 0; }

  // How many elements of each output to transpose at a time, if an outer reduced axis is the one
  // that follows memory. Otherwise 0.
  int64_t slab() const;

  // The elements inside one step of the reduced axis that is closest in memory, but for a
  // contiguous run.
  int64_t line() const;

  Lines lines() const;
  Strands strands() const;
  Strands strands_in_place() const;
  Repeats repeats() const;

  const Plan& plan;
  const Recipe& recipe;
  const Kernels& kernels;
  const Tuning& tuning;
  int64_t bytes = size_of(recipe.input);
  int64_t widest = std::max<int64_t>(bytes, size_of(recipe.source));
  Axis kept = plan.kept_as_read().back();  // the innermost axis of each kind
  Axis run = plan.reduced.span().back();
  bool one_run = plan.reduced.span().size() == 1;
  bool kept_dense = kept.stride[kInput] == bytes;
  bool run_dense = run.stride[kInput] == bytes;
};

}  // namespace tenfold::cpu
