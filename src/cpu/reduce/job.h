// What the parts of the driver share about one call, and the pieces that they pass around.
#pragma once

#include "core/plan.h"
#include "cpu/copy.h"
#include "cpu/reduce/kernels/kernels.h"

namespace tenfold::cpu {

// The way through the input. route.cc chooses it.
enum class Route : uint8_t {
  kSmallColumns,  // as kColumns, but so small that it is one panel, with no schedule
  kSmallRows,     // the same for kRows
  kFewInRows,     // each output has so few elements that one kernel goes all the way to results
  kFewInColumns,  // the same, where neighbouring outputs lie side by side
  kColumns,       // a vector holds neighbouring outputs
  kRows,          // a vector is loaded from one output, and distant outputs take turns
  kShortRows,     // rows so short that neighbouring ones are read together
  kChannels,      // a few interleaved outputs, which are parted into rows in scratch
  kSlabs,         // the logical order runs across memory, so slabs are transposed in scratch
  kStrands,       // the same where whole lines would not fit; see strands.cc
  kLines,         // the same input, read in place as columns; see fold/lines.cc
};

// How elements reach the kernels.
enum class Loading : uint8_t {
  kDirect,    // in place
  kSkipping,  // in place, and the kernel skips in registers
  kRowMask,   // in place, except that a skipped row of columns is read from a row of fillers
  kStaged,    // gathered, converted and skipped in scratch
};

struct Job {
  bool has_columns() const {
    return route == Route::kSmallColumns || route == Route::kColumns || route == Route::kLines ||
           (route == Route::kStrands && loading == Loading::kDirect);
  }
  bool has_few() const { return route == Route::kFewInRows || route == Route::kFewInColumns; }
  bool is_small() const { return route == Route::kSmallColumns || route == Route::kSmallRows; }

  const Plan& plan;
  const Recipe& recipe;
  const Kernels& kernels;
  Isa isa;
  Route route;
  Loading loading;
};

// Outputs that are reduced side by side: `count` from `first`, and as many from each further
// stream, `spacing` outputs on. Lane i * streams + j has output i of stream j.
//
// In a grouped call it has one stream, with `width` outputs from `first` of each of some groups.
// The outputs lie in one run of the kept axes. The groups are equally long, unless the panel is
// ragged: it then has one output of `count` consecutive runs, and lists only the first.
struct Panel {
  int64_t lanes() const { return count * streams; }
  int64_t group(int64_t index) const { return is_ragged ? groups[0] + index : groups[index]; }

  int64_t first;
  int64_t count;
  int64_t streams = 1;
  int64_t spacing = 0;
  std::span<const int64_t> groups = {};
  int64_t width = 0;
  bool is_ragged = false;
  std::span<const int64_t> upcoming = {};  // some groups that come next, to prefetch
};

// Consecutive positions along some axes, flattened.
struct Stretch {
  int64_t begin;
  int64_t length;
};

// Some outputs over some of their elements, which make a subtree.
struct Share {
  static constexpr int64_t kWhole = -1;

  const Panel& panel;
  Stretch elements;
  int64_t block;  // its place in the BlockTable, or kWhole if it has all of their elements
};

// Hands out parts of a worker's scratch memory. Without memory, it adds up how much they need.
class Arena {
 public:
  // A kernel may load a whole vector from the last entry of a part, so this much follows each.
  static constexpr int64_t kSlack = 2 * kCacheLine;

  explicit Arena(std::byte* memory) : memory_(reinterpret_cast<uintptr_t>(memory)) {}

  template <class T = std::byte>
  T* take(int64_t count) {
    const uintptr_t address = memory_ + static_cast<uintptr_t>(used_);
    const int64_t bytes = count * static_cast<int64_t>(sizeof(T));
    if (count > 0) used_ += (bytes + kCacheLine - 1 + kSlack) & -kCacheLine;
    return reinterpret_cast<T*>(address);
  }

  // Only what the recipe needs to have counted.
  Tallies take_tallies(const Recipe& recipe, int64_t lanes) {
    if (!recipe.tallies) return {};
    return {.kept = take<double>(lanes),
            .first = recipe.family == Family::kSearch ? take<int64_t>(lanes) : nullptr};
  }

  bool has_memory() const { return memory_ != 0; }
  int64_t used() const { return used_; }

 private:
  uintptr_t memory_;
  int64_t used_ = 0;
};

inline int element_bytes_of(const Plan& plan, const Recipe& recipe, Role role) {
  return role == kMask ? plan.mask_bytes : size_of(role == kInput ? recipe.input : recipe.weights);
}

// Adds to a box `size` steps of axis `outer` and all of the axes inside it, paired with a dense
// array whose elements are `step` bytes apart. The output is written, and the other roles are read.
inline void add_axes(Box& box, AxisSpan axes, Role role, size_t outer, int64_t size, int64_t step,
                     int64_t scale = 1) {
  for (const Axis& axis : axes.subspan(outer + 1)) step *= axis.size;
  for (size_t i = outer; i < axes.size(); ++i) {
    if (i > outer) step /= size = axes[i].size;
    const int64_t stride = axes[i].stride[role] * scale;
    box.add(role == kOutput ? Extent{size, stride, step} : Extent{size, step, stride});
  }
}

}  // namespace tenfold::cpu
