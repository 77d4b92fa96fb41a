// Float products. A product cannot tell afterwards that it left the range, so the state carries
// its own exponent: {significand, exponent}, both as float64.

namespace tenfold::TENFOLD_TARGET {

// Whole numbers below 2^52 sit in the low bits of their sum with this.
inline constexpr double kIntegerWindow = 0x1p52;

// 2^n, for a whole n from -1022 to 1023.
template <class V>
TENFOLD_INLINE V power_of_two(V n) {
  return bits_as<double>(shift_left<52>(bits_as<uint64_t>(n + V::splat(kIntegerWindow + 1023))));
}

// floor(log2|x|) for a normal x; -1023 below that range, and 1024 above it or for NaN.
template <class V>
TENFOLD_INLINE V exponent_of(V x) {
  const auto field = shift_right<52>(bits_as<uint64_t>(absolute(x)));
  return bits_as<double>(field | bits_as<uint64_t>(V::splat(kIntegerWindow))) -
         V::splat(kIntegerWindow + 1023);
}

// The n for which x / 2^n is safely near 1, and 2^-n a normal number. Zeros, infinities and NaNs
// stay what they are under any such scale.
template <class V>
TENFOLD_INLINE V scale_of(V x) {
  return lesser(exponent_of(x), V::splat(1022));
}

template <class V>
TENFOLD_INLINE V divide_by_power(V x, V n) {
  return x * power_of_two(V::splat(0) - n);
}

// x * 2^n for any whole n and an x near 1. Only the second step can round.
TENFOLD_INLINE Real times_power(Real x, Real n) {
  n = lesser(greater(n, Real{-1800}), Real{1800});
  const Real half = n * Real{0.5} + Real{1.5 * kIntegerWindow} - Real{1.5 * kIntegerWindow};
  return x * power_of_two(half) * power_of_two(n - half);
}

template <class T>
struct Product {
  using Input = T;
  static constexpr int kParts = 1;
  static constexpr bool kOrdered = true;
  template <class V>
  using State = Array<As<double, V>, 2>;

  explicit Product(const Recipe& recipe) : skips_zeros(recipe.op == Op::kProdNonzero) {}

  template <class V>
  TENFOLD_INLINE V pad(V /*first*/, int /*part*/) const {
    return V::splat(1);
  }

  template <class V>
  TENFOLD_INLINE static Array<V, 2> split(V x, V exponent) {
    V scale = scale_of(x);
    return {divide_by_power(x, scale), exponent + scale};
  }

  template <class V>
  TENFOLD_INLINE State<V> leaf(Leaf<V> x) const {
    if (skips_zeros) {
      TENFOLD_UNROLL
      for (int i = 0; i < kLeaf; ++i) x[i] = select(x[i] == V::splat(0), V::splat(1), x[i]);
    }
    using Wide = As<double, V>;
    Leaf<Wide> factor;
    Wide exponent = Wide::splat(0);
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) {
      factor[i] = widen<double>(x[i]);
      if constexpr (sizeof(T) == 8) {  // four float32 cannot leave the range of float64
        State<V> parts = split(factor[i], exponent);
        factor[i] = parts[0];
        exponent = parts[1];
      }
    }
    State<V> left = split((factor[0] * factor[1]) * (factor[2] * factor[3]), exponent);
    return split(left[0] * ((factor[4] * factor[5]) * (factor[6] * factor[7])), left[1]);
  }

  template <class S>
  TENFOLD_INLINE S merge(const S& a, const S& b) const {
    return split(a[0] * b[0], a[1] + b[1]);
  }

  TENFOLD_INLINE double finish(FieldTag<Field::kValue>, const State<Real>& state, Tally) const {
    return times_power(state[0], state[1]).value;
  }

  bool skips_zeros;
};

template <class Visit>
auto with_reducer(FamilyTag<Family::kProduct> /*family*/, const Recipe& recipe,
                  const Visit& visit) {
  return recipe.source == DType::kFloat32
             ? visit(Plain<float>{}, std::type_identity<Product<float>>{})
             : visit(Plain<double>{}, std::type_identity<Product<double>>{});
}

}  // namespace tenfold::TENFOLD_TARGET
