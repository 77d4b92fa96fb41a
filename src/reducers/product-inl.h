// Float products. A product cannot tell afterwards that it left the range, so the state carries
// its own exponent: {significand, exponent}, both as float64.

namespace tenfold::TENFOLD_TARGET {

// Adding this to a whole number below 2^52 leaves that number in the low bits of the sum.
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

// The power of two that brings x safely near 1, and whose reciprocal is a normal number; 0 stands
// for 2^-1023. Zeros, infinities and NaNs stay what they are under any such scale.
template <class V>
TENFOLD_INLINE V power_near(V x) {
  return lesser(bits_as<double>(bits_as<uint64_t>(x) & bits_as<uint64_t>(V::splat(kInfinity))),
                V::splat(0x1p1022));
}

template <class V>
TENFOLD_INLINE V reciprocal_of(V power) {
  return bits_as<double>(bits_as<uint64_t>(V::splat(0x1p1023)) - bits_as<uint64_t>(power));
}

template <class V>
TENFOLD_INLINE V divide_by_power(V x, V n) {
  return x * power_of_two(V::splat(0) - n);
}

// x * 2^n for any whole n and an x near 1. Only the second step can round.
template <class V>
TENFOLD_INLINE V times_power(V x, V n) {
  n = lesser(greater(n, V::splat(-1800)), V::splat(1800));
  const V rounder = V::splat(1.5 * kIntegerWindow);
  const V half = n * V::splat(0.5) + rounder - rounder;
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
    V power = power_near(x);
    return {x * reciprocal_of(power), exponent + exponent_of(power)};
  }

  template <class V>
  TENFOLD_INLINE auto factors_of(Leaf<V> x) const {
    Leaf<As<double, V>> factors;
    if (skips_zeros) {
      TENFOLD_UNROLL
      for (int i = 0; i < kLeaf; ++i) x[i] = select(x[i] == V::splat(0), V::splat(1), x[i]);
    }
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) factors[i] = widen<double>(x[i]);
    return factors;
  }

  // A product without scaling, and the range of the groups of factors in it. Scaling is exact, so
  // it changes nothing unless the groups could multiply out of range.
  template <class W>
  struct Unscaled {
    static constexpr int kGroups = sizeof(T) == 8 ? 4 : 2;  // four float32 cannot leave the range

    TENFOLD_INLINE static Unscaled of_group(W product) {
      W size = absolute(product);
      // A zero product is exact, and is left out of the range, unless it may be a float64
      // underflow.
      return {product, sizeof(T) == 8 ? size : select(size == W::splat(0), W::splat(1), size),
              size};
    }

    TENFOLD_INLINE static Unscaled of_leaf(const Leaf<W>& x) {
      if constexpr (kGroups == 2) {
        return of_group((x[0] * x[1]) * (x[2] * x[3]))
            .times(of_group((x[4] * x[5]) * (x[6] * x[7])));
      } else {
        return of_group(x[0] * x[1])
            .times(of_group(x[2] * x[3]))
            .times(of_group(x[4] * x[5]).times(of_group(x[6] * x[7])));
      }
    }

    TENFOLD_INLINE Unscaled times(const Unscaled& other) const {
      return {product * other.product, lesser(least, other.least), greater(most, other.most)};
    }

    // Whatever a NaN does to the range, the product is NaN.
    template <int kLeaves>
    TENFOLD_INLINE bool is_safe() const {
      constexpr double kLimit = kLeaves * kGroups == 2   ? 0x1p500
                                : kLeaves * kGroups == 4 ? 0x1p250
                                : kLeaves * kGroups == 8 ? 0x1p125
                                                         : 0x1p62;
      return in_all_lanes(both(W::splat(1 / kLimit) < least, most < W::splat(kLimit)));
    }

    W product;
    W least;
    W most;
  };

  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V>& x) const {
    using W = As<double, V>;
    Leaf<W> factor = factors_of(x);
    W exponent = W::splat(0);
    if (auto all = Unscaled<W>::of_leaf(factor); all.template is_safe<1>()) [[likely]] {
      return split(all.product, exponent);
    }
    if constexpr (sizeof(T) == 8) {
      TENFOLD_UNROLL
      for (int i = 0; i < kLeaf; ++i) {
        State<V> parts = split(factor[i], exponent);
        factor[i] = parts[0];
        exponent = parts[1];
      }
    }
    State<V> left = split((factor[0] * factor[1]) * (factor[2] * factor[3]), exponent);
    return split(left[0] * ((factor[4] * factor[5]) * (factor[6] * factor[7])), left[1]);
  }

  template <class W, class Leaves>
  TENFOLD_INLINE Unscaled<W> unscaled(const Leaves& leaves, int leaf) const {
    if constexpr (Leaves::kJoinsAsItLoads && sizeof(T) == 4) {
      if (!skips_zeros) [[likely]] {
        auto halves = leaves.half_products(leaf);
        return Unscaled<W>::of_group(halves[0]).times(Unscaled<W>::of_group(halves[1]));
      }
    }
    return Unscaled<W>::of_leaf(factors_of(leaves(leaf)));
  }

  template <class Leaves, class W>
  TENFOLD_INLINE bool try_batch(const Leaves& leaves, Array<W, 2>& state) const {
    Array<Unscaled<W>, 2> halves;
    TENFOLD_UNROLL
    for (int i = 0; i < 2; ++i) {
      auto first = unscaled<W>(leaves, 2 * i);
      halves[i] = first.times(unscaled<W>(leaves, 2 * i + 1));
    }
    auto all = halves[0].times(halves[1]);
    state = split(all.product, W::splat(0));
    return all.template is_safe<kQuickBatch>();
  }

  template <class S>
  TENFOLD_INLINE S merge(const S& a, const S& b) const {
    return split(a[0] * b[0], a[1] + b[1]);
  }

  template <class W>
  TENFOLD_INLINE auto finish(FieldTag<Field::kValue>, const Array<W, 2>& state, Tally) const {
    return unwrapped(times_power(state[0], state[1]));
  }
  TENFOLD_INLINE double finish(FieldTag<Field::kSignificand>, const State<Real>& state,
                               Tally) const {
    return state[0].value;
  }
  TENFOLD_INLINE double finish(FieldTag<Field::kExponent>, const State<Real>& state, Tally) const {
    return state[1].value;
  }

  bool skips_zeros;
};

// For float16. No product of a batch can leave the range of float64.
struct ProductInRange : Product<float> {
  using Product::Product;

  template <class Leaves, class W>
  TENFOLD_INLINE bool try_batch(const Leaves& leaves, Array<W, 2>& state) const {
    Product::try_batch(leaves, state);
    return true;
  }
};

template <class Visit>
auto with_reducer(FamilyTag<Family::kProduct> /*family*/, const Recipe& recipe,
                  const Visit& visit) {
  return recipe.source == DType::kFloat32
             ? visit(Plain<float>{}, std::type_identity<Product<float>>{})
             : visit(Plain<double>{}, std::type_identity<Product<double>>{});
}

}  // namespace tenfold::TENFOLD_TARGET
