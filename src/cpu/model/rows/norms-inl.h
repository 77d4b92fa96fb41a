// rms_norm and layer_norm. Included once per target.

namespace tenfold::HWY_NAMESPACE {

// Element i goes to sum i % 16 on every instruction set, and the sums are then added by halves.
using NormSums = Lanes<double, 16>;

template <class V>
TENFOLD_INLINE double add_by_halves(V x) {
  if constexpr (V::kCount == 1) {
    return hn::GetLane(x.raw);
  } else {
    return add_by_halves(x.lower() + x.upper());
  }
}

// Of a row times `scale`. The mean is pivot + shift, and 0 for rms_norm.
struct RowMoments {
  double scale;
  double pivot;
  double shift;
  double variance;
};

template <class Format, bool kCentred>
TENFOLD_OUT_OF_LINE RowMoments moments_about(const Row& row, double scale, double pivot) {
  using T = Computed<Format>;
  NormSums sums = NormSums::splat(0);
  NormSums squares = sums;
  each_vector<NormSums>(row.length, [&, in = row.in](int64_t i, auto extent) TENFOLD_LAMBDA {
    NormSums x = widen<double>(load_floats<Format, As<T, NormSums>>(in, i, extent));
    if constexpr (sizeof(T) == 8) x = x * NormSums::splat(scale);
    if constexpr (kCentred) {
      x = filled(x - NormSums::splat(pivot), extent, 0);
      sums = sums + x;
    }
    squares = squares + x * x;
  });
  const auto count = static_cast<double>(row.length);
  const double shift = kCentred ? add_by_halves(sums) / count : 0;
  const double variance = add_by_halves(squares) / count - shift * shift;
  return {scale, pivot, shift, variance < 0 ? 0 : variance};
}

// The first element is a close enough pivot if the sums are wider than the input.
template <class Format, bool kCentred>
TENFOLD_INLINE RowMoments moments_of(const Row& row, double scale, double first) {
  const RowMoments rough =
      moments_about<Format, kCentred>(row, scale, kCentred ? first * scale : 0);
  if (!kCentred || kSizeOf<Format> < 8) return rough;
  return moments_about<Format, kCentred>(row, scale, rough.pivot + rough.shift);
}

// Scales the row by a power of two if its squares, or the way to its results, would leave the
// range.
template <class Format, bool kCentred>
TENFOLD_INLINE RowMoments moments_in_range(const Row& row, double eps) {
  constexpr bool kWide = kSizeOf<Format> == 8;
  constexpr double kLimit = kWide ? 0x1p900 : 0x1p200;
  constexpr double kScale = kWide ? 0x1p600 : 0x1p64;
  const double first = hn::GetLane(load_floats<Format>(row.in, 0, Part{1}).raw);
  const RowMoments plain = moments_of<Format, kCentred>(row, 1, first);
  const bool is_tiny = plain.variance + eps < 1 / kLimit && std::fabs(first) < 1;
  if (!is_tiny && plain.variance < kLimit) return plain;
  const double scale = is_tiny ? kScale : 1 / kScale;
  if constexpr (kWide) return moments_of<Format, kCentred>(row, scale, first);
  return {scale, plain.pivot * scale, plain.shift * scale, plain.variance * scale * scale};
}

template <class Format, bool kCentred>
void normalise(const cpu::RowsCall& call, const Row& row) {
  using T = Computed<Format>;
  using V = Along<T>;
  const RowMoments moments = moments_in_range<Format, kCentred>(row, call.eps);
  const double factor = 1 / std::sqrt(moments.variance + call.eps * moments.scale * moments.scale);
  const double mean = moments.pivot + moments.shift;
  if (call.means != nullptr) {
    fill_row<Plain<T>>(call.means + row.index * sizeof(T), 1, static_cast<T>(mean / moments.scale));
    fill_row<Plain<T>>(call.reciprocal_spreads + row.index * sizeof(T), 1,
                       static_cast<T>(factor * moments.scale));
  }

  // The mean is taken off in two parts, as a distant one needs more bits than an element has.
  const V scale = V::splat(static_cast<T>(moments.scale));
  const V mean_high = V::splat(static_cast<T>(mean));
  const V mean_low =
      V::splat(static_cast<T>((moments.pivot - static_cast<T>(mean)) + moments.shift));
  const V times = V::splat(static_cast<T>(factor));
  const Row held = row;  // which no store can change
  each_vector<V>(held.length, [&](int64_t i, auto extent) TENFOLD_LAMBDA {
    __builtin_prefetch(held.next + i * kSizeOf<Format>);
    V x = load_floats<Format>(held.in, i, extent) * scale;
    if constexpr (kCentred) x = (x - mean_high) - mean_low;
    x = x * times;
    if (held.weight != nullptr) x = x * load_floats<Plain<T>>(held.weight, i);
    if (held.bias != nullptr) x = x + load_floats<Plain<T>>(held.bias, i);
    store_floats<Format>(held.out, i, x, extent);
  });
}

}  // namespace tenfold::HWY_NAMESPACE
