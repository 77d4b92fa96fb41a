// stats: counts, extremes and moments in one state.
//
// An element that the mask skips arrives as a negative NaN, and real NaNs then arrive positive. The
// state counts both as NaNs, and the tally tells them apart at the end.

namespace tenfold::TENFOLD_TARGET {

// The planes that follow the moments. The extremes are the bits of float_key().
enum CensusPlane : uint8_t { kLeast, kGreatest, kZeros, kNans, kFirstNonfinite, kCensusPlanes };

// Positive floats sort as integers, for which there are more units to compare 32 bits.
struct LesserPositive {
  template <class V>
  TENFOLD_INLINE V operator()(V a, V b) const {
    if constexpr (sizeof(typename V::Lane) == 4) {
      return bits_as<float>(lesser(bits_as<int32_t>(a), bits_as<int32_t>(b)));
    } else {
      return lesser(a, b);
    }
  }
};

template <class T>
struct Statistics : Moments<T> {
  using Base = Moments<T>;
  template <class V>
  using Census = Array<As<double, V>, kCensusPlanes>;
  template <class V>
  using State = Array<As<double, V>, Base::kPlanes + kCensusPlanes>;

  explicit Statistics(const Recipe& recipe) : masked(recipe.masked) {}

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

  // A census of leaves of any kind, in the input's own width.
  template <class V>
  struct Counter {
    using Bits = As<Signed<sizeof(T)>, V>;

    TENFOLD_INLINE Counter()
        : least(key_of(V::splat(kInfinity))),
          greatest(key_of(V::splat(-kInfinity))),
          zeros(V::splat(0)),
          nans(zeros),
          first(V::splat(kInfinity)) {}

    TENFOLD_INLINE static Bits key_of(V x) { return float_key(bits_as<typename Bits::Lane>(x)); }

    TENFOLD_INLINE void add_extremes(V low, V high) {
      least = lesser(least, key_of(low));
      greatest = greater(greatest, key_of(high));
    }

    // The place of the first infinity or positive NaN, or infinity if there is none.
    TENFOLD_INLINE static V first_kept_nonfinite(const Leaf<V>& x, int count) {
      using Lane = typename Bits::Lane;
      const Bits skipped = Bits::splat(kSignBit<Lane>) | bits_as<Lane>(V::splat(kNaN));
      V found = V::splat(kInfinity);
      TENFOLD_UNROLL
      for (int i = kLeaf - 1; i >= 0; --i) {
        if (i >= count) continue;
        const Bits bits = bits_as<Lane>(x[i]);
        const V kept = bits_as<T>(select(bits == skipped, Bits::splat(0), bits));
        found = select(is_finite(kept), found, V::splat(static_cast<T>(i)));
      }
      return found;
    }

    // The first element has this index.
    TENFOLD_INLINE void add(const Leaf<V>& x, int count, int index, bool has_mask) {
      const V zero = V::splat(0);
      const V one = V::splat(1);
      V low = V::splat(kInfinity);
      V high = V::splat(-kInfinity);
      V found = V::splat(kInfinity);
      V new_zeros = zero;
      TENFOLD_UNROLL
      for (int i = kLeaf - 1; i >= 0; --i) {
        if (i >= count) continue;
        auto finite = is_finite(x[i]);
        low = select(finite, lesser(low, x[i]), low);
        high = select(finite, greater(high, x[i]), high);
        found = select(finite, found, V::splat(static_cast<T>(i)));
        new_zeros = new_zeros + if_else_zero(x[i] == zero, one);
        nans = nans - if_else_zero(x[i] == x[i], one);
      }
      if (has_mask) found = first_kept_nonfinite(x, count);
      nans = nans + V::splat(static_cast<T>(count));
      zeros = zeros + new_zeros;
      first = lesser(first, found + V::splat(static_cast<T>(index)));
      // Comparing floats has left the sign of a zero extreme to chance.
      if (!in_all_lanes(both(zero < absolute(low), zero < absolute(high)))) {
        Bits any_minus = Bits::splat(0);
        Bits all_minus = Bits::splat(kSignBit<typename Bits::Lane>);
        TENFOLD_UNROLL
        for (int i = 0; i < kLeaf; ++i) {
          if (i >= count) break;
          any_minus = any_minus | bits_as<typename Bits::Lane>(select(x[i] == zero, x[i], zero));
          all_minus =
              all_minus & bits_as<typename Bits::Lane>(select(x[i] == zero, x[i], V::splat(-0.0)));
        }
        low = select(low == zero, bits_as<T>(any_minus), low);
        high = select(high == zero, bits_as<T>(all_minus), high);
      }
      add_extremes(low, high);
    }

    TENFOLD_INLINE Census<V> census(int64_t position) const {
      return {keyed(widen<double>(keyed(bits_as<T>(least)))),
              keyed(widen<double>(keyed(bits_as<T>(greatest)))), widen<double>(zeros),
              widen<double>(nans),
              widen<double>(first) + As<double, V>::splat(static_cast<double>(position))};
    }

    Bits least;
    Bits greatest;
    V zeros;
    V nans;
    V first;
  };

  // The definition of a leaf's state.
  template <class V>
  TENFOLD_OUT_OF_LINE static State<V> careful_leaf(Leaf<V> x, Place place, bool has_mask) {
    Counter<V> counter;
    counter.add(x, place.count, 0, has_mask);
    return joined(Base::careful_sums(x, place.count), counter.census(place.position));
  }

  // With no zero, there is nothing to count in a finite leaf, and floats need no keys.
  template <class V>
  TENFOLD_INLINE static auto is_far_from_zero(const Leaf<V>& x) {
    return V::splat(PlainSums<V>::kLeastSquare) < pairwise(LesserPositive{}, Square{}, x);
  }

  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V>& x, Place place) const {
    using W = As<double, V>;
    typename Base::template Sums<V> sums;
    if (place.count < kLeaf || !in_all_lanes(is_far_from_zero(x)) || !Base::try_sums(x, sums))
        [[unlikely]] {
      return careful_leaf(x, place, masked);
    }
    return joined(sums, Census<V>{keyed(widen<double>(pairwise(Lesser{}, Itself{}, x))),
                                  keyed(widen<double>(pairwise(Greater{}, Itself{}, x))),
                                  W::splat(0), W::splat(0), W::splat(kInfinity)});
  }

  // What a batch learns from its leaves that hold zeros, NaNs or infinities.
  template <class V>
  struct Unusual {
    TENFOLD_INLINE explicit Unusual(bool is_masked) : missing(V::splat(0)), has_mask(is_masked) {}

    template <class Leaves>
    TENFOLD_OUT_OF_LINE void add(const Leaves leaves, int leaf) {
      Leaf<V> x = leaves.again(leaf);
      Counter<V> counted = counter;
      counted.add(x, kLeaf, leaf * kLeaf, has_mask);
      auto sums = PlainSums<V>::of_finite(x, kLeaf);
      // Nothing but zeros is as good as usable, except in float64, where their unit is not 1.
      auto only_zeros =
          counted.zeros - counter.zeros == (Base::kScales ? V::splat(-1) : sums.count);
      usable = in_all_lanes(either(sums.usable(), only_zeros));
      missing = missing + (V::splat(kLeaf) - sums.count);
      counter = counted;
      linear = sums.linear;
      squared = sums.squared;
    }

    Counter<V> counter;
    V missing;
    V linear;  // these three are of the last leaf
    V squared;
    bool usable;
    bool has_mask;
  };

  template <class Leaves, class V = LanesOf<Leaves>>
  struct NextPlain {
    template <class Pair>
    TENFOLD_INLINE bool operator()(int leaf, Pair& sums) {
      Leaf<V> x = leaves(leaf);
      V low = lesser(least, pairwise(Lesser{}, Itself{}, x));
      V high = greater(greatest, pairwise(Greater{}, Itself{}, x));
      settle(low, high);
      auto plain = PlainSums<V>::of_all(x);
      if (in_all_lanes(both(plain.stable(), is_far_from_zero(x)))) [[likely]] {
        least = low;
        greatest = high;
      } else {
        unusual.add(leaves, leaf);
        if (!unusual.usable) return false;
        plain.linear = unusual.linear;
        plain.squared = unusual.squared;
      }
      sums = {widen<double>(plain.linear), widen<double>(plain.squared)};
      return true;
    }

    const Leaves& leaves;
    Unusual<V>& unusual;
    V least;
    V greatest;
  };

  template <class Leaves, class S>
  TENFOLD_INLINE bool try_batch(const Leaves& leaves, int count, int64_t position, S& state) const {
    using V = LanesOf<Leaves>;
    using W = As<double, V>;
    Unusual<V> unusual(masked);
    NextPlain<Leaves> next{leaves, unusual, V::splat(kInfinity), V::splat(-kInfinity)};
    Array<W, 2> sums;
    if (!PlainTree<W>::sum(count, next, sums)) return false;
    // The loop has not checked that its sums were in range.
    const V largest = greater(next.greatest, V::splat(0) - next.least);
    if (!in_all_lanes(largest < V::splat(Base::kScales ? 0x1p390 : 0x1p55))) return false;
    unusual.counter.add_extremes(next.least, next.greatest);
    W finite = widen<double>(V::splat(static_cast<T>(count * kLeaf)) - unusual.missing);
    state = joined(Base::about_zero(finite, sums[0], sums[1]), unusual.counter.census(position));
    return true;
  }

  template <class S>
  TENFOLD_INLINE S merge(const S& left, const S& right) const {
    auto a = census_in(left);
    auto b = census_in(right);
    return joined(Base::merge_sums(sums_in(left), sums_in(right)),
                  decltype(a){bits_as<double>(
                                  lesser(bits_as<int64_t>(a[kLeast]), bits_as<int64_t>(b[kLeast]))),
                              bits_as<double>(greater(bits_as<int64_t>(a[kGreatest]),
                                                      bits_as<int64_t>(b[kGreatest]))),
                              a[kZeros] + b[kZeros], a[kNans] + b[kNans],
                              lesser(a[kFirstNonfinite], b[kFirstNonfinite])});
  }

  TENFOLD_INLINE State<Real> moved(State<Real> state, int64_t distance) const {
    state[Base::kPlanes + kFirstNonfinite].value += static_cast<double>(distance);
    return state;
  }

  template <Field kField>
  requires(kField >= Field::kCount && kField <= Field::kFirstNonfinite) TENFOLD_INLINE int64_t
      finish(FieldTag<kField>, const State<Real>& state, Tally tally)
  const {
    const Census<Real> census = census_in(state);
    const auto nans = static_cast<int64_t>(census[kNans].value);
    const double first = census[kFirstNonfinite].value;
    const int64_t kept = masked ? static_cast<int64_t>(tally.kept) : tally.length;
    switch (kField) {
      case Field::kCount:
        return kept;
      case Field::kNanCount:
        return nans - (tally.length - kept);
      case Field::kInfCount:
        return tally.length - nans - static_cast<int64_t>(state[kFinite].value);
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
    return greater(absolute(extreme(state, kLeast, 0)), absolute(extreme(state, kGreatest, 0)))
        .value;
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
  TENFOLD_INLINE int64_t finish(FieldTag<Field::kKept>, const State<Real>& state, Tally) const {
    return static_cast<int64_t>(state[kFinite].value);
  }
  template <Field kField>
  requires(kIsMoment<kField>) TENFOLD_INLINE
      double finish(FieldTag<kField>, const State<Real>& state, Tally) const {
    return Base::template moment<kField>(sums_in(state));
  }

  bool masked;
};

template <class Visit>
auto with_reducer(FamilyTag<Family::kStats> /*family*/, const Recipe& recipe, const Visit& visit) {
  return with_float_source<Statistics>(recipe.source, visit);
}

}  // namespace tenfold::TENFOLD_TARGET
