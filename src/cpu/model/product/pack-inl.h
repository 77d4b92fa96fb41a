// Brings blocks of a matrix into the order and type that a tile reads. Included once per target.

namespace tenfold::HWY_NAMESPACE {

using cpu::Matrix;

// A run through memory for each lane. Lanes past the last run repeat it.
template <class T>
struct Runs {
  TENFOLD_INLINE Runs(const std::byte* first, int64_t stride, int64_t count) {
    for (int i = 0; i < Along<T>::kCount; ++i) {
      starts[i] = first + std::min<int64_t>(i, count - 1) * stride;
    }
  }
  TENFOLD_INLINE const std::byte* operator[](int lane) const { return starts[lane]; }

  Array<const std::byte*, Along<T>::kCount> starts;
};

// With AVX-512, a cache line of each run is taken at once. Sixteen runs at a power-of-two stride
// would evict each other before a second visit.
inline constexpr int kSquareBytes = kVectorBytes == 64 ? 64 : kBlockBytes;

// Vector i holds every run's i-th T from `offset` on.
template <class T>
TENFOLD_INLINE Array<Along<T>, kSquareBytes / sizeof(T)> load_square(const Runs<T>& runs,
                                                                     int64_t offset) {
  if constexpr (kVectorBytes < 64) {
    return load_transposed<T>(runs, offset);
  } else {
    constexpr int kCount = Along<T>::kCount;
    Array<Along<T>, kCount> square;
    TENFOLD_UNROLL
    for (int i = 0; i < kCount; ++i) {
      square[i] = Along<T>::load(runs[i] + offset);
      settle(square[i]);  // or it would be loaded twice
    }
    TENFOLD_UNROLL
    for (int round = 1; round < kCount; round *= 2) {
      Array<Along<T>, kCount> mixed;
      TENFOLD_UNROLL
      for (int i = 0; i < kCount / 2; ++i) {
        mixed[i] = every_other<0>(square[2 * i], square[2 * i + 1]);
        mixed[i + kCount / 2] = every_other<1>(square[2 * i], square[2 * i + 1]);
      }
      square = mixed;
    }
    return square;
  }
}

// The first or second of the two 16-bit floats in each lane.
template <class Format, int kWhich>
TENFOLD_INLINE Along<float> half_of(Along<float> pairs) {
  using Bits = Along<uint32_t>;
  Bits bits = bits_as<uint32_t>(pairs);
  if constexpr (std::is_same_v<Format, BFloat16>) {
    return bits_as<float>(kWhich == 0 ? shift_left<16>(bits) : bits & Bits::splat(0xFFFF0000));
  } else {
    using Halves = As<uint16_t, Bits>;
    auto low = bits_as<int32_t>(kWhich == 0 ? bits & Bits::splat(0xFFFF) : shift_right<16>(bits));
    return decode<Format>(Halves{hn::DemoteTo(typename Halves::Tag(), low.raw)});
  }
}

template <class Format>
inline constexpr int64_t kSquareDepth = kSquareBytes / kSizeOf<Format>;

// Calls take(i, vector) with element i of every run, for kSquareDepth values of i from `first` on.
template <class Format, class T, class Take>
TENFOLD_INLINE void read_square(const Runs<T>& runs, int64_t first, const Take& take) {
  auto square = load_square(runs, first * kSizeOf<Format>);
  TENFOLD_UNROLL
  for (int i = 0; i < square.kSize; ++i) {
    if constexpr (kIsPlain<Format>) {
      take(first + i, square[i]);
    } else {
      take(first + 2 * i, half_of<Format, 0>(square[i]));
      take(first + 2 * i + 1, half_of<Format, 1>(square[i]));
    }
  }
}

template <class T>
bool is_read_as(DType dtype) {
  return (sizeof(T) == 8) == (dtype == DType::kFloat64);
}

template <class T>
void pack_one_by_one(T* to, int64_t to_stride, Matrix from, int64_t rows, int64_t columns) {
  const auto pack_as = [&]<DType kFrom>(std::integral_constant<DType, kFrom>) TENFOLD_LAMBDA {
    for (int64_t row = 0; row < rows; ++row, to += to_stride) {
      store_vector(to + round_up(columns, Along<T>::kCount) - Along<T>::kCount, Along<T>::splat(0));
      for (int64_t column = 0; column < columns; ++column) {
        to[column] = cast<dtype_of<T>(), kFrom>(load_stored<kFrom>(from.from(row, column).data));
      }
    }
  };
  using enum DType;
  if (from.dtype == kFloat16) return pack_as(std::integral_constant<DType, kFloat16>());
  if (from.dtype == kBFloat16) return pack_as(std::integral_constant<DType, kBFloat16>());
  if (from.dtype == kFloat32) return pack_as(std::integral_constant<DType, kFloat32>());
  pack_as(std::integral_constant<DType, kFloat64>());
}

// For a block that has runs in its columns, and at least a square's rows. Each vector goes through
// `change`.
template <class Format, class T, class Change>
TENFOLD_INLINE void transpose_into(T* to, int64_t to_stride, Matrix from, int64_t rows,
                                   int64_t columns, const Change& change) {
  for (int64_t column = 0; column < columns; column += Along<T>::kCount) {
    const Runs<T> runs(from.from(0, column).data, from.column_stride, columns - column);
    T* const top = to + column;
    for (int64_t row = 0; row < rows; row += kSquareDepth<Format>) {
      const int64_t first = std::min(row, rows - kSquareDepth<Format>);  // the last square overlaps
      read_square<Format>(runs, first, [&](int64_t i, Along<T> x) TENFOLD_LAMBDA {
        store_vector(top + i * to_stride, change(x));
      });
    }
  }
}

// Copies a block, and pads each row to whole vectors.
template <class T>
void pack(T* to, int64_t to_stride, Matrix from, int64_t rows, int64_t columns) {
  using V = Along<T>;
  int64_t done = 0;  // rows
  with_format<T>(from.dtype, [&]<class Format>(Format) TENFOLD_LAMBDA {
    if (!is_read_as<T>(from.dtype)) return;
    if (from.has_runs_in_rows()) {
      for (; done < rows; ++done) {
        const std::byte* run = from.data + done * from.row_stride;
        T* row = to + done * to_stride;
        each_vector<V>(columns, [=](int64_t i, auto extent) TENFOLD_LAMBDA {
          store_vector(row + i, load_floats<Format>(run, i, extent));
        });
      }
    } else if (from.has_runs_in_columns() && rows >= kSquareDepth<Format>) {
      transpose_into<Format>(to, to_stride, from, rows, columns, Itself{});
      done = rows;
    }
  });
  if (done < rows) pack_one_by_one(to, to_stride, from, rows, columns);
}

}  // namespace tenfold::HWY_NAMESPACE
