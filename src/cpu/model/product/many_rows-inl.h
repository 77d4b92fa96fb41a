// A product in packed blocks that suit the caches. Included once per target.

namespace tenfold::HWY_NAMESPACE {

// The size of the fewest parts of at most `most` that cover `total` evenly, in whole units.
inline int64_t even_part(int64_t total, int64_t most, int64_t unit) {
  return round_up(divide_up(total, divide_up(total, most)), unit);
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
    // Only the last rows prefetch the next block. Any earlier, it would evict this one.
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

}  // namespace tenfold::HWY_NAMESPACE
