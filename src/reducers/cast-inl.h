// Conversions between dtypes. Each rounds once, to nearest even.

namespace tenfold::TENFOLD_TARGET {

template <DType kDType>
struct Element {
  static constexpr Kind kKind = kind_of(kDType);
  static constexpr int kSize = size_of(kDType);
  static constexpr bool kComplex = kKind == Kind::kComplex;
  static constexpr bool kMinifloat = kKind == Kind::kFloat && kSize < 4;

  using Float = std::conditional_t<kSize == (kComplex ? 8 : 4), float, double>;
  using Stored =
      std::conditional_t<kComplex, Array<Float, 2>,
                         std::conditional_t<kKind == Kind::kFloat && !kMinifloat, Float,
                                            std::conditional_t<kKind == Kind::kSigned,
                                                               Signed<kSize>, Unsigned<kSize>>>>;
};

template <DType kDType>
using Stored = typename Element<kDType>::Stored;

template <DType kDType>
inline constexpr DType kWidestOf = widest_of(kDType);

// The float32 value of a narrower float, given its bits in 32-bit lanes. No operand is subnormal,
// since some processors take a hundred cycles over one.
template <DType kDType, class V>
TENFOLD_INLINE As<float, V> decode_minifloat(V bits) {
  constexpr FloatFormat kFrom = kFormat<kDType>;
  if constexpr (kFrom.bias == 127) {
    return bits_as<float>(shift_left<32 - kFrom.width>(bits));
  } else {
    constexpr int32_t kOne = 1 << 23;  // in the exponent
    constexpr int32_t kRebias = (127 - kFrom.bias) * kOne;
    const V magnitude = bits & V::splat(kFrom.magnitude_mask);
    const V normal = shift_left<23 - kFrom.fraction_bits>(magnitude) + V::splat(kRebias);
    const V subnormal = bits_as<int32_t>(bits_as<float>(normal + V::splat(kOne)) -
                                         bits_as<float>(V::splat(kRebias + kOne)));
    V value = select(magnitude < V::splat(1 << kFrom.fraction_bits), subnormal, normal);
    const V last_finite = V::splat(kFrom.top - (kFrom.has_infinity ? 1 : 0));
    value = select(last_finite < magnitude, value | V::splat(0xFF * kOne), value);
    return bits_as<float>(value | shift_left<32 - kFrom.width>(bits ^ magnitude));
  }
}

TENFOLD_INLINE int64_t encode_minifloat(const FloatFormat& to, double value) {
  using Bits = Scalar<int64_t>;
  const Real magnitude = absolute(Real{value});
  const int64_t least = 1024 - to.bias;
  const int64_t exponent =
      lesser(greater(shift_right<52>(bits_as<int64_t>(magnitude)), {least}), Bits{1025 + to.bias})
          .value;
  // Adding this leaves the rounded significand in the low bits.
  const Bits rounder{(exponent + 52 - to.fraction_bits) << 52};
  const Bits significand = bits_as<int64_t>(magnitude + bits_as<double>(rounder)) - rounder;
  const Bits rounded = significand + Bits{(exponent - least) << to.fraction_bits};

  const Bits nan = Bits::splat(to.quiet_nan);
  const Bits sign = spread_sign(bits_as<int64_t>(Real{value})) & Bits::splat(to.magnitude_mask + 1);
  const Bits number = lesser(rounded, Bits::splat(to.top)) | sign;
  const bool is_number = both(value == value, either(to.has_infinity, rounded < nan));
  return select(is_number, number, nan).value;
}

template <DType kDType>
TENFOLD_INLINE Stored<kDType> encode_minifloat(double value) {
  constexpr FloatFormat kTo = kFormat<kDType>;
  return static_cast<Stored<kDType>>(encode_minifloat(kTo, value));
}

// The bits of a float, with any NaN made the positive quiet one.
template <class T>
TENFOLD_INLINE T with_plain_nan(const FloatFormat& format, T bits) {
  return (bits & format.magnitude_mask) > format.top ? static_cast<T>(format.quiet_nan) : bits;
}

// Rounds to odd, so that rounding again to a narrower float is as good as rounding once.
template <class T>
TENFOLD_INLINE double to_odd_double(T value) {
  constexpr T kDropped = 0x7FF;
  const bool exact = std::fabs(static_cast<double>(value)) < 0x1p53 || (value & kDropped) == 0;
  return static_cast<double>(exact ? value : (value & ~kDropped) | (kDropped + 1));
}

// Integers wrap, and every NaN becomes the positive quiet one. Only for pairs that can_cast().
template <DType kTo, DType kFrom>
TENFOLD_INLINE Stored<kTo> cast(Stored<kFrom> x) {
  using From = Element<kFrom>;
  using To = Element<kTo>;
  constexpr DType kFromPart = From::kSize == 8 ? DType::kFloat32 : DType::kFloat64;
  constexpr DType kToPart = To::kSize == 8 ? DType::kFloat32 : DType::kFloat64;
  if constexpr (From::kComplex && To::kComplex) {
    return {cast<kToPart, kFromPart>(x[0]), cast<kToPart, kFromPart>(x[1])};
  } else if constexpr (From::kComplex) {
    static_assert(kTo == DType::kBool);
    return either(x[0] != 0, x[1] != 0);
  } else if constexpr (To::kComplex) {
    return {cast<kToPart, kFrom>(x), 0};
  } else if constexpr (From::kMinifloat && kTo == kFrom) {
    constexpr FloatFormat kSame = kFormat<kTo>;
    return with_plain_nan(kSame, x);
  } else if constexpr (From::kMinifloat) {
    return cast<kTo, DType::kFloat32>(decode_minifloat<kFrom>(Scalar<int32_t>{x}).value);
  } else if constexpr (kFrom == DType::kBool) {
    return cast<kTo, DType::kUInt8>(lesser(Scalar<uint8_t>{x}, {1}).value);
  } else if constexpr (kTo == DType::kBool) {
    return x != 0;
  } else if constexpr (To::kMinifloat && From::kKind != Kind::kFloat && From::kSize == 8) {
    return encode_minifloat<kTo>(to_odd_double(x));
  } else if constexpr (To::kMinifloat) {
    return encode_minifloat<kTo>(x);
  } else if constexpr (From::kKind == Kind::kFloat) {
    const auto value = static_cast<Stored<kTo>>(x);
    constexpr Scalar<Unsigned<To::kSize>> kQuiet{
        static_cast<Unsigned<To::kSize>>(kFormat<kTo>.quiet_nan)};
    return value == value ? value : bits_as<Stored<kTo>>(kQuiet).value;
  } else {
    return static_cast<Stored<kTo>>(x);
  }
}

// |z| without overflow or underflow on the way. A NaN in either part gives NaN.
template <class T>
TENFOLD_INLINE double magnitude_of(Array<T, 2> z) {
  double re = z[0];
  double im = z[1];
  double unscale = 1;
  if constexpr (sizeof(T) == 8) {
    const double size = std::fabs(re) + std::fabs(im);
    const double scale = size > 0x1p500 ? 0x1p-600 : size < 0x1p-450 ? 0x1p600 : 1;
    unscale = size > 0x1p500 ? 0x1p600 : size < 0x1p-450 ? 0x1p-600 : 1;
    re *= scale;
    im *= scale;
  }
  return root(Real{re * re + im * im}).value * unscale;
}

// Every NaN becomes the positive quiet one.
template <DType kTo, DType kFrom, Conversion kConversion>
TENFOLD_INLINE Stored<kTo> convert(Stored<kFrom> x) {
  if constexpr (kConversion == Conversion::kMagnitude) {
    return cast<kTo, kTo>(magnitude_of(x));
  } else if constexpr (kConversion == Conversion::kTwice) {
    const double bits =
        bits_as<double>(Scalar<Stored<kWidestOf<kFrom>>>{cast<kWidestOf<kFrom>, kFrom>(x)}).value;
    return {bits, bits};
  } else {
    return cast<kTo, kFrom>(x);
  }
}

// These take any alignment. Complex parts move one at a time, or loops would not vectorise.
template <DType kDType>
TENFOLD_INLINE Stored<kDType> load_stored(const std::byte* from) {
  Stored<kDType> x;
  if constexpr (Element<kDType>::kComplex) {
    for (int i = 0; i < 2; ++i) std::memcpy(&x[i], from + i * sizeof(x[i]), sizeof(x[i]));
  } else {
    std::memcpy(&x, from, sizeof(x));
  }
  return x;
}

template <DType kDType>
TENFOLD_INLINE void store_stored(std::byte* to, Stored<kDType> x) {
  if constexpr (Element<kDType>::kComplex) {
    for (int i = 0; i < 2; ++i) std::memcpy(to + i * sizeof(x[i]), &x[i], sizeof(x[i]));
  } else {
    std::memcpy(to, &x, sizeof(x));
  }
}

}  // namespace tenfold::TENFOLD_TARGET
