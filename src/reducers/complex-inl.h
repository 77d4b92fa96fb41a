// Complex reductions. A leaf holds real and imaginary parts in turn.

namespace tenfold::TENFOLD_TARGET {

template <class V>
TENFOLD_INLINE Leaf<V> part_of(const Leaf<V, 2>& z, int part) {
  Leaf<V> x;
  TENFOLD_UNROLL
  for (int i = 0; i < kLeaf; ++i) x[i] = z[2 * i + part];
  return x;
}

// The norm of the real and the imaginary parts together.
template <class RealNorm>
struct ComplexNorm : RealNorm {
  using RealNorm::RealNorm;
  static constexpr int kParts = 2;

  template <class V>
  TENFOLD_INLINE auto leaf(const Leaf<V, 2>& z) const {
    return this->merge(RealNorm::leaf(part_of(z, 0)), RealNorm::leaf(part_of(z, 1)));
  }
};

// Each part is the real sum of that part.
template <class RealSum>
struct ComplexSum : RealSum {
  using RealSum::RealSum;
  static constexpr int kParts = 2;
  static constexpr int kPlanes = RealSum::template State<Real>::kSize;
  template <class V>
  using State = Array<As<double, V>, 2 * kPlanes>;

  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V, 2>& z) const {
    auto re = RealSum::leaf(part_of(z, 0));
    auto im = RealSum::leaf(part_of(z, 1));
    State<V> state;
    TENFOLD_UNROLL
    for (int i = 0; i < kPlanes; ++i) {
      state[i] = re[i];
      state[kPlanes + i] = im[i];
    }
    return state;
  }

  TENFOLD_INLINE Array<double, 2> finish(const State<Real>& state) const {
    Array<Real, kPlanes> re;
    Array<Real, kPlanes> im;
    TENFOLD_UNROLL
    for (int i = 0; i < kPlanes; ++i) {
      re[i] = state[i];
      im[i] = state[kPlanes + i];
    }
    return {RealSum::finish(re), RealSum::finish(im)};
  }
};

// For reducers that make a state of each element, and merge those.
template <class Reducer, class V>
TENFOLD_INLINE auto merge_elements(const Reducer& reducer, const Leaf<V, 2>& z) {
  Leaf<typename Reducer::template State<V>> states;
  TENFOLD_UNROLL
  for (int i = 0; i < kLeaf; ++i) states[i] = reducer.element(z[2 * i], z[2 * i + 1]);
  TENFOLD_UNROLL
  for (int count = kLeaf / 2; count > 0; count /= 2) {
    TENFOLD_UNROLL
    for (int i = 0; i < count; ++i) states[i] = reducer.merge(states[2 * i], states[2 * i + 1]);
  }
  return states[0];
}

// The state is {real, imaginary, exponent}: both parts share one scale.
struct ComplexProduct {
  using Input = double;
  static constexpr int kParts = 2;
  static constexpr bool kOrdered = true;
  template <class V>
  using State = Array<V, 3>;

  explicit ComplexProduct(const Recipe& recipe) : skips_zeros(recipe.op == Op::kProdNonzero) {}

  template <class V>
  TENFOLD_INLINE V pad(V /*first*/, int part) const {
    return V::splat(part == 0 ? 1 : 0);
  }

  template <class V>
  TENFOLD_INLINE static State<V> split(V re, V im, V exponent) {
    V scale = greater(scale_of(re), scale_of(im));
    return {divide_by_power(re, scale), divide_by_power(im, scale), exponent + scale};
  }

  template <class V>
  TENFOLD_INLINE State<V> element(V re, V im) const {
    const V zero = V::splat(0);
    if (skips_zeros) re = select(both(re == zero, im == zero), V::splat(1), re);
    return split(re, im, zero);
  }

  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V, 2>& z) const {
    return merge_elements(*this, z);
  }

  template <class S>
  TENFOLD_INLINE S merge(const S& a, const S& b) const {
    return split(a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0], a[2] + b[2]);
  }

  TENFOLD_INLINE Array<double, 2> finish(const State<Real>& state) const {
    return {times_power(state[0], state[2]).value, times_power(state[1], state[2]).value};
  }

  bool skips_zeros;
};

// The state is the element that has won so far, negated if the least one is wanted.
struct ComplexExtreme {
  using Input = double;
  static constexpr int kParts = 2;
  static constexpr bool kOrdered = true;  // the first NaN wins
  template <class V>
  using State = Array<V, 2>;

  explicit ComplexExtreme(const Recipe& recipe) : sign(recipe.op == Op::kMin ? -1 : 1) {}

  template <class V>
  TENFOLD_INLINE V pad(V first, int /*part*/) const {
    return first;
  }

  template <class V>
  TENFOLD_INLINE State<V> element(V re, V im) const {
    return {re * V::splat(sign), im * V::splat(sign)};
  }

  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V, 2>& z) const {
    return merge_elements(*this, z);
  }

  // Orders numbers that are equal but for the signs of zeros: -0 first, the real part first.
  template <class V>
  TENFOLD_INLINE static V zero_rank(const State<V>& z) {
    const auto sign_bit = bits_as<uint64_t>(V::splat(-0.0));
    return bits_as<double>((bits_as<uint64_t>(z[0]) & sign_bit) | bits_as<uint64_t>(V::splat(2))) +
           bits_as<double>((bits_as<uint64_t>(z[1]) & sign_bit) | bits_as<uint64_t>(V::splat(1)));
  }

  template <class V>
  TENFOLD_INLINE State<V> merge(const State<V>& a, const State<V>& b) const {
    const auto by_rest = either(a[1] < b[1], both(a[1] == b[1], zero_rank(a) < zero_rank(b)));
    State<V> greatest = select_each(either(a[0] < b[0], both(a[0] == b[0], by_rest)), b, a);
    State<V> unless_a_is_nan = select_each(both(b[0] == b[0], b[1] == b[1]), greatest, b);
    return select_each(both(a[0] == a[0], a[1] == a[1]), unless_a_is_nan, a);
  }

  TENFOLD_INLINE Array<double, 2> finish(const State<Real>& state) const {
    return {state[0].value * sign, state[1].value * sign};
  }

  double sign;
};

template <class Visit>
auto with_reducer(FamilyTag<Family::kComplex> /*family*/, const Recipe& recipe,
                  const Visit& visit) {
  if (recipe.source == DType::kComplex64) {
    return recipe.op == Op::kNorm2
               ? visit(Plain<float>{}, std::type_identity<ComplexNorm<Sum32<Square>>>{})
               : visit(Plain<float>{}, std::type_identity<ComplexSum<Sum32<Itself>>>{});
  }
  const Plain<double> format;
  switch (recipe.op) {
    case Op::kNorm2:
      return visit(format, std::type_identity<ComplexNorm<Norm64>>{});
    case Op::kSum:
    case Op::kMean:
      return visit(format, std::type_identity<ComplexSum<Sum64<Itself>>>{});
    case Op::kProd:
    case Op::kProdNonzero:
      return visit(format, std::type_identity<ComplexProduct>{});
    default:
      return visit(format, std::type_identity<ComplexExtreme>{});
  }
}

}  // namespace tenfold::TENFOLD_TARGET
