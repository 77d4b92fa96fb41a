// The loops that advance chains in registers. Included once per target.

namespace tenfold::HWY_NAMESPACE {

using cpu::kTileRows;

// A panel is the columns of b that a tile reads.
inline constexpr int kTileVectors = kVectorBytes == 64 || HWY_ARCH_ARM_A64 ? 4 : 2;
template <class T>
inline constexpr int64_t kPanel = int64_t{kTileVectors} * Along<T>::kCount;

// Adds one product to each chain. Where b is read in place, the next band of its rows is fetched.
template <class BFormat, bool kInPlace = false>
struct FusedStep {
  using Format = BFormat;
  static constexpr bool kFetches = kInPlace;
  template <class V>
  TENFOLD_INLINE static V add(V a, V b, V sum) {
    return fused(a, b, sum);
  }
};

// Asks for the next block of b, a few cache lines at a time, while tiles work on this one.
class Fetcher {
 public:
  static constexpr int64_t kStepsPerTurn = 8;

  TENFOLD_INLINE Fetcher(Matrix block, int64_t rows, int64_t columns) {
    if (!block.has_runs_in_rows()) {
      block = block.transposed();
      std::swap(rows, columns);
    }
    if (!block.has_runs_in_rows()) return;
    run_ = block.data;
    run_bytes_ = columns * block.column_stride;
    run_stride_ = block.row_stride;
    runs_ = rows;
  }

  // To get through the block in about this many steps of a tile.
  void pace(int64_t steps) {
    per_turn_ = divide_up(runs_ * divide_up(run_bytes_, cpu::kCacheLine) * kStepsPerTurn, steps);
  }

  bool is_done() const { return runs_ <= 0; }

  TENFOLD_INLINE void take_turn() { take_turn(per_turn_); }
  TENFOLD_INLINE void take_turn(int64_t lines) {
    for (int64_t i = 0; i < lines; ++i) {
      __builtin_prefetch(run_ + at_, 0, 2);
      at_ += cpu::kCacheLine;
      if (at_ < run_bytes_) continue;
      at_ = 0;
      run_ += run_stride_;
      --runs_;
    }
  }

 private:
  const std::byte* run_ = nullptr;
  int64_t at_ = 0;
  int64_t run_bytes_ = 0;
  int64_t run_stride_ = 0;
  int64_t runs_ = 0;
  int64_t per_turn_ = 0;
};

// Some rows of a product, over a stretch of the depth.
template <class T>
struct Strip {
  const T* a;
  int64_t a_stride;
  const std::byte* b;
  int64_t b_stride;  // this and the next are in bytes
  int64_t panel_stride;
  T* sums;
  int64_t sums_stride;
  int64_t depth;
  bool is_first;  // the sums hold nothing yet
  Fetcher* fetcher = nullptr;
};

template <class Step, int kRows, int kVectors, class T>
TENFOLD_INLINE void advance_tile(const Strip<T>& strip, const std::byte* b, T* kept) {
  using V = Along<T>;
  Array<V, kRows * kVectors> sums;
  TENFOLD_UNROLL
  for (int i = 0; i < sums.kSize; ++i) {
    const T* from = kept + i / kVectors * strip.sums_stride + i % kVectors * V::kCount;
    sums[i] = strip.is_first ? V::splat(0) : load_vector(from);
  }
  for (int64_t k = 0; k < strip.depth;) {
    int64_t end = strip.depth;
    if (strip.fetcher != nullptr && !strip.fetcher->is_done()) {
      strip.fetcher->take_turn();
      end = std::min(end, k + Fetcher::kStepsPerTurn);
    }
    do {
      Array<V, kVectors> row;
      TENFOLD_UNROLL
      for (int j = 0; j < kVectors; ++j)
        row[j] = load_floats<typename Step::Format>(b, j * V::kCount);
      TENFOLD_UNROLL
      for (int i = 0; i < kRows; ++i) {
        V factor = V::splat(strip.a[i * strip.a_stride + k]);
        TENFOLD_UNROLL
        for (int j = 0; j < kVectors; ++j) {
          sums[i * kVectors + j] = Step::add(factor, row[j], sums[i * kVectors + j]);
        }
      }
      // A single row is quicker with the hardware's own prefetching.
      if constexpr (Step::kFetches && kRows > 1) {
        TENFOLD_UNROLL
        for (int at = 0; at < kVectors * V::kCount * kSizeOf<typename Step::Format>;
             at += cpu::kCacheLine) {
          __builtin_prefetch(b + cpu::kStreams * strip.b_stride + at, 0, 2);
        }
      }
      b += strip.b_stride;
    } while (++k < end);
  }
  TENFOLD_UNROLL
  for (int i = 0; i < sums.kSize; ++i) {
    store_vector(kept + i / kVectors * strip.sums_stride + i % kVectors * V::kCount, sums[i]);
  }
}

template <class Step, int kRows, int kVectors, class T>
TENFOLD_OUT_OF_LINE void advance_panels(const Strip<T>& given, int64_t first, int64_t end) {
  const Strip<T> strip = given;  // which no store can change
  for (int64_t panel = first; panel < end; ++panel) {
    advance_tile<Step, kRows, kVectors>(strip, strip.b + panel * strip.panel_stride,
                                        strip.sums + panel * kPanel<T>);
  }
}

// A last panel that is narrower than the others.
template <class Step, int kRows, int kVectors = kTileVectors, class T>
TENFOLD_INLINE void advance_rest(const Strip<T>& strip, int64_t panel, int64_t columns) {
  if constexpr (kVectors > 1) {
    if (columns <= (kVectors - 1) * Along<T>::kCount) {
      return advance_rest<Step, kRows, kVectors - 1>(strip, panel, columns);
    }
  }
  advance_panels<Step, kRows, kVectors>(strip, panel, panel + 1);
}

// It takes up to a tile's rows.
template <class Step, int kRows = kTileRows, class T>
TENFOLD_INLINE void advance(const Strip<T>& strip, int64_t rows, int64_t columns) {
  if constexpr (kRows > 1) {
    if (rows < kRows) return advance<Step, kRows - 1>(strip, rows, columns);
  }
  const int64_t panels = columns / kPanel<T>;
  if (panels > 0) advance_panels<Step, kRows, kTileVectors>(strip, 0, panels);
  const int64_t rest = columns % kPanel<T>;
  if (rest > 0) advance_rest<Step, kRows>(strip, panels, rest);
}

// One vector of columns of a b that has runs in its columns, as a linear layer's weight has. They
// are transposed in registers. `a` has the rows side by side, and the depth is whole squares.
template <class Format, int kRows, class T>
TENFOLD_OUT_OF_LINE void advance_runs(const Runs<T>& runs, const T* a, int64_t depth, Matrix next,
                                      Array<Along<T>, cpu::kFewRows>& kept) {
  using V = Along<T>;
  Fetcher fetcher(next, depth, V::kCount);
  Array<V, kRows> sums;
  TENFOLD_UNROLL
  for (int i = 0; i < kRows; ++i) sums[i] = kept[i];
  for (int64_t first = 0; first < depth; first += kSquareDepth<Format>) {
    fetcher.take_turn(V::kCount * kSquareBytes / cpu::kCacheLine);
    read_square<Format>(runs, first, [&](int64_t k, V b) TENFOLD_LAMBDA {
      TENFOLD_UNROLL
      for (int i = 0; i < kRows; ++i) sums[i] = fused(V::splat(a[k * kRows + i]), b, sums[i]);
    });
  }
  TENFOLD_UNROLL
  for (int i = 0; i < kRows; ++i) kept[i] = sums[i];
}

}  // namespace tenfold::HWY_NAMESPACE
