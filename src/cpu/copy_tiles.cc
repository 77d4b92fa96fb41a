// Transposes whose rows and columns each span several short axes; see Transpose in cpu/copy.h.
#include <algorithm>
#include <cstring>

#include "cpu/copy.h"
#include "reducers/scalar_lanes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/copy_tiles.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
#include "cpu/lanes-inl.h"
#include "cpu/transpose-inl.h"

namespace tenfold::HWY_NAMESPACE {
namespace {

// Stores kRows elements for each of kColumns columns.
template <class T, int kRows, int kColumns>
TENFOLD_INLINE void copy_tile(std::byte* to, const int64_t* columns,
                              const Array<const std::byte*, kRows>& rows, int64_t offset) {
  if constexpr (kRows >= kPerBlock<T>) {
    auto x = load_transposed<T, kColumns * sizeof(T), kRows>(rows, offset);
    TENFOLD_UNROLL
    for (int i = 0; i < kColumns; ++i) x[i].store(to + columns[i]);
  } else {
    // Each vector ends up with several columns, one after the other.
    using Column = Unsigned<kRows * sizeof(T)>;
    constexpr int kPerVector = kPerBlock<Column>;
    Array<Lanes<T, kPerBlock<T>>, kRows> x;
    TENFOLD_UNROLL
    for (int i = 0; i < kRows; ++i)
      x[i] = load_pieces<T, kPerBlock<T>, kColumns, kPerBlock<T>>(rows, i, offset);
    x = transpose_blocks(x);
    TENFOLD_UNROLL
    for (int i = 0; i < kColumns; ++i) {
      const hn::FixedTag<Column, kPerVector> d;
      const Column column = hn::ExtractLane(hn::BitCast(d, x[i / kPerVector].raw), i % kPerVector);
      std::memcpy(to + columns[i], &column, sizeof(column));
    }
  }
}

// The last tiles overlap the ones before them.
template <class T, int kRows, int kColumns>
void copy_tiles(std::byte* to, const std::byte* from, const cpu::Transpose& tiles) {
  const int64_t height = std::ssize(tiles.rows);
  const int64_t last_row = height - kRows;
  const int64_t last_column = std::ssize(tiles.columns) - kColumns;
  const int64_t* const columns = tiles.columns.data();
  const int64_t* const offsets = tiles.rows.data();
  const int64_t ahead = tiles.ahead;
  const cpu::Extent loop = tiles.loop;
  for (int64_t turn = 0; turn < loop.size; ++turn, to += loop.to_stride, from += loop.from_stride) {
    for (int64_t next_row = 0; next_row < height; next_row += kRows) {
      const int64_t row = std::min(next_row, last_row);
      Array<const std::byte*, kRows> rows;
      TENFOLD_UNROLL
      for (int i = 0; i < kRows; ++i) rows[i] = from + offsets[row + i];
      for (int64_t line = 0; line <= last_column * int64_t{sizeof(T)} && ahead != 0;
           line += cpu::kCacheLine) {
        TENFOLD_UNROLL
        for (int i = 0; i < kRows; ++i) __builtin_prefetch(rows[i] + ahead + line, 0, 2);
      }
      std::byte* const corner = to + row * sizeof(T);
      int64_t column = 0;
      for (; column <= last_column; column += kColumns) {
        copy_tile<T, kRows, kColumns>(corner, columns + column, rows, column * sizeof(T));
      }
      if (column < last_column + kColumns) {
        copy_tile<T, kRows, kColumns>(corner, columns + last_column, rows, last_column * sizeof(T));
      }
    }
  }
}

template <class T, int kRows = Across<T>::kCount, int kColumns = kPerBlock<T>>
cpu::CopyTiles largest_tiles(int64_t rows, int64_t columns) {
  if constexpr (kRows > 2) {
    if (rows < kRows) return largest_tiles<T, kRows / 2, kColumns>(rows, columns);
  }
  if constexpr (kColumns > 2) {
    if (columns < kColumns) return largest_tiles<T, kRows, kColumns / 2>(rows, columns);
  }
  return copy_tiles<T, kRows, kColumns>;
}

cpu::CopyTiles find_tiles(int element_bytes, int64_t rows, int64_t columns) {
  // Few columns do not repay more rows than there are registers for their addresses.
  if (columns < 8) rows = std::min<int64_t>(rows, 8);
  if (element_bytes == 1) return largest_tiles<uint8_t, kPerBlock<uint8_t>>(rows, columns);
  if (element_bytes == 2) return largest_tiles<uint16_t>(rows, columns);
  return element_bytes == 4 ? largest_tiles<uint32_t>(rows, columns)
                            : largest_tiles<uint64_t>(rows, columns);
}

}  // namespace
}  // namespace tenfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace tenfold {

cpu::CopyTiles cpu::tile_copier(int element_bytes, int64_t rows, int64_t columns, Isa isa) {
  return TENFOLD_FOR_ISA(isa, find_tiles)(element_bytes, rows, columns);
}

}  // namespace tenfold
#endif
