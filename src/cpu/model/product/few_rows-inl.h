// A product of so few rows that b is read where it lies. Included once per target.

namespace tenfold::HWY_NAMESPACE {

// No b is packed, so a's rows take its room, and blocks can be large.
inline constexpr int64_t kFewDepth = 4096;
inline constexpr int64_t kFewColumns = 4096;

// Few rows, and a b that has runs in its rows: a band of those at a time is swept from end to end.
// The columns are whole vectors.
template <class Format, class T>
void sweep_rows(const cpu::Product& block, const Workspace<T>& space) {
  const Sums<T> sums(block, space.sums);
  const int64_t band = block.columns <= 4 * kPanel<T> ? 4 * cpu::kStreams : cpu::kStreams;
  const int64_t a_stride = round_up(std::min(block.depth, kFewDepth), 16) + 16;
  for (int64_t k = 0; k < block.depth; k += band) {
    if (k % kFewDepth == 0) {
      pack(space.b, a_stride, block.a.from(0, k), block.rows, std::min(kFewDepth, block.depth - k));
    }
    for (int64_t row = 0; row < block.rows; row += kTileRows) {
      const Strip<T> strip{.a = space.b + row * a_stride + k % kFewDepth,
                           .a_stride = a_stride,
                           .b = block.b.from(k, 0).data,
                           .b_stride = block.b.row_stride,
                           .panel_stride = kPanel<T> * kSizeOf<Format>,
                           .sums = sums.data + row * sums.stride,
                           .sums_stride = sums.stride,
                           .depth = std::min(band, block.depth - k),
                           .is_first = k == 0 && !block.continues};
      advance<FusedStep<Format, true>>(strip, block.rows - row, block.columns);
    }
  }
  finish(block, sums.data, sums.stride);
}

// Up to kRows rows, and a b that has runs in its columns.
template <class Format, int kRows, class T>
void sweep_columns(const cpu::Product& block, const Workspace<T>& space) {
  using V = Along<T>;
  if constexpr (kRows > 1) {
    if (block.rows <= kRows / 2) return sweep_columns<Format, kRows / 2>(block, space);
  }
  const Sums<T> sums(block, space.sums);
  for (int64_t k = 0; k < block.depth; k += kFewDepth) {
    const int64_t depth = std::min(kFewDepth, block.depth - k);
    const int64_t in_squares = depth - depth % kSquareDepth<Format>;
    T* const a = space.b;
    for (int row = 0; row < kRows; ++row) {
      const Matrix from = block.a.from(std::min<int64_t>(row, block.rows - 1), k);
      pack(kRows == 1 ? a : space.a, 0, from, 1, depth);
      for (int64_t i = 0; kRows > 1 && i < depth; ++i) a[i * kRows + row] = space.a[i];
    }
    for (int64_t column = 0; column < block.columns; column += V::kCount) {
      const Matrix b = block.b.from(k, column);
      const int64_t columns = std::min<int64_t>(V::kCount, block.columns - column);
      T* const top = sums.data + column;
      Array<V, cpu::kFewRows> kept;
      for (int row = 0; row < kRows; ++row) {
        const bool is_new = (k == 0 && !block.continues) || row >= block.rows;
        kept[row] = is_new ? V::splat(0) : load_vector(top + row * sums.stride);
      }
      advance_runs<Format, kRows>(Runs<T>(b.data, b.column_stride, columns), a, in_squares,
                                  b.from(0, V::kCount), kept);
      if (in_squares < depth) {
        pack(space.a, V::kCount, b.from(in_squares, 0), depth - in_squares, columns);
        for (int64_t i = in_squares; i < depth; ++i) {
          V rest = load_vector(space.a + (i - in_squares) * V::kCount);
          for (int row = 0; row < kRows; ++row) {
            kept[row] = fused(V::splat(a[i * kRows + row]), rest, kept[row]);
          }
        }
      }
      for (int row = 0; row < block.rows; ++row) store_vector(top + row * sums.stride, kept[row]);
    }
  }
  finish(block, sums.data, sums.stride);
}

// Returns how many columns it has done.
template <class T>
int64_t multiply_few_rows(const cpu::Product& product, const Workspace<T>& space) {
  const Matrix& b = product.b;
  if (!is_read_as<T>(b.dtype) || !(b.has_runs_in_rows() || b.has_runs_in_columns())) return 0;
  const int64_t columns =
      product.columns - (b.has_runs_in_columns() ? 0 : product.columns % Along<T>::kCount);
  with_format<T>(b.dtype, [&]<class Format>(Format) TENFOLD_LAMBDA {
    for (int64_t column = 0; column < columns; column += kFewColumns) {
      const cpu::Product block =
          product.part(0, product.rows, column, std::min(kFewColumns, columns - column));
      b.has_runs_in_columns() ? sweep_columns<Format, cpu::kFewRows>(block, space)
                              : sweep_rows<Format>(block, space);
    }
  });
  return columns;
}

}  // namespace tenfold::HWY_NAMESPACE
