// Goes through a product in blocks that suit the caches. Included once per target.

namespace tenfold::HWY_NAMESPACE {

// The size of the fewest parts of at most `most` that cover `total` evenly, in whole units.
inline int64_t even_part(int64_t total, int64_t most, int64_t unit) {
  return round_up(divide_up(total, divide_up(total, most)), unit);
}

template <class T>
struct Workspace {
  static constexpr int64_t kColumns = cpu::kBlockRowBytes / sizeof(T);
  static constexpr int64_t kStagedStride = cpu::kBlockDepth + 16;  // no power of two

  explicit Workspace(std::byte* scratch)
      : a(reinterpret_cast<T*>(scratch)),
        b(a + cpu::kStagedRows * kStagedStride),
        sums(b + cpu::kBlockDepth * kColumns) {}

  T* a;
  T* b;
  T* sums;
};

// Where a block's chains are kept until they end.
template <class T>
struct Sums {
  Sums(const cpu::Product& block, T* scratch)
      : data(block.into_scratch ? reinterpret_cast<T*>(block.out.writable()) : scratch),
        stride(block.into_scratch ? block.out.row_stride / int64_t{sizeof(T)}
                                  : round_up(block.columns, Along<T>::kCount)) {}
  T* data;
  int64_t stride;
};

// Adds the bias to chains that have ended, rounds them and places them.
template <class T>
void finish(const cpu::Product& block, const T* sums, int64_t stride) {
  using V = Along<T>;
  constexpr int64_t kPiece = Workspace<T>::kColumns;
  if (block.into_scratch) return;
  alignas(64) std::array<T, kPiece> biases;
  alignas(64) std::array<std::byte, sizeof(biases)> rounded;
  const bool has_bias = block.bias.data != nullptr;
  with_format<T>(block.out.dtype, [&]<class Format>(Format) TENFOLD_LAMBDA {
    for (int64_t column = 0; column < block.columns; column += kPiece) {
      const int64_t count = std::min(kPiece, block.columns - column);
      for (int64_t row = 0; row < block.rows; ++row) {
        const Matrix bias = block.bias.from(row, column);
        if (has_bias && (row == 0 || bias.row_stride != 0)) {
          pack(biases.data(), 0, bias, 1, bias.column_stride == 0 ? 1 : count);
          if (bias.column_stride == 0) std::fill(biases.begin() + 1, biases.end(), biases[0]);
        }
        const Matrix out = block.out.from(row, column);
        std::byte* to = out.has_runs_in_rows() ? out.writable() : rounded.data();
        const T* from = sums + row * stride + column;
        each_vector<V>(count, [=, &biases](int64_t i, auto extent) TENFOLD_LAMBDA {
          V x = load_vector(from + i);
          store_floats<Format>(to, i, has_bias ? x + load_vector(&biases[i]) : x, extent);
        });
        for (int64_t i = 0; !out.has_runs_in_rows() && i < count; ++i) {
          std::memcpy(out.from(0, i).writable(), to + i * kSizeOf<Format>, kSizeOf<Format>);
        }
      }
    }
  });
}

template <class T>
struct PlainPacker {
  using Step = FusedStep<Plain<T>>;
  static constexpr int64_t kDepthPerStep = 1;

  static bool needs_staging(const Matrix& a) {
    return a.dtype != dtype_of<T>() || !a.has_runs_in_rows() ||
           (reinterpret_cast<uintptr_t>(a.data) | a.row_stride) % sizeof(T) != 0;
  }
  static bool pack_a(T* to, int64_t to_stride, Matrix a, int64_t rows, int64_t depth) {
    pack(to, to_stride, a, rows, depth);
    return true;
  }
  static bool pack_b(T* to, Matrix b, int64_t depth, int64_t columns) {
    pack(to, kPanel<T>, b, depth, columns);
    return true;
  }
};

// Packs b into panels, and runs tiles of rows along them. False if the packer refuses a number.
template <class Packer, class T>
bool multiply_packed(const cpu::Product& block, int64_t most_steps, const Workspace<T>& space) {
  constexpr int64_t kPerStep = Packer::kDepthPerStep;
  const Sums<T> sums(block, space.sums);
  const bool stages = Packer::needs_staging(block.a);
  const int64_t most_depth = even_part(block.depth, most_steps * kPerStep, 32);
  // Chains that end at once need only a tile's rows of scratch, which stay in the nearest cache.
  const bool keeps_all = block.into_scratch || most_depth < block.depth;
  for (int64_t k = 0; k < block.depth; k += most_depth) {
    const int64_t depth = std::min(most_depth, block.depth - k);
    const int64_t steps = depth / kPerStep;
    // Memory likes long runs, so b is packed along its rows if those are its runs.
    const int64_t band = block.b.has_runs_in_rows() && block.columns > kPanel<T> ? 8 : depth;
    for (int64_t top = 0; top < depth; top += band) {
      for (int64_t column = 0; column < block.columns; column += kPanel<T>) {
        if (!Packer::pack_b(space.b + column * steps + top / kPerStep * kPanel<T>,
                            block.b.from(k + top, column), std::min(band, depth - top),
                            std::min(kPanel<T>, block.columns - column))) {
          return false;
        }
      }
    }

    Strip<T> strip{
        .a = nullptr,
        .a_stride = stages ? space.kStagedStride : block.a.row_stride / int64_t{sizeof(T)},
        .b = reinterpret_cast<const std::byte*>(space.b),
        .b_stride = kPanel<T> * sizeof(T),
        .panel_stride = steps * kPanel<T> * int64_t{sizeof(T)},
        .sums = nullptr,
        .sums_stride = sums.stride,
        .depth = steps,
        .is_first = k == 0 && !block.continues};
    // Sooner, the next block would push this one out of the cache.
    const int64_t fetching_rows = std::min(block.rows, cpu::kSomeRows);
    const int64_t rest = block.depth - k - depth;
    Fetcher fetcher(rest > 0 ? block.b.from(k + depth, 0) : block.b.from(0, block.columns),
                    std::min(most_depth, rest > 0 ? rest : block.depth), block.columns);
    fetcher.pace(divide_up(fetching_rows, kTileRows) * divide_up(block.columns, kPanel<T>) * steps);
    const int64_t staged_rows = block.a.has_runs_in_rows() ? kTileRows : cpu::kStagedRows;
    for (int64_t row = 0; row < block.rows; row += kTileRows) {
      const int64_t rows = std::min<int64_t>(kTileRows, block.rows - row);
      const Matrix a = block.a.from(row, k);
      if (stages && row % staged_rows == 0 &&
          !Packer::pack_a(space.a, strip.a_stride, a, std::min(staged_rows, block.rows - row),
                          depth)) {
        return false;
      }
      strip.a = stages ? space.a + row % staged_rows * strip.a_stride
                       : reinterpret_cast<const T*>(a.data);
      if (row >= block.rows - fetching_rows && (rest > 0 || block.goes_on))
        strip.fetcher = &fetcher;
      strip.sums = sums.data + (keeps_all ? row * sums.stride : 0);
      advance<typename Packer::Step>(strip, rows, block.columns);
      if (k + depth == block.depth) {
        finish(block.part(row, rows, 0, block.columns), strip.sums, sums.stride);
      }
    }
  }
  return true;
}

template <class T>
void multiply_many_rows(const cpu::Product& product, const Workspace<T>& space) {
  const int64_t most_rows = even_part(product.rows, cpu::kBlockRows, kTileRows);
  // Wide blocks read a less often. With only some rows, it matters more that b is read in long
  // runs, and that two blocks fit the cache. Processors without AVX-512 tend to have a smaller one.
  const bool has_some_rows = product.rows <= cpu::kSomeRows;
  const bool is_shallow =
      has_some_rows && product.b.has_runs_in_rows() && product.columns > space.kColumns;
  const int64_t width = space.kColumns / (has_some_rows || kVectorBytes < 64 ? 2 : 1);
  const int64_t most_steps = is_shallow ? 32 : cpu::kBlockDepth;
  const int64_t most_columns =
      even_part(product.columns, is_shallow ? 8 * width : width, kPanel<T>);
  for (int64_t row = 0; row < product.rows; row += most_rows) {
    for (int64_t column = 0; column < product.columns; column += most_columns) {
      const cpu::Product block = product.part(row, std::min(most_rows, product.rows - row), column,
                                              std::min(most_columns, product.columns - column));
#if HWY_TARGET == HWY_AVX3
      if constexpr (sizeof(T) == 4) {
        if (suits_pairs(block) && multiply_packed<PairPacker>(block, most_steps, space)) continue;
      }
#endif
      multiply_packed<PlainPacker<T>>(block, most_steps, space);
    }
  }
}

// With few rows, a and the sums may have the room of the packed b.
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

template <class T>
void multiply_with_no_depth(const cpu::Product& product, const Workspace<T>& space) {
  std::fill_n(space.sums, space.kColumns, 0);
  for (int64_t column = 0; column < product.columns; column += space.kColumns) {
    cpu::Product block =
        product.part(0, product.rows, column, std::min(space.kColumns, product.columns - column));
    block.into_scratch = false;
    finish(block, space.sums, 0);
  }
}

template <class T>
void multiply(const cpu::Product& product, std::byte* scratch) {
  const Workspace<T> space(scratch);
  if (product.depth == 0 || product.columns == 0) return multiply_with_no_depth(product, space);
  const int64_t done = product.rows <= cpu::kFewRows ? multiply_few_rows(product, space) : 0;
  if (done == product.columns) return;
  multiply_many_rows(product.part(0, product.rows, done, product.columns - done), space);
}

}  // namespace tenfold::HWY_NAMESPACE
