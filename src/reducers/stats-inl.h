// stats: counts, extremes and moments in one state.

namespace tenfold::TENFOLD_TARGET {

// The planes that follow the moments. The extremes are the bits of float_key().
enum CensusPlane : uint8_t { kLeast, kGreatest, kZeros, kNans, kFirstNonfinite, kCensusPlanes };

template <class T>
struct Statistics : Moments<T> {
  using Base = Moments<T>;
  template <class V>
  using Census = Array<As<double, V>, kCensusPlanes>;
  template <class V>
  using State = Array<As<double, V>, Base::kPlanes + kCensusPlanes>;

  explicit Statistics(const Recipe& recipe) : length(recipe.length) {}

  template <class S>
  TENFOLD_INLINE static auto sums_in(const S& state) {
    return slice<0, Base::kPlanes>(state);
  }
  template <class S>
  TENFOLD_INLINE static auto census_in(const S& state) {
    return slice<Base::kPlanes, kCensusPlanes>(state);
  }

  // From a float to its key, or back.
  template <class V>
  TENFOLD_INLINE static V keyed(V x) {
    using Lane = typename V::Lane;
    return bits_as<Lane>(float_key(bits_as<Signed<sizeof(Lane)>>(x)));
  }

  // Takes in elements of any kind, in the input's own width.
  template <class V>
  struct Counter {
    using Bits = As<Signed<sizeof(T)>, V>;

    TENFOLD_INLINE void add_finite(V x) {
      add_extremes(x, x);
      zeros = zeros + select(x == V::splat(0), V::splat(1), V::splat(0));
    }

    // Called from the last element to the first.
    TENFOLD_INLINE void add_any(V x, int index) {
      add_extremes(select(is_finite(x), x, V::splat(kInfinity)),
                   select(is_finite(x), x, V::splat(-kInfinity)));
      zeros = zeros + select(x == V::splat(0), V::splat(1), V::splat(0));
      nans = nans + select(x == x, V::splat(0), V::splat(1));
      first = select(is_finite(x), first, V::splat(static_cast<T>(index)));
    }

    TENFOLD_INLINE void add_extremes(V low, V high) {
      least = lesser(least, bits_as<typename Bits::Lane>(keyed(low)));
      greatest = greater(greatest, bits_as<typename Bits::Lane>(keyed(high)));
    }

    TENFOLD_INLINE Census<V> census(int64_t position) const {
      return {keyed(widen<double>(keyed(bits_as<T>(least)))),
              keyed(widen<double>(keyed(bits_as<T>(greatest)))), widen<double>(zeros),
              widen<double>(nans),
              widen<double>(first) + As<double, V>::splat(static_cast<double>(position))};
    }

    Bits least = bits_as<typename Bits::Lane>(keyed(V::splat(kInfinity)));
    Bits greatest = bits_as<typename Bits::Lane>(keyed(V::splat(-kInfinity)));
    V zeros = V::splat(0);
    V nans = V::splat(0);
    V first = V::splat(kInfinity);
  };

  // The definition of a leaf's state.
  template <class V>
  TENFOLD_OUT_OF_LINE static State<V> careful_leaf(Leaf<V> x, Place place) {
    Counter<V> counter;
    for (int i = place.count - 1; i >= 0; --i) counter.add_any(x[i], i);
    return joined(Base::careful_sums(x, place.count), counter.census(place.position));
  }

  // The same for whole leaves that are all usable about a pivot of 0, which then merge by adding.
  // Returns false if they are not.
  template <int kLeaves, class V, class Leaves>
  TENFOLD_INLINE static bool try_plain(const Leaves& leaves, State<V>& state) {
    using W = As<double, V>;
    const V least_square = V::splat(PlainSums<V>::kLeastSquare);
    Array<Array<W, 2>, kLeaves> sums;
    V least = V::splat(kInfinity);
    V greatest = V::splat(-kInfinity);
    V smallest = V::splat(kInfinity);
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaves; ++i) {
      Leaf<V> x = leaves(i);
      PlainSums<V> plain(x);
      if (!in_all_lanes(plain.stable())) return false;
      sums[i] = {widen<double>(plain.linear), widen<double>(plain.squared)};
      least = lesser(least, pairwise(Lesser{}, Itself{}, x));
      greatest = greater(greatest, pairwise(Greater{}, Itself{}, x));
      smallest = lesser(smallest, pairwise(Lesser{}, Square{}, x));
    }
    Census<V> census{keyed(widen<double>(least)), keyed(widen<double>(greatest)), W::splat(0),
                     W::splat(0), W::splat(kInfinity)};
    if (!in_all_lanes(least_square < smallest)) [[unlikely]] {
      // Zeros must be counted, and their signs ordered. Anything else this small needs more care,
      // and so does a float64 leaf of nothing but zeros, whose unit is not 1.
      Counter<V> counter;
      for (int i = 0; i < kLeaves; ++i) {
        Leaf<V> x = leaves(i);
        const V zeros_before = counter.zeros;
        TENFOLD_UNROLL
        for (int k = 0; k < kLeaf; ++k) counter.add_finite(x[k]);
        const V total = pairwise(Add{}, Square{}, x);
        const auto all_zeros = counter.zeros - zeros_before == V::splat(Base::kScales ? -1 : kLeaf);
        if (!in_all_lanes(either(least_square < total, all_zeros))) return false;
      }
      census = counter.census(0);
    }
    if constexpr (kLeaves == 4) {
      sums[0] = add_each(add_each(sums[0], sums[1]), add_each(sums[2], sums[3]));
    }
    state = joined(Base::about_zero(kLeaves * kLeaf, sums[0][0], sums[0][1]), census);
    return true;
  }

  template <class V>
  struct OneLeaf {
    TENFOLD_INLINE const Leaf<V>& operator()(int /*leaf*/) const { return x; }
    const Leaf<V>& x;
  };

  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V>& x, Place place) const {
    State<V> state;
    if (place.count == kLeaf && try_plain<1, V>(OneLeaf<V>{x}, state)) [[likely]] {
      return state;
    }
    return careful_leaf(x, place);
  }

  template <class Leaves, class S>
  TENFOLD_INLINE bool try_batch(const Leaves& leaves, S& state) const {
    return try_plain<4, typename decltype(leaves(0))::Item>(leaves, state);
  }

  template <class S>
  TENFOLD_INLINE S merge(const S& left, const S& right) const {
    auto a = census_in(left);
    auto b = census_in(right);
    return joined(
        Base::merge_sums(sums_in(left), sums_in(right)),
        decltype(a){bits_as<double>(lesser(bits_as<int64_t>(a[kLeast]), bits_as<int64_t>(b[kLeast]))),
                    bits_as<double>(greater(bits_as<int64_t>(a[kGreatest]), bits_as<int64_t>(b[kGreatest]))),
                    a[kZeros] + b[kZeros], a[kNans] + b[kNans], lesser(a[kFirstNonfinite], b[kFirstNonfinite])});
  }

  TENFOLD_INLINE State<Real> moved(State<Real> state, int64_t distance) const {
    state[Base::kPlanes + kFirstNonfinite].value += static_cast<double>(distance);
    return state;
  }

  template <Field kField>
  requires(kField >= Field::kCount)
  TENFOLD_INLINE int64_t finish(FieldTag<kField>, const State<Real>& state, Tally) const {
    const Census<Real> census = census_in(state);
    const auto nans = static_cast<int64_t>(census[kNans].value);
    const double first = census[kFirstNonfinite].value;
    switch (kField) {
      case Field::kCount:
        return length;
      case Field::kNanCount:
        return nans;
      case Field::kInfCount:
        return length - nans - static_cast<int64_t>(state[kFinite].value);
      case Field::kZeroCount:
        return static_cast<int64_t>(census[kZeros].value);
      default:
        return static_cast<int64_t>(first == kInfinity ? -1 : first);
    }
  }

  TENFOLD_INLINE static Real extreme(const State<Real>& state, CensusPlane end, double of_nothing) {
    return select(state[kFinite] == Real{0}, Real{of_nothing}, keyed(census_in(state)[end]));
  }
  TENFOLD_INLINE double finish(FieldTag<Field::kMin>, const State<Real>& state, Tally) const {
    return extreme(state, kLeast, kNaN).value;
  }
  TENFOLD_INLINE double finish(FieldTag<Field::kMax>, const State<Real>& state, Tally) const {
    return extreme(state, kGreatest, kNaN).value;
  }
  TENFOLD_INLINE double finish(FieldTag<Field::kAbsMax>, const State<Real>& state, Tally) const {
    return greater(absolute(extreme(state, kLeast, 0)), absolute(extreme(state, kGreatest, 0))).value;
  }
  TENFOLD_INLINE double finish(FieldTag<Field::kMean>, const State<Real>& state, Tally) const {
    const Real mean = without_minus_zero(state[kPivot] + state[kLinear] / state[kFinite]);
    return Base::unscaled(mean, sums_in(state)).value;
  }
  TENFOLD_INLINE double finish(FieldTag<Field::kStd>, const State<Real>& state, Tally) const {
    return Base::unscaled(root(Base::variance_of(sums_in(state), 0)), sums_in(state)).value;
  }
  TENFOLD_INLINE double finish(FieldTag<Field::kNorm2>, const State<Real>& state, Tally) const {
    const Real pivot = state[kPivot];
    const Real shift = pivot * (state[kLinear] + state[kLinear] + state[kFinite] * pivot);
    return Base::unscaled(root(state[kSquared] + shift), sums_in(state)).value;
  }

  int64_t length;
};

template <class Visit>
auto with_reducer(FamilyTag<Family::kStats> /*family*/, const Recipe& recipe, const Visit& visit) {
  return with_float_source<Statistics>(recipe.source, visit);
}

}  // namespace tenfold::TENFOLD_TARGET
