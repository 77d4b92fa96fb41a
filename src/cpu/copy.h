// Copies between strided layouts, to pack input and to place results.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cpu/isa.h"
#include "tenfold/view.h"

namespace tenfold::cpu {

inline constexpr int64_t kCacheLine = 64;

// How many places in memory a thread reads from in turn. One stream reaches only about three
// quarters of a core's bandwidth.
inline constexpr int64_t kStreams = 8;

struct Extent {
  int64_t size;
  int64_t to_stride;  // in bytes
  int64_t from_stride;
};

// Copies a matrix; `inner` has the smaller stride in the destination.
using CopyMatrix = void (*)(std::byte* to, const std::byte* from, Extent outer, Extent inner);

CopyMatrix matrix_copier(int element_bytes, Isa isa);

// The dimensions of a copy, in any order.
class Box {
 public:
  Box() {}  // NOLINT(modernize-use-equals-default): leaves the unused entries untouched

  void add(Extent extent);

  // Uses the box up. The two arrays must not overlap.
  void copy(CopyMatrix copy_matrix, std::byte* to, const std::byte* from);

 private:
  Extent take_least(int64_t Extent::*stride);

  std::array<Extent, kMaxRank> extents_;  // none has size 1
  size_t rank_ = 0;
};

}  // namespace tenfold::cpu
