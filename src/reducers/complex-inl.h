// Complex reductions. A leaf holds real and imaginary parts in turn.

namespace tenfold::TENFOLD_TARGET {

// One state for the real and the imaginary parts together.
template <class Reducer>
struct BothParts : Reducer {
  using Reducer::Reducer;
  static constexpr int kParts = 2;

  template <class V>
  TENFOLD_INLINE auto leaf(const Leaf<V, 2>& z) const {
    return this->merge(Reducer::leaf(part_of(z, 0)), Reducer::leaf(part_of(z, 1)));
  }
};

// A state for each part.
template <class Reducer>
struct ByPart : Reducer {
  using Reducer::Reducer;
  static constexpr int kParts = 2;
  static constexpr int kPlanes = OneState<Reducer>::kSize;
  template <class V>
  using State = Array<As<double, V>, 2 * kPlanes>;

  template <class S>
  TENFOLD_INLINE static auto real(const S& state) {
    return slice<0, kPlanes>(state);
  }
  template <class S>
  TENFOLD_INLINE static auto imaginary(const S& state) {
    return slice<kPlanes, kPlanes>(state);
  }

  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V, 2>& z, Place place) const {
    const Reducer& each = *this;
    return joined(leaf_state(each, part_of(z, 0), place), leaf_state(each, part_of(z, 1), place));
  }

  template <class S>
  TENFOLD_INLINE S merge(const S& a, const S& b) const {
    return joined(Reducer::merge(real(a), real(b)), Reducer::merge(imaginary(a), imaginary(b)));
  }
};

template <class RealSum>
struct ComplexSum : ByPart<RealSum> {
  using ByPart<RealSum>::ByPart;

  template <Field kField, class S>
  requires(kField == Field::kValue || kField == Field::kMean)
      TENFOLD_INLINE Array<double, 2> finish(FieldTag<kField> field, const S& state, Tally tally)
  const {
    return {RealSum::finish(field, this->real(state), tally),
            RealSum::finish(field, this->imaginary(state), tally)};
  }
};

// The variance is the sum of the parts' variances.
struct ComplexVariance : ByPart<Variance<double>> {
  using ByPart::ByPart;

  TENFOLD_INLINE double finish(FieldTag<Field::kVar> field, const State<Real>& state,
                               Tally tally) const {
    return Variance::finish(field, real(state), tally) +
           Variance::finish(field, imaginary(state), tally);
  }
  TENFOLD_INLINE double finish(FieldTag<Field::kStd> field, const State<Real>& state,
                               Tally tally) const {
    return magnitude_of(Array<double, 2>{Variance::finish(field, real(state), tally),
                                         Variance::finish(field, imaginary(state), tally)});
  }
  TENFOLD_INLINE int64_t finish(FieldTag<Field::kKept> field, const State<Real>& state,
                                Tally tally) const {
    return Variance::finish(field, real(state), tally);
  }
  template <Field kField>
  requires(kIsMoment<kField>) TENFOLD_INLINE Array<double, 2> finish(FieldTag<kField> field,
                                                                     const State<Real>& state,
                                                                     Tally tally)
  const {
    return {Variance::finish(field, real(state), tally),
            Variance::finish(field, imaginary(state), tally)};
  }
};

// Merges a state per element in adjacent pairs.
template <class Reducer, class State>
TENFOLD_INLINE State merge_elements(const Reducer& reducer, Leaf<State> states) {
  for (int count = kLeaf / 2; count > 0; count /= 2) {
    for (int i = 0; i < count; ++i) states[i] = reducer.merge(states[2 * i], states[2 * i + 1]);
  }
  return states[0];
}

// The state is {real, imaginary, exponent}: both parts share one scale.
template <class T>
struct ComplexProduct {
  using Input = T;
  static constexpr int kParts = 2;
  static constexpr bool kOrdered = true;
  template <class V>
  using State = Array<As<double, V>, 3>;

  explicit ComplexProduct(const Recipe& recipe) : skips_zeros(recipe.op == Op::kProdNonzero) {}

  template <class V>
  TENFOLD_INLINE V pad(V /*first*/, int part) const {
    return V::splat(part == 0 ? 1 : 0);
  }

  template <class W>
  TENFOLD_INLINE static Array<W, 3> split(const Array<W, 2>& z, W exponent) {
    W power = greater(power_near(z[0]), power_near(z[1]));
    return {z[0] * reciprocal_of(power), z[1] * reciprocal_of(power),
            exponent + exponent_of(power)};
  }

  template <class Number>
  TENFOLD_INLINE static auto times(const Number& a, const Number& b) {
    return Array<typename Number::Item, 2>{a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]};
  }

  template <class V>
  TENFOLD_INLINE auto factor(const Leaf<V, 2>& z, int i) const {
    const V zero = V::splat(0);
    V re = z[2 * i];
    if (skips_zeros) re = select(both(re == zero, z[2 * i + 1] == zero), V::splat(1), re);
    return Array<As<double, V>, 2>{widen<double>(re), widen<double>(z[2 * i + 1])};
  }

  template <class V>
  TENFOLD_OUT_OF_LINE State<V> scaled_leaf(Leaf<V, 2> z) const {
    Leaf<State<V>> factors;
    for (int i = 0; i < kLeaf; ++i) factors[i] = split(factor(z, i), As<double, V>::splat(0));
    return merge_elements(*this, factors);
  }

  // Pairs of moderate size multiply on as they are. Otherwise each factor is scaled first.
  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V, 2>& z) const {
    using W = As<double, V>;
    Array<Array<W, 2>, 4> pairs;
    auto moderate = W::splat(0) == W::splat(0);
    TENFOLD_UNROLL
    for (int i = 0; i < 4; ++i) {
      pairs[i] = times(factor(z, 2 * i), factor(z, 2 * i + 1));
      W size = absolute(pairs[i][0]) + absolute(pairs[i][1]);
      moderate = both(moderate, both(W::splat(0x1p-200) < size, size < W::splat(0x1p200)));
    }
    State<V> state =
        split(times(times(pairs[0], pairs[1]), times(pairs[2], pairs[3])), W::splat(0));
    if (in_all_lanes(moderate)) [[likely]] {
      return state;
    }
    return select_each(moderate, state, scaled_leaf(z));
  }

  template <class S>
  TENFOLD_INLINE S merge(const S& a, const S& b) const {
    return split(times(a, b), a[2] + b[2]);
  }

  TENFOLD_INLINE Array<double, 2> finish(FieldTag<Field::kValue>, const State<Real>& state,
                                         Tally) const {
    return {times_power(state[0], state[2]).value, times_power(state[1], state[2]).value};
  }
  TENFOLD_INLINE Array<double, 2> finish(FieldTag<Field::kSignificand>, const State<Real>& state,
                                         Tally) const {
    return {state[0].value, state[1].value};
  }
  TENFOLD_INLINE double finish(FieldTag<Field::kExponent>, const State<Real>& state, Tally) const {
    return state[2].value;
  }

  bool skips_zeros;
};

// The state is {real, imaginary, position} of the least element, negated, and then of the greatest.
// A skipped element is a negative NaN: conversion has made all the others positive.
struct ComplexSearch {
  using Input = double;
  static constexpr int kParts = 2;
  static constexpr bool kOrdered = true;
  template <class V>
  using State = Array<V, 6>;
  template <class V>
  using Winner = Array<V, 3>;

  explicit ComplexSearch(const Recipe& recipe)
      : skips(recipe.skips()),
        orders_zeros(recipe.op == Op::kMin || recipe.op == Op::kMax || recipe.op == Op::kMinMax),
        seeks_least(recipe.seeks_least()) {}

  template <class V>
  TENFOLD_INLINE V pad(V first, int /*part*/) const {
    return first;
  }

  template <class V>
  TENFOLD_INLINE static V with_sign_of(V x, double magnitude) {
    return bits_as<double>((bits_as<uint64_t>(x) & bits_as<uint64_t>(V::splat(-0.0))) |
                           bits_as<uint64_t>(V::splat(magnitude)));
  }

  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V, 2>& z, Place place) const {
    Leaf<State<V>> states;
    for (int i = 0; i < kLeaf; ++i) {
      const V re = z[2 * i];
      const V im = z[2 * i + 1];
      V position = V::splat(static_cast<double>(place.position + i));
      if (skips) {
        const auto kept = either(re == re, V::splat(0) < with_sign_of(re, 1));
        position = select(kept, position, V::splat(kInfinity));
      }
      states[i] = {re * V::splat(-1), im * V::splat(-1), position, re, im, position};
    }
    return merge_elements(*this, states);
  }

  // Real parts first, then imaginary ones. The first NaN wins, and so does the first of equals.
  template <class V>
  TENFOLD_INLINE Winner<V> winner(const Winner<V>& a, const Winner<V>& b) const {
    auto by_rest = a[1] < b[1];
    if (orders_zeros) {
      const auto by_signs = with_sign_of(a[0], 2) + with_sign_of(a[1], 1) <
                            with_sign_of(b[0], 2) + with_sign_of(b[1], 1);
      by_rest = either(by_rest, both(a[1] == b[1], by_signs));
    }
    Winner<V> best = select_each(either(a[0] < b[0], both(a[0] == b[0], by_rest)), b, a);
    best = select_each(both(b[0] == b[0], b[1] == b[1]), best, b);
    best = select_each(both(a[0] == a[0], a[1] == a[1]), best, a);
    const V skipped = V::splat(kInfinity);
    return select_each(b[2] == skipped, a, select_each(a[2] == skipped, b, best));
  }

  template <class S>
  TENFOLD_INLINE S merge(const S& a, const S& b) const {
    return joined(winner(slice<0, 3>(a), slice<0, 3>(b)), winner(slice<3, 3>(a), slice<3, 3>(b)));
  }

  TENFOLD_INLINE State<Real> moved(State<Real> state, int64_t distance) const {
    state[2].value += static_cast<double>(distance);
    state[5].value += static_cast<double>(distance);
    return state;
  }

  TENFOLD_INLINE Array<double, 2> finish(FieldTag<Field::kMin>, const State<Real>& state,
                                         Tally) const {
    return {-state[0].value, -state[1].value};
  }
  TENFOLD_INLINE Array<double, 2> finish(FieldTag<Field::kMax>, const State<Real>& state,
                                         Tally) const {
    return {state[3].value, state[4].value};
  }
  TENFOLD_INLINE int64_t finish(FieldTag<Field::kIndex>, const State<Real>& state, Tally) const {
    const double position = seeks_least ? state[2].value : state[5].value;
    return static_cast<int64_t>(position == kInfinity ? -1 : position);
  }

  bool skips;
  bool orders_zeros;
  bool seeks_least;
};

template <class Visit>
auto with_reducer(FamilyTag<Family::kComplex> /*family*/, const Recipe& recipe,
                  const Visit& visit) {
  const Family of_reals = operation(recipe.op).family;
  if (recipe.source == DType::kComplex64) {
    const Plain<float> format;
    if (of_reals == Family::kProduct)
      return visit(format, std::type_identity<ComplexProduct<float>>{});
    return recipe.op == Op::kNorm2 ? visit(format, std::type_identity<BothParts<Sum32<Square>>>{})
                                   : visit(format, std::type_identity<ComplexSum<Sum32<Itself>>>{});
  }
  const Plain<double> format;
  if (of_reals == Family::kSum) {
    return recipe.op == Op::kNorm2 ? visit(format, std::type_identity<BothParts<Norm64>>{})
                                   : visit(format, std::type_identity<ComplexSum<Sum64<Itself>>>{});
  }
  if (of_reals == Family::kProduct)
    return visit(format, std::type_identity<ComplexProduct<double>>{});
  if (of_reals == Family::kMoments) return visit(format, std::type_identity<ComplexVariance>{});
  return visit(format, std::type_identity<ComplexSearch>{});
}

}  // namespace tenfold::TENFOLD_TARGET
