// Everything that the threads of one reduction share, and the pieces that they pass around.
#pragma once

#include "cpu/copy.h"
#include "cpu/reduce/preparer.h"
#include "cpu/reduce/schedule.h"

namespace tenfold::cpu {

struct Job {
  const Plan& plan;
  const Recipe& recipe;
  const Kernels& kernels;
  Isa isa;
  Schedule schedule;
  Preparer preparer;
};

// Outputs that are reduced side by side: `count` from `first`, and as many from each further
// stream, `spacing` outputs on. Lane i * streams + j has output i of stream j.
struct Panel {
  int64_t first;
  int64_t count;
  int64_t streams = 1;
  int64_t spacing = 0;

  int64_t lanes() const { return count * streams; }
};

// Positions along the reduced axes, flattened.
struct Stretch {
  int64_t begin;
  int64_t length;
};

// Hands out parts of a worker's scratch memory. Without memory, it adds up how much they need.
class Arena {
 public:
  explicit Arena(std::byte* memory) : memory_(reinterpret_cast<uintptr_t>(memory)) {}

  // A vector may be loaded from the last entry on.
  template <class T = std::byte>
  T* take(int64_t count) {
    const uintptr_t address = memory_ + static_cast<uintptr_t>(used_);
    if (count > 0) used_ += round_up(count * static_cast<int64_t>(sizeof(T)), kCacheLine) + kSlack;
    return reinterpret_cast<T*>(address);
  }

  Tallies take_tallies(int64_t lanes) {
    return {{take(lanes * Tallies::kPlanes * Tallies::kBytes), lanes * Tallies::kBytes}};
  }

  bool has_memory() const { return memory_ != 0; }
  int64_t used() const { return used_; }

 private:
  static constexpr int64_t kSlack = 2 * kCacheLine;
  uintptr_t memory_;
  int64_t used_ = 0;
};

// Adds to a box the axes from `outer` in, paired with a dense array whose elements are `step`
// bytes apart. The output is written, and the others are read.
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
