// The loops that advance chains in registers. Included once per target.

namespace tenfold::HWY_NAMESPACE {

// A tile's sums take three quarters of the registers. A panel is the columns of b that it reads.
inline constexpr int kTileRows = 6;
inline constexpr int kTileVectors = kVectorBytes == 64 || HWY_ARCH_ARM_A64 ? 4 : 2;
template <class T>
inline constexpr int64_t kPanel = int64_t{kTileVectors} * Along<T>::kCount;

// Adds one product to each chain.
template <class BFormat>
struct FusedStep {
  using Format = BFormat;
  template <class V>
  TENFOLD_INLINE static V add(V a, V b, V sum) {
    return fused(a, b, sum);
  }
};

// Asks for the next block of b, a few cache lines at a time, while tiles work on this one.
class Fetcher {
 public:
  static constexpr int64_t kStepsPerTurn = 8;

  Fetcher() = default;
  // It gets through the block in about this many steps of a tile.
  Fetcher(Matrix block, int64_t rows, int64_t columns, int64_t steps) {
    if (!block.has_runs_in_rows()) {
      block = block.transposed();
      std::swap(rows, columns);
    }
    if (!block.has_runs_in_rows()) return;
    run_ = block.data;
    run_bytes_ = columns * block.column_stride;
    run_stride_ = block.row_stride;
    runs_ = rows;
    per_turn_ = divide_up(rows * divide_up(run_bytes_, cpu::kCacheLine) * kStepsPerTurn, steps);
  }

  bool is_done() const { return runs_ <= 0; }

  TENFOLD_INLINE void take_turn() {
    for (int64_t i = 0; i < per_turn_; ++i) {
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

template <class T>
struct Tile {
  const T* a;
  int64_t a_stride;
  const std::byte* b;
  int64_t b_stride;  // in bytes
  T* sums;
  int64_t sums_stride;
  int64_t depth;
  bool is_first;  // the sums hold nothing yet
  Fetcher* fetcher = nullptr;
};

template <class Step, int kRows, int kVectors, class T>
TENFOLD_OUT_OF_LINE void advance_tile(const Tile<T>& tile) {
  using V = Along<T>;
  Array<V, kRows * kVectors> sums;
  T* const kept = tile.sums;
  const int64_t kept_stride = tile.sums_stride;
  TENFOLD_UNROLL
  for (int i = 0; i < sums.kSize; ++i) {
    sums[i] = tile.is_first ? V::splat(0)
                            : load_vector(kept + i / kVectors * kept_stride + i % kVectors * V::kCount);
  }
  const T* const a = tile.a;
  const std::byte* b = tile.b;
  const int64_t a_stride = tile.a_stride;
  const int64_t b_stride = tile.b_stride;
  for (int64_t k = 0; k < tile.depth;) {
    int64_t end = tile.depth;
    if (tile.fetcher != nullptr && !tile.fetcher->is_done()) {
      tile.fetcher->take_turn();
      end = std::min(end, k + Fetcher::kStepsPerTurn);
    }
    do {
      Array<V, kVectors> row;
      TENFOLD_UNROLL
      for (int j = 0; j < kVectors; ++j) row[j] = load_floats<typename Step::Format>(b, j * V::kCount);
      TENFOLD_UNROLL
      for (int i = 0; i < kRows; ++i) {
        V factor = V::splat(a[i * a_stride + k]);
        TENFOLD_UNROLL
        for (int j = 0; j < kVectors; ++j) {
          sums[i * kVectors + j] = Step::add(factor, row[j], sums[i * kVectors + j]);
        }
      }
      b += b_stride;
    } while (++k < end);
  }
  TENFOLD_UNROLL
  for (int i = 0; i < sums.kSize; ++i) {
    store_vector(kept + i / kVectors * kept_stride + i % kVectors * V::kCount, sums[i]);
  }
}

// For the rows and columns that are left, up to a whole tile.
template <class Step, int kRows = kTileRows, int kVectors = kTileVectors, class T>
TENFOLD_INLINE void advance(const Tile<T>& tile, int64_t rows, int64_t columns) {
  if constexpr (kRows > 1 && kVectors == kTileVectors) {
    if (rows < kRows) return advance<Step, kRows - 1>(tile, rows, columns);
  }
  if constexpr (kVectors > 1) {
    if (columns <= (kVectors - 1) * Along<T>::kCount) {
      return advance<Step, kRows, kVectors - 1>(tile, rows, columns);
    }
  }
  advance_tile<Step, kRows, kVectors>(tile);
}

// One vector of columns of a b that has runs in its columns, as a linear layer's weight has. They
// are transposed in registers. `a` has the rows side by side, and the depth is whole squares. As
// it reads, it fetches as many bytes from `ahead` on.
template <class Format, int kRows, class T>
TENFOLD_OUT_OF_LINE void advance_runs(const Runs<T>& runs, const T* a, int64_t depth,
                                      const std::byte* ahead, Array<Along<T>, cpu::kFewRows>& kept) {
  using V = Along<T>;
  Array<V, kRows> sums;
  TENFOLD_UNROLL
  for (int i = 0; i < kRows; ++i) sums[i] = kept[i];
  for (int64_t first = 0; first < depth; first += kSquareDepth<Format>) {
    TENFOLD_UNROLL
    for (int line = 0; line < V::kCount * kSquareBytes / cpu::kCacheLine; ++line) {
      __builtin_prefetch(ahead, 0, 2);
      ahead += cpu::kCacheLine;
    }
    read_square<Format>(runs, first, [&](int64_t k, V b) TENFOLD_LAMBDA {
      TENFOLD_UNROLL
      for (int i = 0; i < kRows; ++i) sums[i] = fused(V::splat(a[k * kRows + i]), b, sums[i]);
    });
  }
  TENFOLD_UNROLL
  for (int i = 0; i < kRows; ++i) kept[i] = sums[i];
}

}  // namespace tenfold::HWY_NAMESPACE
