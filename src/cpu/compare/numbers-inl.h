// Elements of any dtype as float64 lanes, exactly, and their arithmetic. Included once per target.

namespace tenfold::HWY_NAMESPACE {

using Doubles = Along<double>;

// `rest` is what a long integer has beyond its nearest float64.
struct Numbers {
  Doubles real;
  Doubles imaginary;
  Doubles rest;
};

// For integers below 2^52.
TENFOLD_INLINE Doubles as_doubles(Along<uint64_t> x) {
  const Doubles window = Doubles::splat(0x1p52);
  return bits_as<double>(x | bits_as<uint64_t>(window)) - window;
}

template <DType kDType>
TENFOLD_INLINE Numbers load_numbers(const std::byte* from) {
  using Type = Element<kDType>;
  const Doubles zero = Doubles::splat(0);
  if constexpr (Type::kComplex) {
    using Parts = As<typename Type::Float, Doubles>;
    const Parts low = Parts::load(from);
    const Parts high = Parts::load(from + Doubles::kCount * Type::kSize / 2);
    return {widen<double>(every_other<0>(low, high)), widen<double>(every_other<1>(low, high)),
            zero};
  } else {
    const auto x = As<Stored<kDType>, Doubles>::load(from);
    if constexpr (Type::kMinifloat) {
      return {widen<double>(decode<Minifloat<kDType>>(x)), zero, zero};
    } else if constexpr (Type::kKind == Kind::kFloat) {
      return {widen<double>(x), zero, zero};
    } else if constexpr (Type::kSize == 8) {
      using Words = Along<uint64_t>;
      constexpr uint64_t kBias = Type::kKind == Kind::kSigned ? uint64_t{1} << 31 : 0;
      const Words bits = bits_as<uint64_t>(x);
      const Doubles high =
          (as_doubles(shift_right<32>(bits) ^ Words::splat(kBias)) - Doubles::splat(kBias)) *
          Doubles::splat(0x1p32);
      const Doubles low = as_doubles(bits & Words::splat(UINT32_MAX));
      return {high + low, zero, low - (high + low - high)};
    } else if constexpr (kDType == DType::kUInt32) {
      return {as_doubles(widen<uint64_t>(x)), zero, zero};
    } else {
      const Doubles value = widen<double>(widen<int32_t>(x));
      return {kDType == DType::kBool ? lesser(value, Doubles::splat(1)) : value, zero, zero};
    }
  }
}

// The arithmetic that a pair of types needs. More of it would give the same bits.
template <DType kA, DType kB>
struct Arithmetic {
  static constexpr bool kComplex = parts_of(kA) == 2 || parts_of(kB) == 2;
  static constexpr bool kHasRest =
      (!is_inexact(kA) && size_of(kA) == 8) || (!is_inexact(kB) && size_of(kB) == 8);
  static constexpr bool kAllFinite = !is_inexact(kA) && !is_inexact(kB);
  static constexpr bool kLeavesRange = holds_float64(kA) || holds_float64(kB);
  static constexpr bool kMultipliesExactly =
      size_of(kA) <= (is_inexact(kA) ? 4 : 2) && size_of(kB) <= (is_inexact(kB) ? 4 : 2);

  TENFOLD_INLINE static Numbers minus(Numbers a, Numbers b) {
    const Doubles real = a.real - b.real;
    return {kHasRest ? real + (a.rest - b.rest) : real, a.imaginary - b.imaginary,
            Doubles::splat(0)};
  }

  TENFOLD_INLINE static Numbers times(Numbers x, Doubles factor) {
    return {x.real * factor, x.imaginary * factor, x.rest * factor};
  }

  TENFOLD_INLINE static Numbers zero_unless(Doubles mask, Numbers x) {
    return {if_else_zero(mask, x.real), if_else_zero(mask, x.imaginary),
            if_else_zero(mask, x.rest)};
  }

  TENFOLD_INLINE static Doubles dot(Numbers x, Numbers y) {
    return kComplex ? x.real * y.real + x.imaginary * y.imaginary : x.real * y.real;
  }

  // For elements, not for their differences.
  TENFOLD_INLINE static Doubles dot_plus(Numbers x, Numbers y, Doubles total) {
    return kMultipliesExactly ? exact_product_plus(x.real, y.real, total) : dot(x, y) + total;
  }

  // Within a factor of two of the magnitude, and never beyond the range.
  TENFOLD_INLINE static Doubles larger_part(Numbers x) {
    return kComplex ? greater(absolute(x.real), absolute(x.imaginary)) : absolute(x.real);
  }

  TENFOLD_INLINE static Doubles magnitude(Numbers x) {
    if constexpr (kComplex && kLeavesRange) {
      const Doubles size = larger_part(x);
      const Doubles is_huge = Doubles::splat(0x1p500) < size;
      const Doubles is_tiny = size < Doubles::splat(0x1p-450);
      const Doubles up = Doubles::splat(0x1p600);
      const Doubles down = Doubles::splat(0x1p-600);
      x = times(x, select(is_huge, down, select(is_tiny, up, Doubles::splat(1))));
      return root(dot(x, x)) * select(is_huge, up, select(is_tiny, down, Doubles::splat(1)));
    }
    return kComplex ? root(dot(x, x)) : absolute(x.real);
  }

  TENFOLD_INLINE static Doubles equals(Numbers x, Numbers y) {
    return kComplex ? both(x.real == y.real, x.imaginary == y.imaginary) : x.real == y.real;
  }

  TENFOLD_INLINE static Doubles is_zero(Numbers x) {
    const Doubles zero = Doubles::splat(0);
    return equals(x, {zero, zero, zero});
  }

  TENFOLD_INLINE static Doubles is_finite(Numbers x) {
    const Doubles infinity = Doubles::splat(kInfinity);
    const Doubles real = absolute(x.real) < infinity;
    return kComplex ? both(real, absolute(x.imaginary) < infinity) : real;
  }

  TENFOLD_INLINE static Doubles has_nan(Numbers x) {
    return either_is_nan(x.real, kComplex ? x.imaginary : x.real);
  }
};

}  // namespace tenfold::HWY_NAMESPACE
