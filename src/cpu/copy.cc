#include "cpu/copy.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <span>

namespace tenfold::cpu {
namespace {

using Loops = std::span<const Extent>;

bool continues(const Extent& outer, const Extent& inner) {
  return outer.to_stride == inner.size * inner.to_stride &&
         outer.from_stride == inner.size * inner.from_stride;
}

// A stride of 0 gains nothing from being near, so it sorts last.
uint64_t distance(int64_t stride) { return static_cast<uint64_t>(std::abs(stride)) - 1; }

template <class Copy>
void repeat(Loops loops, std::byte* to, const std::byte* from, const Copy& copy) {
  if (loops.empty()) return copy(to, from);
  const Extent loop = loops.front();
  for (int64_t i = 0; i < loop.size; ++i, to += loop.to_stride, from += loop.from_stride) {
    loops.size() == 1 ? copy(to, from) : repeat(loops.subspan(1), to, from, copy);
  }
}

// The offsets of every element of a few short dimensions, which are too short to loop over.
class Pattern {
 public:
  static constexpr int64_t kMost = 128;

  Pattern() { offsets_[0] = {0, 0}; }

  bool try_add(const Extent& extent) {
    if (count_ * extent.size > kMost) return false;
    for (int64_t i = count_; i < count_ * extent.size; ++i) {
      offsets_[i] = {offsets_[i - count_].to + extent.to_stride,
                     offsets_[i - count_].from + extent.from_stride};
    }
    count_ *= extent.size;
    return true;
  }

  template <size_t kBytes>
  void copy(std::byte* to, const std::byte* from) const {
    for (const Offsets& at : std::span(offsets_).first(count_)) {
      std::memcpy(to + at.to, from + at.from, kBytes);
    }
  }

 private:
  struct Offsets {
    int64_t to;
    int64_t from;
  };
  std::array<Offsets, kMost> offsets_;
  int64_t count_ = 1;
};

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
      live, {}, [stride](const Extent& extent) { return distance(extent.*stride); });
  const Extent taken = *least;
  std::copy(least + 1, live.end(), least);
  return taken;
}

void Box::copy(int element_bytes, Isa isa, std::byte* to, const std::byte* from) {
  int bytes = element_bytes;
  // The matrix spans the fastest dimension of each side, so that both use whole cache lines.
  Extent inner = take_least(&Extent::to_stride);
  const auto is_run = [&] { return inner.to_stride == bytes && inner.from_stride == bytes; };
  while (is_run() && inner.size * bytes <= 8 && std::has_single_bit<uint64_t>(inner.size)) {
    bytes *= static_cast<int>(inner.size);  // so short a run moves as one element
    inner = take_least(&Extent::to_stride);
  }
  const Extent outer = take_least(&Extent::from_stride);
  std::ranges::sort(std::span(extents_).first(rank_), std::greater(),
                    [](const Extent& extent) { return std::abs(extent.from_stride); });
  Loops loops(extents_.data(), rank_);

  if (!loops.empty() && inner.size * outer.size < (is_run() ? 16 : 64)) {
    Pattern pattern;
    pattern.try_add(inner);
    pattern.try_add(outer);
    while (loops.size() > 1 && pattern.try_add(loops.back())) loops = loops.first(loops.size() - 1);
    return with_element_size(bytes, [&](auto size) {
      repeat(loops, to, from, [&](std::byte* a, const std::byte* b) { pattern.copy<size>(a, b); });
    });
  }
  const CopyMatrix copy_matrix = matrix_copier(bytes, isa);
  repeat(loops, to, from,
         [&](std::byte* a, const std::byte* b) { copy_matrix(a, b, outer, inner); });
}

}  // namespace tenfold::cpu
