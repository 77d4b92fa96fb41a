#include "cpu/copy.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <span>

#include "core/layout.h"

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

// The same for a matrix. If that is small and the next one lies far off, the hardware never gets up
// to speed, so this prefetches.
template <class Copy>
void repeat_matrix(Loops loops, std::byte* to, const std::byte* from, Extent outer, Extent inner,
                   const Copy& copy) {
  const int64_t span = (outer.size - 1) * outer.from_stride + inner.size * inner.from_stride;
  const bool is_compact = outer.from_stride > 0 && inner.from_stride > 0 && span <= kPageBytes;
  if (loops.empty() || !is_compact || std::abs(loops.back().from_stride) < 2 * span)
    return repeat(loops, to, from, copy);
  const int64_t ahead = divide_up(kPageBytes, span + kCacheLine) * loops.back().from_stride;
  repeat(loops, to, from, [&](std::byte* a, const std::byte* b) {
    for (int64_t at = 0; at < span + kCacheLine - 1; at += kCacheLine)
      __builtin_prefetch(b + ahead + at);
    copy(a, b);
  });
}

// The offsets of every element or run of a few short dimensions, which are too short to loop over.
class Pattern {
 public:
  static constexpr int64_t kMost = 128;
  static constexpr int64_t kSteps = 8;

  // Whether a loop's steps lie close enough together that several can share each offset.
  static bool shares_steps(const Extent& loop) {
    return loop.size >= 2 * kSteps && std::abs(loop.from_stride) <= 4 * kCacheLine;
  }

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

  // Copies it at kCount steps of a loop. Each offset begins a run of `bytes`, which is at least
  // kChunk and less than twice that.
  template <size_t kChunk, int64_t kCount = 1>
  void copy(std::byte* to, const std::byte* from, int64_t bytes, Extent loop = {}) const {
    const auto each = [&](const auto& move) {
#pragma GCC unroll 4
      for (const Offsets at : std::span(offsets_).first(count_)) {
        for (int64_t i = 0; i < kCount; ++i)
          move(to + at.to + i * loop.to_stride, from + at.from + i * loop.from_stride);
      }
    };
    const int64_t last = bytes - kChunk;
    if (last == 0) return each([](std::byte* a, const std::byte* b) { std::memcpy(a, b, kChunk); });
    each([last](std::byte* a, const std::byte* b) {
      std::memcpy(a, b, kChunk);
      std::memcpy(a + last, b + last, kChunk);
    });
  }

  // The same at every step of a loop that shares them. The last ones overlap those before them.
  template <size_t kChunk>
  void copy_along(Extent loop, std::byte* to, const std::byte* from, int64_t bytes) const {
    for (int64_t next = 0; next < loop.size; next += kSteps) {
      const int64_t step = std::min(next, loop.size - kSteps);
      const std::byte* first = from + step * loop.from_stride;
      // They are read out of order, which the hardware cannot follow.
      for (int64_t at = 0; at < kSteps * loop.from_stride; at += kCacheLine)
        __builtin_prefetch(first + kPageBytes + at);
      copy<kChunk, kSteps>(to + step * loop.to_stride, first, bytes, loop);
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

// Dimensions that continue each other on one side of the copy, from the fastest on.
class Box::Chain {
 public:
  using Side = int64_t Extent::*;
  static constexpr int64_t kEnough = 32;
  static constexpr int64_t kMost = 256;

  Chain(Extent first, Side dense) : last(first), side(dense) { offsets[0] = 0; }

  int64_t size() const { return count * last.size; }

  void append(Extent next) {
    list(last.size);
    last = next;
  }

  // Lists so many steps of the last dimension, by their offsets on the other side.
  void list(int64_t steps) {
    const int64_t stride = side == &Extent::to_stride ? last.from_stride : last.to_stride;
    for (int64_t i = count; i < count * steps; ++i) offsets[i] = offsets[i - count] + stride;
    count *= steps;
  }

  Extent last;
  Side side;
  int64_t count = 1;  // of the offsets, which leave the last dimension out until it is listed
  std::array<int64_t, kMost> offsets;
};

bool Box::extend(Chain& chain, int bytes) {
  const auto live = std::span(extents_).first(rank_);
  const auto next = std::ranges::find(live, chain.size() * bytes, chain.side);
  if (chain.size() >= Chain::kEnough || next == live.end()) return false;
  chain.append(*next);
  *next = extents_[--rank_];
  return true;
}

// What is left, in the order of the source.
std::span<const Extent> Box::loops() {
  const auto live = std::span(extents_).first(rank_);
  std::ranges::sort(live, std::greater(),
                    [](const Extent& extent) { return std::abs(extent.from_stride); });
  return live;
}

// A long chain is cut into blocks, of which the last overlaps the one before it.
void Box::copy_tiles(Chain& rows, Chain& columns, int bytes, Isa isa, std::byte* to,
                     const std::byte* from) {
  const auto cut = [](Chain& chain, int64_t most) {
    const int64_t blocks = divide_up(chain.last.size, std::max<int64_t>(most / chain.count, 1));
    const int64_t steps = divide_up(chain.last.size, blocks);
    chain.list(steps);
    return steps;
  };
  const bool interleaves = columns.count == 1 && columns.last.to_stride == rows.size() * bytes;
  const int64_t row_steps = cut(rows, Chain::kMost / 2);
  // Columns that lie whole pages apart compete for one set of the cache.
  const bool compete = columns.last.to_stride % kPageBytes == 0;
  const int64_t column_steps =
      cut(columns, compete ? std::max(kCacheLine / bytes, 2 * columns.count) : Chain::kMost);
  Loops outer = loops();
  Transpose tiles{.rows = std::span(rows.offsets).first(rows.count),
                  .columns = std::span(columns.offsets).first(columns.count),
                  .loop = {1, 0, 0},
                  .ahead = 0};
  if (!outer.empty() && rows.count * columns.count < 1024) {
    tiles.loop = outer.back();
    outer = outer.first(outer.size() - 1);
  }
  const CopyTiles exact = tile_copier(bytes, rows.count, columns.count, isa);
  // A few rows that interleave can be padded to a larger tile, whose stores spill into the next
  // column.
  const int64_t padded = std::bit_ceil<uint64_t>(rows.count);
  const CopyTiles spilling = tile_copier(bytes, padded, columns.count, isa);
  const bool spills = interleaves && spilling != exact && columns.count >= Chain::kEnough;
  if (spills) std::fill(&rows.offsets[rows.count], &rows.offsets[padded], 0);
  // The hardware follows a few rows, or those that lie back to back. The next copy usually takes up
  // where this one ends.
  const int64_t row_bytes = columns.count * bytes;
  const bool has_gaps = std::abs(rows.offsets[rows.count - 1]) > 2 * rows.count * row_bytes;
  const bool are_adjacent = rows.offsets[1] == row_bytes && !(has_gaps && row_bytes >= 32);
  if (rows.count > 8 && !are_adjacent) {
    tiles.ahead =
        tiles.loop.size > 1 ? tiles.loop.from_stride : column_steps * columns.last.from_stride;
    if (row_steps < rows.last.size && column_steps == columns.last.size) {  // tall, so 64 rows on
      tiles.ahead = divide_up(64 * row_steps, rows.count) * rows.last.from_stride;
    }
  }
  repeat(outer, to, from, [&](std::byte* a, const std::byte* b) {
    for (int64_t next_row = 0; next_row < rows.last.size; next_row += row_steps) {
      const int64_t row = std::min(next_row, rows.last.size - row_steps);
      for (int64_t next = 0; next < columns.last.size; next += column_steps) {
        const int64_t column = std::min(next, columns.last.size - column_steps);
        std::byte* block_to = a + row * rows.last.to_stride + column * columns.last.to_stride;
        const std::byte* block_from =
            b + row * rows.last.from_stride + column * columns.last.from_stride;
        if (!spills) {
          exact(block_to, block_from, tiles);
          continue;
        }
        // The last columns have nothing to spill into.
        const size_t tail = 16 / bytes;
        Transpose some = tiles;
        some.rows = std::span(rows.offsets).first(padded);
        some.columns = tiles.columns.first(columns.count - 1);
        spilling(block_to, block_from, some);
        some.rows = tiles.rows;
        some.columns = tiles.columns.last(tail);
        exact(block_to, block_from + (columns.count - tail) * bytes, some);
      }
    }
  });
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

  const bool repeats = inner.from_stride == 0 && inner.size * bytes >= 16;
  if (bytes <= 8 && inner.to_stride == bytes && outer.from_stride == bytes && !is_run() &&
      !repeats && std::min(inner.size, outer.size) < Chain::kEnough) {
    Chain rows(inner, &Extent::to_stride);
    Chain columns(outer, &Extent::from_stride);
    while (rows.size() < columns.size() ? extend(rows, bytes) || extend(columns, bytes)
                                        : extend(columns, bytes) || extend(rows, bytes)) {
    }
    // copy_matrix does as well with one dimension on each side, if its rows fill a vector.
    const bool is_matrix = rows.count == 1 && columns.count == 1;
    const bool has_channels = inner.size <= 4 && outer.to_stride == inner.size * bytes &&
                              outer.size * bytes >= kCacheLine;
    if (!is_matrix || (inner.size * bytes < 32 && inner.size * outer.size >= 16 && !has_channels))
      return copy_tiles(rows, columns, bytes, isa, to, from);
  }

  Loops rest = loops();
  const int64_t run_bytes = is_run() ? inner.size * bytes : bytes;
  if (!rest.empty() && run_bytes < 32 && (is_run() ? 1 : inner.size) * outer.size < 64) {
    Pattern pattern;
    if (!is_run()) pattern.try_add(inner);
    pattern.try_add(outer);
    while (rest.size() > 1 && !Pattern::shares_steps(rest.back()) && pattern.try_add(rest.back()))
      rest = rest.first(rest.size() - 1);
    return with_element_size(static_cast<int>(std::bit_floor<uint64_t>(run_bytes)), [&](auto size) {
      if (Pattern::shares_steps(rest.back())) {
        return repeat(rest.first(rest.size() - 1), to, from, [&](std::byte* a, const std::byte* b) {
          pattern.copy_along<size>(rest.back(), a, b, run_bytes);
        });
      }
      repeat_matrix(rest, to, from, outer, inner,
                    [&](std::byte* a, const std::byte* b) { pattern.copy<size>(a, b, run_bytes); });
    });
  }
  const CopyMatrix copy_matrix = matrix_copier(bytes, isa);
  repeat_matrix(rest, to, from, outer, inner,
                [&](std::byte* a, const std::byte* b) { copy_matrix(a, b, outer, inner); });
}

}  // namespace tenfold::cpu
