// Loads and stores of the four float types, and a fused multiply-add. Included once per target.

namespace tenfold::HWY_NAMESPACE {

// For a lambda that works on vectors. Clang does not give it the target of the code around it.
#undef TENFOLD_LAMBDA
#define TENFOLD_LAMBDA HWY_ATTR __attribute__((always_inline))

// The type in which a format's arithmetic is done.
template <class Format>
using Computed = std::conditional_t<std::is_same_v<Format, Plain<double>>, double, float>;

template <class Format>
inline constexpr int64_t kSizeOf = sizeof(typename Format::Stored);

// Calls visit with the format of a dtype whose arithmetic is done in T.
template <class T, class Visit>
TENFOLD_INLINE void with_format(DType dtype, const Visit& visit) {
  if constexpr (sizeof(T) == 4) {
    if (dtype == DType::kBFloat16) return visit(BFloat16{});
    if (dtype == DType::kFloat16) return visit(Float16{});
  }
  visit(Plain<T>{});
}

// a * b + c, rounded once. Highway's rounds twice where the processor has no such instruction.
template <class T, int kLanes, bool kSplit>
TENFOLD_INLINE Lanes<T, kLanes, kSplit> fused(Lanes<T, kLanes, kSplit> a,
                                              Lanes<T, kLanes, kSplit> b,
                                              Lanes<T, kLanes, kSplit> c) {
  if constexpr (kSplit) {
    return {fused(a.low, b.low, c.low), fused(a.high, b.high, c.high)};
  } else if constexpr (HWY_TARGET != HWY_SSE4) {
    return {hn::MulAdd(a.raw, b.raw, c.raw)};
  } else if constexpr (sizeof(T) == 8) {
    for (int i = 0; i < kLanes; ++i)
      c.raw.raw[i] = std::fma(a.raw.raw[i], b.raw.raw[i], c.raw.raw[i]);
    return c;
  } else {
    // The product is exact in float64. If the sum is rounded to odd, a second rounding is harmless.
    using Wide = Lanes<double, kLanes>;
    using Bits = Lanes<uint64_t, kLanes>;
    Wide product = widen<double>(a) * widen<double>(b);
    Wide addend = widen<double>(c);
    Wide sum = product + addend;
    Wide taken = sum - product;
    Wide error = (product - (sum - taken)) + (addend - taken);
    Bits is_inexact = shift_right<63>(bits_as<uint64_t>(Wide::splat(0) < absolute(error)));
    Bits went_outwards = shift_right<63>(bits_as<uint64_t>(error ^ sum)) & is_inexact;
    return narrow(bits_as<double>((bits_as<uint64_t>(sum) - went_outwards) | is_inexact));
  }
}

// How many lanes of a vector lie within a row: all, or the first `count`.
struct Whole {};
struct Part {
  int count;
};

// Calls step(index, extent) for each vector of a row.
template <class V, class Step>
TENFOLD_INLINE void each_vector(int64_t count, const Step& step) {
  int64_t i = 0;
  for (; i + V::kCount <= count; i += V::kCount) step(i, Whole{});
  if (i < count) step(i, Part{static_cast<int>(count - i)});
}

template <class V>
TENFOLD_INLINE V load_bits(const std::byte* from, Whole /*extent*/) {
  return V::load(from);
}

template <class V>
TENFOLD_INLINE V load_bits(const std::byte* from, Part part) {
  const size_t bytes = part.count * sizeof(typename V::Lane);
#if HWY_TARGET == HWY_AVX3
  const hn::Repartition<uint8_t, typename V::Tag> d;
  return {hn::BitCast(typename V::Tag(), hn::MaskedLoad(hn::FirstN(d, bytes), d,
                                                        reinterpret_cast<const uint8_t*>(from)))};
#else
  std::array<std::byte, sizeof(V)> padded{};
  std::memcpy(padded.data(), from, bytes);
  return V::load(padded.data());
#endif
}

template <class V>
TENFOLD_INLINE void store_bits(std::byte* to, V x, Whole /*extent*/) {
  x.store(to);
}

template <class V>
TENFOLD_INLINE void store_bits(std::byte* to, V x, Part part) {
  const size_t bytes = part.count * sizeof(typename V::Lane);
#if HWY_TARGET == HWY_AVX3
  const hn::Repartition<uint8_t, typename V::Tag> d;
  hn::BlendedStore(hn::BitCast(d, x.raw), hn::FirstN(d, bytes), d, reinterpret_cast<uint8_t*>(to));
#else
  std::array<std::byte, sizeof(V)> padded;
  x.store(padded.data());
  std::memcpy(to, padded.data(), bytes);
#endif
}

// x, with `filler` in the lanes that lie beyond the row.
template <class V>
TENFOLD_INLINE V filled(V x, Whole /*extent*/, typename V::Lane /*filler*/) {
  return x;
}
template <class V>
TENFOLD_INLINE V filled(V x, Part part, typename V::Lane filler) {
  return select(first_lanes<V>(part.count), x, V::splat(filler));
}

// The elements from `index` on. Lanes beyond the row are zeros.
template <class Format, class V = Along<Computed<Format>>, class Extent = Whole>
TENFOLD_INLINE V load_floats(const std::byte* row, int64_t index, Extent extent = {}) {
  const std::byte* from = row + index * kSizeOf<Format>;
  if constexpr (sizeof(V) > kVectorBytes) {
    using Half = typename V::Half;
    if constexpr (std::is_same_v<Extent, Whole>) {
      return {load_floats<Format, Half>(from, 0), load_floats<Format, Half>(from, Half::kCount)};
    } else {
      const int low = std::min(extent.count, Half::kCount);
      return {load_floats<Format, Half>(from, 0, Part{low}),
              load_floats<Format, Half>(from, low, Part{extent.count - low})};
    }
  } else if constexpr (std::is_same_v<Extent, Whole>) {
    return load_elements<Format, V>(from);
  } else {
    return decode<Format>(load_bits<Raw<Format, V>>(from, extent));
  }
}

// Rounds a result, and makes any NaN the positive quiet one.
template <class Format, class V, class Extent>
TENFOLD_INLINE void store_floats(std::byte* row, int64_t index, V x, Extent extent) {
  std::byte* to = row + index * kSizeOf<Format>;
  if constexpr (kIsPlain<Format>) {
    store_bits(to, select(x == x, x, V::splat(kNaN)), extent);
  } else {
    constexpr DType kTo = std::is_same_v<Format, Float16> ? DType::kFloat16 : DType::kBFloat16;
    store_bits(to, encode_halves<kTo>(x), extent);
  }
}

// These two are for scratch, whose rows are padded to whole vectors.
template <class T>
TENFOLD_INLINE Along<T> load_vector(const T* from) {
  return Along<T>::load(reinterpret_cast<const std::byte*>(from));
}
template <class T>
TENFOLD_INLINE void store_vector(T* to, Along<T> x) {
  x.store(reinterpret_cast<std::byte*>(to));
}

}  // namespace tenfold::HWY_NAMESPACE
