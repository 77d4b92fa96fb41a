// stats: counts, extremes and moments in one state.
//
// An element that the mask skips arrives as a negative NaN, and real NaNs then arrive positive. The
// state counts both as NaNs, and the tally tells them apart at the end.

namespace tenfold::TENFOLD_TARGET {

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

  // The definition of a leaf's state.
  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V>& x, Place place) const {
    return state_of(x, place, masked);
  }

  // Kernels seldom take a single leaf, so they all share this one copy of the code.
  template <class V>
  TENFOLD_OUT_OF_LINE static State<V> state_of(Leaf<V> x, Place place, bool has_mask) {
    Counter<V> counter;
    counter.clear();
    count_leaf(counter, x, {0, place.count}, has_mask);
    return joined(Base::sums_of_leaf(x, place.count), counter.census(place.position));
  }

  // `place` counts from the first leaf that this counter was given.
  template <class V>
  TENFOLD_INLINE static void count_leaf(Counter<V>& counter, Leaf<V> x, Place place,
                                        bool has_mask) {
    if (place.count == kLeaf && in_all_lanes(is_finite(pairwise(Add{}, Itself{}, x)))) {
      counter.add(typename Counter<V>::OfFinite(x));
    } else {
      counter.add(x, place.count, place.position, has_mask);
    }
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

  template <class S>
  TENFOLD_INLINE S lanes_moved(S state, typename S::Item distances) const {
    auto& first = state[Base::kPlanes + kFirstNonfinite];
    first = first + distances;
    return state;
  }
  TENFOLD_INLINE State<Real> moved(State<Real> state, int64_t distance) const {
    return lanes_moved(state, Real{static_cast<double>(distance)});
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
