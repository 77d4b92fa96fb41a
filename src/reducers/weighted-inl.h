// Weighted sums and means. An element is a pair of a value and its weight.
//
// The products are added as a plain sum adds its elements, so weights of 1 give its bits. A leaf
// whose products leave the range is multiplied again in a safer way.

namespace tenfold::TENFOLD_TARGET {

template <class V>
struct WeightedLeaf {
  TENFOLD_INLINE explicit WeightedLeaf(const Leaf<V, 2>& pairs)
      : x(part_of(pairs, 0)), w(part_of(pairs, 1)) {
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) products[i] = x[i] * w[i];
    total = pairwise(Add{}, Itself{}, products);
    weight = pairwise(Add{}, Itself{}, w);
  }

  // Whether the total is far from where products underflow, and both totals are below `most`.
  TENFOLD_INLINE bool is_ordinary(double least, double most) const {
    const auto is_low = absolute(total) < V::splat(least);
    const auto fits = absolute(total) + absolute(weight) < V::splat(most);
    return in_all_lanes(fits) &&
           (in_no_lane(is_low) ||
            in_all_lanes(either(V::splat(least) < absolute(total), is_exact())));
  }

  // Whether every product is surely exact, however small.
  TENFOLD_INLINE auto is_exact() const {
    auto exact = is_trivial(0);
    TENFOLD_UNROLL
    for (int i = 1; i < kLeaf; ++i) exact = both(exact, is_trivial(i));
    return exact;
  }
  TENFOLD_INLINE auto is_trivial(int i) const {
    return either(either(x[i] == V::splat(0), w[i] == V::splat(0)), w[i] == V::splat(1));
  }

  Leaf<V> x;
  Leaf<V> w;
  Leaf<V> products;
  V total;
  V weight;
};

// A number that may lie beyond the range of float64: value * 2^exponent.
struct Unbounded {
  double value;
  double exponent;
};

// The quotient of two, which overflows or underflows only if it must.
TENFOLD_INLINE double quotient_of(Unbounded total, Unbounded divisor) {
  int above = 0;
  int below = 0;
  const double ratio = std::frexp(total.value + 0.0, &above) / std::frexp(divisor.value, &below);
  const double exponent = std::fmax(std::fmin(total.exponent - divisor.exponent, 1e5), -1e5);
  return std::ldexp(ratio, static_cast<int>(exponent) + above - below);
}

template <Field kField>
inline constexpr bool kIsWeightedSum =
    kField == Field::kSignificand || kField == Field::kExponent || kField == Field::kWeight ||
    kField == Field::kWeightExponent;

template <class T>
struct WeightedSum;

// The state is the sum of the products, and that of the weights.
template <>
struct WeightedSum<float> : SumBase<float, 2> {
  using SumBase::SumBase;
  using Unweighted = Sum32<Itself>;
  static constexpr int kParts = 2;
  static constexpr double kLeast = 0x1p-100;  // products that underflow lose far less

  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V, 2>& pairs) const {
    const WeightedLeaf<V> leaf(pairs);
    if (leaf.is_ordinary(kLeast, kInfinity)) [[likely]] {
      return {widen<double>(leaf.total), widen<double>(leaf.weight)};
    }
    return of_any_sizes(pairs);
  }

  template <class V>
  TENFOLD_OUT_OF_LINE static State<V> of_any_sizes(Leaf<V, 2> pairs) {
    const WeightedLeaf<V> leaf(pairs);
    Leaf<As<double, V>> wide;
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) wide[i] = widen<double>(leaf.x[i]) * widen<double>(leaf.w[i]);
    const V doubtful = select(leaf.is_exact(), leaf.total, V::splat(kNaN));
    const auto total =
        widen<double>(select(absolute(leaf.total) < V::splat(kLeast), doubtful, leaf.total));
    return {select(Unweighted::in_range(total), total, pairwise(Add{}, Itself{}, wide)),
            Unweighted::checked(leaf.weight, leaf.w)[0]};
  }

  TENFOLD_INLINE double finish(FieldTag<Field::kValue>, const State<Real>& state, Tally) const {
    return without_minus_zero(state[0]).value;
  }
  TENFOLD_INLINE double finish(FieldTag<Field::kMean>, const State<Real>& state, Tally) const {
    return select(state[1] == Real{0}, Real{kNaN}, without_minus_zero(state[0]) / state[1]).value;
  }
  template <Field kField>
  requires(kIsWeightedSum<kField>) TENFOLD_INLINE
      double finish(FieldTag<kField>, const State<Real>& state, Tally) const {
    return kField == Field::kSignificand ? state[0].value
           : kField == Field::kWeight    ? state[1].value
                                         : 0;
  }
};

// The state has the two totals of a plain sum for the products, one each for the leaves whose
// products overflow or underflow, and the two of a plain sum for the weights.
template <>
struct WeightedSum<double> : SumBase<double, 6> {
  using SumBase::SumBase;
  using Unweighted = Sum64<Itself>;
  static constexpr int kParts = 2;
  static constexpr double kLeast = 0x1p-960;
  // Each of these scales a factor twice, since float64 cannot hold their squares.
  static constexpr double kDown = 0x1p-544;
  static constexpr double kUp = 0x1p600;

  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V, 2>& pairs) const {
    const WeightedLeaf<V> leaf(pairs);
    if (leaf.is_ordinary(kLeast, Unweighted::kHuge)) [[likely]] {
      const V zero = V::splat(0);
      return {leaf.total, zero, zero, zero, leaf.weight, zero};
    }
    return of_any_sizes(pairs);
  }

  template <class V>
  TENFOLD_OUT_OF_LINE static State<V> of_any_sizes(Leaf<V, 2> pairs) {
    const WeightedLeaf<V> leaf(pairs);
    Leaf<V> lowered;
    Leaf<V> raised;
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) {
      const auto x_is_less = absolute(leaf.x[i]) < absolute(leaf.w[i]);
      const V less = select(x_is_less, leaf.x[i], leaf.w[i]);
      const V more = select(x_is_less, leaf.w[i], leaf.x[i]);
      lowered[i] = more * V::splat(kDown) * V::splat(kDown) * less;
      raised[i] = less * V::splat(kUp) * V::splat(kUp) * more;
    }
    const V zero = V::splat(0);
    const auto plain = Unweighted::of_any_size(leaf.total, leaf.products);
    const auto fits = absolute(plain[1]) < V::splat(kInfinity);
    const V size =
        select(leaf.is_exact(), V::splat(1), pairwise(Add{}, Magnitude{}, leaf.products));
    const auto is_tiny = size < V::splat(kLeast);
    return joined(Array<V, 4>{select(is_tiny, zero, plain[0]), select(fits, plain[1], zero),
                              select(fits, zero, pairwise(Add{}, Itself{}, lowered)),
                              select(is_tiny, pairwise(Add{}, Itself{}, raised), zero)},
                  Unweighted::of_any_size(leaf.weight, leaf.w));
  }

  // In the unit of the greatest class in use.
  TENFOLD_INLINE static Unbounded products_of(const State<Real>& state) {
    const auto [ordinary, huge, vast, tiny, weight, huge_weight] = state.items;
    const double total = huge.value + ordinary.value / Unweighted::kScale;
    if (vast.value != 0) return {vast.value + total * 0x1p-960, 1088};
    if (huge.value != 0) return {total, 128};
    const bool is_small = absolute(ordinary).value < 0x1p-800 && tiny.value != 0;
    return is_small ? Unbounded{ordinary.value * kUp * kUp + tiny.value, -1200}
                    : Unbounded{ordinary.value, 0};
  }

  TENFOLD_INLINE static Unbounded weights_of(const State<Real>& state) {
    if (state[5].value == 0) return {state[4].value, 0};
    return {state[5].value + state[4].value / Unweighted::kScale, 128};
  }

  template <Field kField>
  requires(kField == Field::kValue || kField == Field::kMean) TENFOLD_INLINE
      double finish(FieldTag<kField>, const State<Real>& state, Tally) const {
    const auto [ordinary, huge, vast, tiny, weight, huge_weight] = state.items;
    const Unbounded divisor = kField == Field::kValue ? Unbounded{1, 0} : weights_of(state);
    if (divisor.value == 0) return kNaN;
    if (vast.value == 0 && tiny.value == 0 && divisor.exponent == 0)
      return Unweighted::quotient(Array<Real, 2>{ordinary, huge}, divisor.value).value;
    return quotient_of(products_of(state), divisor);
  }

  template <Field kField>
  requires(kIsWeightedSum<kField>) TENFOLD_INLINE
      double finish(FieldTag<kField>, const State<Real>& state, Tally) const {
    const bool of_products = kField == Field::kSignificand || kField == Field::kExponent;
    const Unbounded sum = of_products ? products_of(state) : weights_of(state);
    return kField == Field::kSignificand || kField == Field::kWeight ? sum.value : sum.exponent;
  }
};

// The same where all outputs have the same weights, so that only their values need be loaded.
template <class Value, class T>
struct WeightedByPosition : WeightedSum<T> {
  using Input = Value;
  static constexpr int kParts = 1;

  explicit WeightedByPosition(const Recipe& recipe)
      : WeightedSum<T>(recipe), weights(recipe.shared_weights), omits(recipe.weighs_no_nans) {}

  template <class V>
  TENFOLD_INLINE auto leaf(const Leaf<V>& x, Place place) const {
    using W = As<T, V>;
    Leaf<W, 2> pairs;
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) {
      T weight = 0;
      if (i < place.count)
        std::memcpy(&weight, weights + (place.position + i) * sizeof(T), sizeof(T));
      pairs[2 * i] = widen<T>(x[i]);
      pairs[2 * i + 1] = W::splat(weight);
    }
    if (omits) {
      TENFOLD_UNROLL
      for (int i = 0; i < 2 * kLeaf; i += 2) {
        const auto is_number = pairs[i] == pairs[i];
        pairs[i] = if_else_zero(is_number, pairs[i]);
        pairs[i + 1] = if_else_zero(is_number, pairs[i + 1]);
      }
    }
    return WeightedSum<T>::leaf(pairs);
  }

  const std::byte* weights;
  bool omits;
};

template <class Visit>
auto with_reducer(FamilyTag<Family::kWeighted> /*family*/, const Recipe& recipe,
                  const Visit& visit) {
  using enum DType;
  using std::type_identity;
  const type_identity<WeightedByPosition<float, float>> narrow;
  if (recipe.source == kComplex64)
    return visit(Plain<float>{}, type_identity<WeightedSum<float>>{});
  if (recipe.source == kComplex128)
    return visit(Plain<double>{}, type_identity<WeightedSum<double>>{});
  if (recipe.source == kFloat16) return visit(Float16{}, narrow);
  if (recipe.source == kBFloat16) return visit(BFloat16{}, narrow);
  if (recipe.source == kFloat64)
    return visit(Plain<double>{}, type_identity<WeightedByPosition<double, double>>{});
  return recipe.weights == kFloat32
             ? visit(Plain<float>{}, narrow)
             : visit(Plain<float>{}, type_identity<WeightedByPosition<float, double>>{});
}

}  // namespace tenfold::TENFOLD_TARGET
