#include "cpu/copy.h"

#include <algorithm>
#include <cstdlib>
#include <span>

namespace tenfold::cpu {
namespace {

bool continues(const Extent& outer, const Extent& inner) {
  return outer.to_stride == inner.size * inner.to_stride &&
         outer.from_stride == inner.size * inner.from_stride;
}

void copy_matrices(CopyMatrix copy_matrix, std::byte* to, const std::byte* from,
                   std::span<const Extent> loops, const Extent& outer, const Extent& inner) {
  if (loops.empty()) return copy_matrix(to, from, outer, inner);
  const Extent& loop = loops.front();
  for (int64_t i = 0; i < loop.size; ++i) {
    copy_matrices(copy_matrix, to + i * loop.to_stride, from + i * loop.from_stride,
                  loops.subspan(1), outer, inner);
  }
}

}  // namespace

void Box::add(Extent extent) {
  if (extent.size == 1) return;
  if (rank_ > 0 && continues(extents_[rank_ - 1], extent)) extent.size *= extents_[--rank_].size;
  extents_[rank_++] = extent;
}

Extent Box::take_least(int64_t Extent::*stride) {
  if (rank_ == 0) return {1, 0, 0};
  const auto live = std::span(extents_).first(rank_--);
  const auto least = std::ranges::min_element(
      live, {}, [stride](const Extent& extent) { return std::abs(extent.*stride); });
  const Extent taken = *least;
  std::copy(least + 1, live.end(), least);
  return taken;
}

void Box::copy(CopyMatrix copy_matrix, std::byte* to, const std::byte* from) {
  // The matrix spans the fastest dimension of each side, so that both use whole cache lines.
  const Extent inner = take_least(&Extent::to_stride);
  const Extent outer = take_least(&Extent::from_stride);
  const auto loops = std::span(extents_).first(rank_);
  std::ranges::sort(loops, std::greater(),
                    [](const Extent& extent) { return std::abs(extent.from_stride); });
  copy_matrices(copy_matrix, to, from, loops, outer, inner);
}

}  // namespace tenfold::cpu
