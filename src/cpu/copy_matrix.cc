// The vector kernels behind cpu/copy.h.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "cpu/copy.h"
#include "reducers/scalar_lanes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/copy_matrix.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
#include "cpu/lanes-inl.h"
#include "cpu/transpose-inl.h"

namespace tenfold::HWY_NAMESPACE {
namespace {

using cpu::Extent;

// Rows that lie far apart and are short defeat the hardware's prefetcher.
constexpr int64_t kRowsAhead = 16;

// Every other element. It stops short of the last, past which nothing may be read, and returns how
// many it has done.
template <class T>
int64_t copy_even(std::byte* to, const std::byte* from, int64_t count) {
  using V = Along<T>;
  int64_t done = 0;
  for (; done + V::kCount < count; done += V::kCount, to += sizeof(V), from += 2 * sizeof(V)) {
    for (int64_t line = 0; line < 2 * kVectorBytes; line += cpu::kCacheLine) {
      __builtin_prefetch(from + cpu::kPageBytes / 2 + line);
    }
    V{hn::ConcatEven(typename V::Tag(), V::load(from + sizeof(V)).raw, V::load(from).raw)}.store(
        to);
  }
  return done;
}

// With constant strides, the compiler vectorises it.
template <int kBytes, int kStep>
void copy_stepping(std::byte* __restrict to, const std::byte* __restrict from, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(to + i * kBytes, from + i * kStep * kBytes, kBytes);
}

// For at least a V of repeats. The last store overlaps the one before it.
template <class V>
void copy_repeats(std::byte* to, const std::byte* from, Extent outer, int64_t bytes) {
  if constexpr (sizeof(V) > kBlockBytes) {
    if (bytes < static_cast<int64_t>(sizeof(V)))
      return copy_repeats<Lanes<typename V::Lane, V::kCount / 2>>(to, from, outer, bytes);
  }
  const int64_t last = bytes - sizeof(V);
  for (int64_t i = 0; i < outer.size; ++i, to += outer.to_stride, from += outer.from_stride) {
    typename V::Lane element;
    std::memcpy(&element, from, sizeof(element));
    const V repeats = V::splat(element);
    for (int64_t at = 0; at < last; at += sizeof(V)) repeats.store(to + at);
    repeats.store(to + last);
  }
}

template <int kBytes>
void copy_elements(std::byte* to, const std::byte* from, Extent outer, Extent inner) {
  if (inner.size < 8 && inner.size < outer.size) std::swap(outer, inner);
  const bool dense = inner.to_stride == kBytes && inner.size >= 8;
  for (int64_t i = 0; i < outer.size; ++i, to += outer.to_stride, from += outer.from_stride) {
    int64_t j = 0;
    if (dense && inner.from_stride == 0) {
      copy_stepping<kBytes, 0>(to, from, j = inner.size);
    } else if (dense && inner.from_stride == -kBytes) {
      copy_stepping<kBytes, -1>(to, from, j = inner.size);
    } else if constexpr (kBytes <= 8) {
      if (dense && inner.from_stride == 2 * kBytes) {
        j = copy_even<Unsigned<kBytes>>(to, from, inner.size);
      }
    }
#pragma GCC unroll 4
    for (; j < inner.size; ++j) {
      std::memcpy(to + j * inner.to_stride, from + j * inner.from_stride, kBytes);
    }
  }
}

// For runs of at least kChunk bytes. The last chunk overlaps the one before it.
template <int kChunk>
void copy_runs(std::byte* to, const std::byte* from, Extent outer, int64_t bytes) {
  if constexpr (kChunk > 1) {
    if (bytes < kChunk) return copy_runs<kChunk / 2>(to, from, outer, bytes);
  }
  using V = Lanes<uint8_t, kChunk>;
  // The next copy usually takes up where this one ends.
  const int64_t ahead = outer.size > 1 && bytes <= cpu::kPageBytes
                            ? std::min(outer.size, kRowsAhead) * outer.from_stride
                            : std::clamp<int64_t>(bytes, 1024, cpu::kPageBytes);
  for (int64_t i = 0; i < outer.size; ++i, to += outer.to_stride, from += outer.from_stride) {
    for (int64_t at = 0; at < bytes - kChunk; at += kChunk) {
      if (kChunk > kBlockBytes || kChunk == kVectorBytes) __builtin_prefetch(from + at + ahead);
      V::load(from + at).store(to + at);
    }
    __builtin_prefetch(from + bytes - kChunk + ahead);
    V::load(from + bytes - kChunk).store(to + bytes - kChunk);
  }
}

// Splits rows of two to four channels. Returns how many rows it has done.
template <class T, int kChannels>
int64_t deinterleave(std::byte* to, const std::byte* from, int64_t to_stride, int64_t rows) {
  using V = Along<T>;
  const typename V::Tag d;
  int64_t row = 0;
  for (; row + V::kCount <= rows; row += V::kCount) {
    const auto* first = reinterpret_cast<const T*>(from) + row * kChannels;
    for (int line = 0; line < kChannels * kVectorBytes; line += cpu::kCacheLine) {
      __builtin_prefetch(reinterpret_cast<const std::byte*>(first) + line + cpu::kPageBytes);
    }
    V x[kChannels];
    if constexpr (kChannels == 2) hn::LoadInterleaved2(d, first, x[0].raw, x[1].raw);
    if constexpr (kChannels == 3) hn::LoadInterleaved3(d, first, x[0].raw, x[1].raw, x[2].raw);
    if constexpr (kChannels == 4) {
      hn::LoadInterleaved4(d, first, x[0].raw, x[1].raw, x[2].raw, x[3].raw);
    }
    for (int i = 0; i < kChannels; ++i) x[i].store(to + i * to_stride + row * sizeof(T));
  }
  return row;
}

// The mirror of that, for rows of at least a vector. The last vectors overlap the ones before them.
template <class T, int kChannels>
int64_t interleave(std::byte* to, const std::byte* from, int64_t from_stride, int64_t columns) {
  using V = Along<T>;
  const typename V::Tag d;
  for (int64_t next = 0; next < columns; next += V::kCount) {
    const int64_t column = std::min(next, columns - V::kCount);
    V x[kChannels];
    for (int i = 0; i < kChannels; ++i) {
      const std::byte* row = from + i * from_stride + column * sizeof(T);
      __builtin_prefetch(row + 16 * cpu::kCacheLine);
      x[i] = V::load(row);
    }
    auto* first = reinterpret_cast<T*>(to) + column * kChannels;
    if constexpr (kChannels == 2) hn::StoreInterleaved2(x[0].raw, x[1].raw, d, first);
    if constexpr (kChannels == 3) hn::StoreInterleaved3(x[0].raw, x[1].raw, x[2].raw, d, first);
    if constexpr (kChannels == 4) {
      hn::StoreInterleaved4(x[0].raw, x[1].raw, x[2].raw, x[3].raw, d, first);
    }
  }
  return kChannels;
}

// Stores kRows elements of each column. The last tiles overlap the ones before them.
template <class T, int kRows, bool kIsNarrow>
void transpose_rows(std::byte* to, const std::byte* from, Extent columns, Extent rows) {
  constexpr int64_t kColumns = kPerBlock<T>;
  constexpr int64_t kBytes = sizeof(T);
  const int64_t count = kIsNarrow ? columns.size : kColumns;
  const int64_t row_bytes = columns.size * kBytes;
  const int64_t ahead = std::max<int64_t>({kRowsAhead, kRows, 1024 / row_bytes}) * rows.from_stride;
  const bool has_gaps = rows.from_stride != row_bytes;
  for (int64_t next_row = 0; next_row < rows.size; next_row += kRows) {
    const int64_t row = std::min(next_row, rows.size - kRows);
    const StridedRows tile{from + row * rows.from_stride, rows.from_stride};
    for (int64_t next = 0; next < columns.size; next += kColumns) {
      const int64_t column = std::min(next, columns.size - count);
      if (has_gaps && (next * kBytes % cpu::kCacheLine == 0 || next + kColumns >= columns.size)) {
        TENFOLD_UNROLL
        for (int i = 0; i < kRows; ++i) __builtin_prefetch(tile[i] + column * kBytes + ahead);
      }
      // Rows that lie back to back need one prefetch for each cache line, and not for each row.
      for (int line = 0; line < kRows * kBlockBytes && !has_gaps; line += cpu::kCacheLine)
        __builtin_prefetch(tile[0] + next * kRows * kBytes + line + cpu::kPageBytes);
      const auto x = load_transposed<T, kBlockBytes, kRows>(tile, column * kBytes);
      std::byte* corner = to + column * columns.to_stride + row * kBytes;
      TENFOLD_UNROLL
      for (int i = 0; i < kColumns; ++i) {
        if (i >= count) break;
        x[i].store(corner + i * columns.to_stride);
      }
    }
  }
}

template <class V>
TENFOLD_INLINE auto block_of(V x, int index) {
  if constexpr (sizeof(V) == kBlockBytes) {
    return x;
  } else {
    constexpr int kHalf = sizeof(V) / kBlockBytes / 2;
    return block_of(index < kHalf ? x.lower() : x.upper(), index % kHalf);
  }
}

// The mirror of transpose_rows, for a few long rows: it loads whole vectors, and stores blocks. A
// tile's rows go through a strip together, since other rows may evict their cache lines.
template <class T>
void interleave_rows(std::byte* to, const std::byte* from, Extent columns, Extent rows) {
  using V = Along<T>;
  constexpr int kRows = kPerBlock<T>;
  constexpr int64_t kBytes = sizeof(T);
  constexpr int64_t kStrip = 4 * cpu::kCacheLine / kBytes;
  for (int64_t left = 0; left < columns.size; left += kStrip) {
    const int64_t right = std::min(left + kStrip, columns.size);
    for (int64_t next_row = 0; next_row < rows.size; next_row += kRows) {
      const int64_t row = std::min(next_row, rows.size - kRows);
      for (int64_t next = left; next < right; next += V::kCount) {
        const int64_t column = std::min(next, columns.size - V::kCount);
        const StridedRows tile{from + row * rows.from_stride + column * kBytes, rows.from_stride};
        Array<V, kRows> x;
        TENFOLD_UNROLL
        for (int i = 0; i < kRows; ++i) {
          __builtin_prefetch(tile[i] + kStrip * kBytes);
          x[i] = V::load(tile[i]);
        }
        x = transpose_blocks(x);
        std::byte* corner = to + column * columns.to_stride + row * kBytes;
        TENFOLD_UNROLL
        for (int block = 0; block < V::kCount / kRows; ++block) {
          TENFOLD_UNROLL
          for (int i = 0; i < kRows; ++i, corner += columns.to_stride)
            block_of(x[i], block).store(corner);
        }
      }
    }
  }
}

// The source's rows are contiguous, and become columns. Returns how many it has done.
template <class T>
int64_t transpose_tiles(std::byte* to, const std::byte* from, Extent columns, Extent rows) {
  constexpr int64_t kRows = Across<T>::kCount;
  // A tile of bytes already takes all of the registers.
  constexpr int64_t kMost = sizeof(T) == 1 ? kRows : kVectorBytes / sizeof(T);
  const int64_t row_bytes = columns.size * static_cast<int64_t>(sizeof(T));
  if (rows.from_stride == row_bytes && reinterpret_cast<uintptr_t>(from) % sizeof(T) == 0) {
    if (columns.size == 2) return deinterleave<T, 2>(to, from, columns.to_stride, rows.size);
    if (columns.size == 3) return deinterleave<T, 3>(to, from, columns.to_stride, rows.size);
    if (columns.size == 4) return deinterleave<T, 4>(to, from, columns.to_stride, rows.size);
  }
  const bool interleaves = columns.to_stride == rows.size * static_cast<int64_t>(sizeof(T));
  if (interleaves && row_bytes >= kVectorBytes &&
      reinterpret_cast<uintptr_t>(to) % sizeof(T) == 0) {
    if (rows.size == 2) return interleave<T, 2>(to, from, rows.from_stride, columns.size);
    if (rows.size == 3) return interleave<T, 3>(to, from, rows.from_stride, columns.size);
    if (rows.size == 4) return interleave<T, 4>(to, from, rows.from_stride, columns.size);
  }
  if (interleaves && rows.size >= kPerBlock<T> && rows.size < columns.size &&
      row_bytes >= kVectorBytes && sizeof(T) > 1) {
    interleave_rows<T>(to, from, columns, rows);
    return rows.size;
  }
  // A row narrower than a block is read past its end, which is safe while enough rows follow.
  if (row_bytes < kBlockBytes) {
    rows.size =
        rows.from_stride > 0 ? rows.size - (kBlockBytes - row_bytes - 1) / rows.from_stride - 1 : 0;
  }
  if (rows.size < kRows) return 0;
  if (row_bytes < kBlockBytes) {
    transpose_rows<T, kRows, true>(to, from, columns, rows);
  } else if (rows.size >= kMost) {
    transpose_rows<T, kMost, false>(to, from, columns, rows);
  } else {
    transpose_rows<T, kRows, false>(to, from, columns, rows);
  }
  return rows.size;
}

template <int kBytes>
void copy_matrix(std::byte* to, const std::byte* from, Extent outer, Extent inner) {
  if (inner.to_stride == kBytes && inner.from_stride == kBytes) {
    return copy_runs<kVectorBytes>(to, from, outer, inner.size * kBytes);
  }
  if constexpr (kBytes <= 8) {
    if (inner.to_stride == kBytes && inner.from_stride == 0 && inner.size * kBytes >= kBlockBytes) {
      using V = Along<Unsigned<kBytes>>;
      return copy_repeats<V>(to, from, outer, inner.size * kBytes);
    }
    if (inner.to_stride == kBytes && outer.from_stride == kBytes) {
      const int64_t done = transpose_tiles<Unsigned<kBytes>>(to, from, outer, inner);
      to += done * kBytes;
      from += done * inner.from_stride;
      inner.size -= done;
    }
  }
  copy_elements<kBytes>(to, from, outer, inner);
}

cpu::CopyMatrix find_copier(int element_bytes) {
  return cpu::with_element_size(element_bytes, [](auto size) { return &copy_matrix<size>; });
}

}  // namespace
}  // namespace tenfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace tenfold {

cpu::CopyMatrix cpu::matrix_copier(int element_bytes, Isa isa) {
  return TENFOLD_FOR_ISA(isa, find_copier)(element_bytes);
}

}  // namespace tenfold
#endif
