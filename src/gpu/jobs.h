// What the host hands to the kernels: plain data, the same for every layer.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/fingerprint.h"
#include "core/float_format.h"
#include "core/long_sum.h"
#include "core/portable.h"
#include "core/recipe.h"

namespace tenfold::gpu {

inline constexpr int kGroupSize = 256;
inline constexpr int kWarpSize = 32;
inline constexpr int kVectorBytes = 16;
inline constexpr int kStackLevels = 12;
inline constexpr int64_t kMostSteps = int64_t{1} << (kStackLevels - 1);

// One element of any dtype.
using Bits = Array<uint64_t, 2>;

struct Offsets {
  int64_t input;
  int64_t mask;
  int64_t output;
};

// A list of axes, as core/axes.h has them, in a form that fits a kernel's arguments.
struct Indexer {
  struct Level {
    int64_t size;
    Offsets stride;
  };
  struct Spot : Offsets {
    int64_t rest_of_run;
  };
  static constexpr int kInline = 2;

  TENFOLD_INLINE Offsets run_stride() const { return count > 0 ? inner[0].stride : outer.stride; }

  TENFOLD_INLINE Spot locate(int64_t index) const {
    Spot spot{{0, 0, 0}, outer.size - index};
    if (count > 0) spot.rest_of_run = inner[0].size - peel(inner[0], index, spot);
    if (count > 1) peel(inner[1], index, spot);
    TENFOLD_KEEP_LOOP
    for (int i = kInline; i < count; ++i) peel(more[i - kInline], index, spot);
    advance(spot, outer.stride, index);
    return spot;
  }

  TENFOLD_INLINE static void advance(Offsets& at, const Offsets& stride, int64_t steps) {
    at = {at.input + steps * stride.input, at.mask + steps * stride.mask,
          at.output + steps * stride.output};
  }

  TENFOLD_INLINE static int64_t peel(const Level& level, int64_t& index, Offsets& at) {
    const auto above =
        static_cast<int64_t>(static_cast<uint64_t>(index) / static_cast<uint64_t>(level.size));
    const int64_t within = index - above * level.size;
    advance(at, level.stride, within);
    index = above;
    return within;
  }

  Level outer;
  int count;  // of the others, which run from the innermost out
  Array<Level, kInline> inner;
  const Level* more;  // on the device
};

// How a group's threads share a reduction out. Every count but `tiles` and `splits` is a power of
// two, so each thread, team, way and split has a whole subtree of core/order.h.
//
// A thread reads a piece of adjacent elements per step. The threads of a team read adjacent pieces
// of one output. A group has a team for each slot (an output) and each way (a span of it).
struct Shape {
  int team_bits;
  int slot_bits;
  int way_bits;
  int span;
  int64_t tiles;   // groups side by side, across the outputs
  int64_t splits;  // and one after another, along each. Several leave their states to another pass.

  int64_t split_length() const { return int64_t{span} << way_bits; }
  int64_t groups() const { return tiles * splits; }
};

// The elements of a subtree that were not skipped.
struct Kept {
  static constexpr int64_t kNowhere = INT64_MAX;

  int64_t count;
  int64_t first;  // counted only for a reducer that gives an index
};

// What a pass leaves to the next: a row for each output, with an entry for each split.
struct Partials {
  void* states;
  Kept* kept;  // only if elements are skipped
};

// Where one field's values go, if anywhere: to data + scale * (the output's offset, or its number).
struct Target {
  std::byte* data;
  int32_t scale;
  bool by_number;
  DType dtype;
  bool is_float;  // a kernel cannot look the dtype up
};

// Whether the kernels must skip some elements, or refuse them.
inline bool looks_at_each(const Recipe& recipe) {
  return recipe.masked || recipe.nan_policy != NanPolicy::kPropagate;
}

// What happens to an element on its way to the reducer; see Recipe.
struct Preparation {
  DType input;
  int bytes;
  bool aligned;
  bool converts;
  bool looks_for_nans;
  bool skips;                           // or refuses
  FloatFormat format{DType::kFloat32};  // of the input's parts
  Bits filler;
  int64_t* refused;  // set on a NaN, if NaNs are not just skipped
};

// The addresses of the whole vectors that lie within an array's memory.
struct Bounds {
  uintptr_t begin;
  uintptr_t end;
};

// The groups of a grouped call; see core/groups.h. The kept axes then begin with one for the
// groups.
struct Runs {
  TENFOLD_INLINE int64_t position_of(int64_t place) const {
    return order != nullptr ? order[place] : place;
  }

  const int64_t* starts;  // null for a dense call
  const int32_t* order;
  const uint64_t* labels;  // of an ordered hash, for each group
  int64_t width;           // the outputs of each group
  bool* has_values;        // for each output, once it proves not to be blank; null if none can be
  bool fills;
};

struct ReduceJob {
  Shape shape;
  int64_t outputs;
  int64_t length;    // in elements, or in partial states
  int64_t elements;  // of each output, in every pass
  Indexer kept;
  Indexer reduced;
  const std::byte* input;
  Bounds bounds;
  const std::byte* mask;
  Bounds mask_bounds;
  int mask_bytes;  // of one flag; 0 if there is no mask
  bool inverts_mask;
  Preparation preparation;
  Runs runs;
  const int64_t* groups;  // those that this job reduces, of which `length` is the longest
  int64_t unit;           // the elements in each partial state that it reads, or 1
  Partials partials_in;   // if set, they are read in place of the input
  Partials partials_out;  // if set, they are written in place of the targets
  Array<Target, kFields> targets;
  FloatFormat result_format{DType::kFloat32};  // of the targets that are real floats
};

// Casts elements, one to a thread, with any strides and alignment.
struct TransferJob {
  int64_t count;
  Indexer axes;
  const std::byte* from;  // if null, every element is the constant
  Bits constant;
  DType from_dtype;
  int from_bytes;
  std::byte* to;
  int64_t to_scale;
  DType to_dtype;
  int to_bytes;
  // If set, each element is the one that its index finds along `reduced`; for -1, the constant.
  const std::byte* indices;
  Indexer reduced;
  const bool* unless;  // if set, only the elements for which this is false are written
};

// The second pass of `count` exact sums from `first` on, where a complex output has two. Each has
// `ways` threads, which stop at once unless its result is NaN.
struct UnprovedJob {
  static constexpr int64_t kProved = -1;  // as `kept` in totals_out: the rest of it is unset

  int64_t first;
  int64_t count;
  int64_t ways;
  int64_t length;  // in elements, or in totals
  int parts;
  Indexer kept;
  Indexer reduced;
  const std::byte* input;
  const std::byte* mask;
  int mask_bytes;
  bool inverts_mask;
  Runs runs;
  DType input_dtype;
  DType widest;
  Kind kind;
  int input_bytes;
  bool omit_nans;
  Addend addend;
  bool is_mean;
  std::byte* results;
  int64_t result_scale;
  DType result_dtype;  // of one part
  int result_bytes;
  // These two are the LongTotals that suit the addend.
  const void* totals_in;  // a row for each sum; if set, they are read in place of the input
  void* totals_out;       // if set, they are written in place of the results
};

// Puts one level of a long list of axes on the device. Unlike a copy, a graph can capture it.
struct LevelJob {
  Indexer::Level level;
  Indexer::Level* to;
};

// The fingerprint's sum, in tasks that each take some pages of a run of adjacent bytes. Group g
// takes every `groups`-th task from g on, and leaves their total in sums[g].
struct PagesJob {
  Keys keys{0};
  const std::byte* input;
  Indexer runs;  // their kOutput offsets count only if they are `placed`
  bool placed;
  int64_t origin;
  int64_t run_bytes;
  int64_t pages_per_task;
  int64_t tasks_per_run;
  int64_t tasks;
  int64_t groups;
  uint64_t* sums;
};

// The same for any layout and any cast, an element at a time.
struct ElementsJob {
  Keys keys{0};
  const std::byte* input;
  Indexer axes;
  int64_t origin;
  int64_t count;
  DType from;
  int from_bytes;
  DType to;
  int to_bytes;
  int64_t groups;
  uint64_t* sums;
};

}  // namespace tenfold::gpu
