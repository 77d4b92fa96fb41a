// The searches of real types: for the least element, the greatest, or the greatest magnitude.

namespace tenfold::TENFOLD_TARGET {

struct ByMagnitude {};

// The rule for NaN and ties, for every kernel: the winner is the first element of greatest rank.
// The state is its {rank, position}. What is ranked is a Measure of each element's bits.
template <class T, bool kFloat, class Measure = Itself>
struct Search {
  using Input = T;
  static constexpr int kParts = 1;
  static constexpr bool kOrdered = true;
  static constexpr bool kByMagnitude = std::is_same_v<Measure, ByMagnitude>;
  template <class V>
  using State = Array<As<int64_t, V>, 2>;

  explicit Search(const Recipe& recipe)
      : flip(static_cast<T>((recipe.seeks_least() ? -1 : 0) ^
                            (kind_of(recipe.source) == Kind::kUnsigned ? kSignBit<T> : 0))),
        top(kFloat ? static_cast<T>(FloatFormat(recipe.source).top) : 0) {}

  // Equal numbers have one rank, even -0 and +0. So have all NaNs, and it is the greatest.
  template <class V>
  TENFOLD_INLINE V rank(V bits) const {
    if constexpr (!kFloat) return rank_of_number(bits);
    const V greatest = V::splat(kAllButSign<T>);
    return select(V::splat(top) < (bits & greatest), greatest, rank_of_number(bits));
  }

  template <class V>
  TENFOLD_INLINE V rank_of_number(V bits) const {
    if constexpr (kByMagnitude) {
      if constexpr (kFloat) return bits & V::splat(kAllButSign<T>);
      // An integer's magnitude is unsigned, and so may have its top bit set.
      const V negate = spread_sign(bits) & V::splat(flip == 0 ? T{-1} : T{0});
      return ((bits ^ negate) - negate) ^ V::splat(kSignBit<T>);
    }
    if constexpr (!kFloat) return bits ^ V::splat(flip);
    const V negate = spread_sign(bits) ^ V::splat(flip);
    return ((bits & V::splat(kAllButSign<T>)) ^ negate) - negate;
  }

  template <class V>
  TENFOLD_INLINE V pad(V first, int /*part*/) const {
    return first;
  }

  // Sorts as the rank does, in fewer steps, unless it is a NaN. Processors compare float32 and
  // float64 that way themselves.
  static constexpr bool kNative = kFloat && sizeof(T) >= 4;
  using Key = std::conditional_t<!kNative, T, std::conditional_t<sizeof(T) == 8, double, float>>;

  template <class V>
  TENFOLD_INLINE As<Key, V> key(V bits) const {
    if constexpr (kNative && !kByMagnitude)
      return bits_as<Key>(bits ^ V::splat(flip & kSignBit<T>));
    return bits_as<Key>(rank_of_number(bits));
  }

  template <class K>
  TENFOLD_INLINE As<T, K> rank_of_key(K number) const {
    return kNative ? rank_of_number(bits_as<T>(key(bits_as<T>(number)))) : bits_as<T>(number);
  }

  // Notices a NaN among the elements that it is shown. It may take infinities for one.
  template <class V>
  struct Probe {
    TENFOLD_INLINE Probe() : seen(As<Key, V>::splat(0)) {}

    TENFOLD_INLINE void add(V bits) {
      if constexpr (kNative) seen = seen + bits_as<Key>(bits);
      if constexpr (kFloat && !kNative) seen = greater(seen, bits & V::splat(kAllButSign<T>));
    }
    TENFOLD_INLINE bool is_clear(T top) const {
      if constexpr (kNative)
        return in_all_lanes(seen == seen);
      else
        return !kFloat || in_all_lanes(greater(seen, V::splat(top)) == V::splat(top));
    }
    As<Key, V> seen;
  };

  // Finds the first best of up to 128 elements, given in order: by rank if kExact, else by key.
  template <class V, bool kExact>
  struct Scan {
    using K = As<std::conditional_t<kExact, T, Key>, V>;

    TENFOLD_INLINE Scan(const Search& owner, V first) : search(owner), best(measure(first)) {
      probe.add(first);
    }

    TENFOLD_INLINE K measure(V bits) const {
      if constexpr (kExact)
        return search.rank(bits);
      else
        return search.key(bits);
    }

    TENFOLD_INLINE void add(V bits) {
      const K next = measure(bits);
      count = count + V::splat(1);
      index = select(best < next, count, index);
      best = greater(best, next);
      probe.add(bits);
    }

    // x[begin] up to x[end].
    TENFOLD_INLINE void add(const Leaf<V>& x, int begin, int end) {
      TENFOLD_UNROLL
      for (int i = 0; i < kLeaf; ++i) {
        if (i >= end) break;
        if (i >= begin) add(x[i]);
      }
    }

    TENFOLD_INLINE bool is_right() const { return kExact || probe.is_clear(search.top); }

    TENFOLD_INLINE State<V> state(int64_t position) const {
      V rank;
      if constexpr (kExact)
        rank = best;
      else
        rank = search.rank_of_key(best);
      return {widen<int64_t>(rank), widen<int64_t>(index) + As<int64_t, V>::splat(position)};
    }

    const Search& search;
    K best;
    V index = V::splat(0);
    V count = V::splat(0);
    Probe<V> probe;
  };

  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V>& x, Place place) const {
    Scan<V, false> scan(*this, x[0]);
    scan.add(x, 1, place.count);
    if (scan.is_right()) [[likely]] {
      return scan.state(place.position);
    }
    Scan<V, true> exact(*this, x[0]);
    exact.add(x, 1, place.count);
    return exact.state(place.position);
  }

  // The greatest rank in each lane.
  template <class V>
  TENFOLD_INLINE V best_rank(Leaf<V> x) const {
    if constexpr (kByMagnitude) {
      TENFOLD_UNROLL
      for (int i = 0; i < kLeaf; ++i) x[i] = rank_of_number(x[i]);
      // The bits of magnitudes sort as integers, NaNs and all. Only float64 is quicker as a float.
      if constexpr (!kFloat) return pairwise(Greater{}, Itself{}, x);
      if constexpr (kFloat && sizeof(T) < 8) return rank(pairwise(Greater{}, Itself{}, x));
    }
    if constexpr (kFloat && !kNative) {
      // Read as integers, the winner is the greatest signed, or the greatest or least unsigned.
      const BitsAs<Unsigned<sizeof(T)>> as_unsigned;
      return greater(rank(pairwise(Greater{}, Itself{}, x)),
                     greater(rank(bits_as<T>(pairwise(Greater{}, as_unsigned, x))),
                             rank(bits_as<T>(pairwise(Lesser{}, as_unsigned, x)))));
    }
    bool sorts_as_keys = flip == 0 || flip == -1;
    if constexpr (kNative) {
      auto probe = pairwise(Add{}, BitsAs<Key>{}, x);
      sorts_as_keys = in_all_lanes(probe == probe);
    }
    if (sorts_as_keys) [[likely]] {
      return rank_of_number(bits_as<T>(flip == 0 ? pairwise(Greater{}, BitsAs<Key>{}, x)
                                                 : pairwise(Lesser{}, BitsAs<Key>{}, x)));
    }
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) x[i] = rank(x[i]);
    return pairwise(Greater{}, Itself{}, x);
  }

  template <class S>
  TENFOLD_INLINE S merge(const S& a, const S& b) const {
    return select_each(a[0] < b[0], b, a);
  }

  TENFOLD_INLINE State<Real> moved(const State<Real>& state, int64_t distance) const {
    return {state[0], state[1] + Scalar<int64_t>{distance}};
  }

  // A skipped element has the least rank, so it wins only in a tie with all that were kept.
  template <class V>
  TENFOLD_INLINE auto finish(FieldTag<Field::kIndex>, const Array<V, 2>& state, Tally tally) const {
    return unwrapped(tally.kept == 0 ? V::splat(-1) : greater(state[1], V::splat(tally.first)));
  }

  // The greatest rank of a float is a NaN's bits too.
  TENFOLD_INLINE Unsigned<sizeof(T)> finish(FieldTag<Field::kAbsMax>, const State<Real>& state,
                                            Tally /*tally*/) const requires kByMagnitude {
    return static_cast<Unsigned<sizeof(T)>>(state[0].value ^ (kFloat ? 0 : kSignBit<T>));
  }

  T flip;
  T top;
};

template <class Visit>
auto with_reducer(FamilyTag<Family::kSearch> /*family*/, const Recipe& recipe, const Visit& visit) {
  return with_width(size_of(recipe.source), [&]<class T>(T /*width*/) {
    const auto by = [&]<class Measure>(Measure /*measure*/) {
      return is_inexact(recipe.source)
                 ? visit(Plain<T>{}, std::type_identity<Search<T, true, Measure>>{})
                 : visit(Plain<T>{}, std::type_identity<Search<T, false, Measure>>{});
    };
    return operation(recipe.op).seeks == Op::kAbsMax ? by(ByMagnitude{}) : by(Itself{});
  });
}

}  // namespace tenfold::TENFOLD_TARGET
