// argmin and argmax of real types.

namespace tenfold::TENFOLD_TARGET {

// The rule for NaN and ties, for every kernel: the winner is the first element of greatest rank.
// The state is its {rank, position}.
template <class T, bool kFloat>
struct Search {
  using Input = T;
  static constexpr int kParts = 1;
  static constexpr bool kOrdered = true;
  template <class V>
  using State = Array<As<int64_t, V>, 2>;

  explicit Search(const Recipe& recipe)
      : flip(static_cast<T>((recipe.seeks_least() ? -1 : 0) ^
                            (kind_of(recipe.source) == Kind::kUnsigned ? kSignBit<T> : 0))),
        top(kFloat ? static_cast<T>(FloatFormat(recipe.source).top) : 0) {}

  // Equal numbers have one rank, even -0 and +0. So have all NaNs, and it is the greatest.
  template <class V>
  TENFOLD_INLINE V rank(V bits) const {
    if constexpr (kFloat) {
      const V magnitude = bits & V::splat(kAllButSign<T>);
      const V negate = spread_sign(bits) ^ V::splat(flip);
      return select(V::splat(top) < magnitude, V::splat(kAllButSign<T>), (magnitude ^ negate) - negate);
    } else {
      return bits ^ V::splat(flip);
    }
  }

  template <class V>
  TENFOLD_INLINE V pad(V first, int /*part*/) const {
    return first;
  }

  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V>& x, Place place) const {
    V best = rank(x[0]);
    V index = V::splat(0);
    TENFOLD_UNROLL
    for (int i = 1; i < kLeaf; ++i) {
      if (i >= place.count) break;
      const V next = rank(x[i]);
      index = select(best < next, V::splat(static_cast<T>(i)), index);
      best = greater(best, next);
    }
    return {widen<int64_t>(best), widen<int64_t>(index) + As<int64_t, V>::splat(place.position)};
  }

  template <class S>
  TENFOLD_INLINE S merge(const S& a, const S& b) const {
    return select_each(a[0] < b[0], b, a);
  }

  TENFOLD_INLINE State<Real> moved(const State<Real>& state, int64_t distance) const {
    return {state[0], state[1] + Scalar<int64_t>{distance}};
  }

  // A skipped element has the least rank, so it wins only in a tie with all that were kept.
  TENFOLD_INLINE int64_t finish(FieldTag<Field::kIndex>, const State<Real>& state, Tally tally) const {
    return tally.kept == 0 ? -1 : greater(state[1], {tally.first}).value;
  }

  T flip;
  T top;
};

template <class Visit>
auto with_reducer(FamilyTag<Family::kSearch> /*family*/, const Recipe& recipe, const Visit& visit) {
  return with_width(size_of(recipe.source), [&]<class T>(T /*width*/) {
    return is_inexact(recipe.source) ? visit(Plain<T>{}, std::type_identity<Search<T, true>>{})
                                     : visit(Plain<T>{}, std::type_identity<Search<T, false>>{});
  });
}

}  // namespace tenfold::TENFOLD_TARGET
