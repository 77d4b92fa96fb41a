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
  const std::byte* b = tile.b;
  _Pragma("GCC unroll 2")
  for (int64_t k = 0; k < tile.depth; ++k, b += tile.b_stride) {
    Array<V, kVectors> row;
    TENFOLD_UNROLL
    for (int j = 0; j < kVectors; ++j) row[j] = load_floats<typename Step::Format>(b, j * V::kCount);
    TENFOLD_UNROLL
    for (int i = 0; i < kRows; ++i) {
      const V a = V::splat(tile.a[i * tile.a_stride + k]);
      TENFOLD_UNROLL
      for (int j = 0; j < kVectors; ++j) {
        sums[i * kVectors + j] = Step::add(a, row[j], sums[i * kVectors + j]);
      }
    }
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
