// Copies between strided layouts, to pack input and to place results.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "cpu/isa.h"
#include "tenfold/view.h"

namespace tenfold::cpu {

inline constexpr int64_t kCacheLine = 64;
inline constexpr int64_t kPageBytes = 4096;

// How many places in memory a thread reads from in turn. One stream reaches only about three
// quarters of a core's bandwidth.
inline constexpr int64_t kStreams = 8;

// Calls visit with the size as a constant, so that copying one element is one move.
template <class Visit>
auto with_element_size(int bytes, const Visit& visit) {
  if (bytes == 1) return visit(std::integral_constant<size_t, 1>());
  if (bytes == 2) return visit(std::integral_constant<size_t, 2>());
  if (bytes == 4) return visit(std::integral_constant<size_t, 4>());
  if (bytes == 8) return visit(std::integral_constant<size_t, 8>());
  return visit(std::integral_constant<size_t, 16>());
}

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
  void copy(int element_bytes, Isa isa, std::byte* to, const std::byte* from);

 private:
  Extent take_least(int64_t Extent::*stride);

  std::array<Extent, kMaxRank> extents_;  // none has size 1
  size_t rank_ = 0;
};

}  // namespace tenfold::cpu
