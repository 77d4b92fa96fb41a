// Steps that several reducers share.

namespace tenfold::TENFOLD_TARGET {

// Combines term(x[0]) to term(x[7]) in adjacent pairs: the lowest three levels of the tree.
template <class Combine, class Term, class V>
TENFOLD_INLINE auto pairwise(Combine combine, Term term, const Leaf<V>& x) {
  return combine(combine(combine(term(x[0]), term(x[1])), combine(term(x[2]), term(x[3]))),
                 combine(combine(term(x[4]), term(x[5])), combine(term(x[6]), term(x[7]))));
}

struct Add {
  template <class V>
  TENFOLD_INLINE V operator()(V a, V b) const {
    return a + b;
  }
};

struct Multiply {
  template <class V>
  TENFOLD_INLINE V operator()(V a, V b) const {
    return a * b;
  }
};

struct Lesser {
  template <class V>
  TENFOLD_INLINE V operator()(V a, V b) const {
    return lesser(a, b);
  }
};

struct Greater {
  template <class V>
  TENFOLD_INLINE V operator()(V a, V b) const {
    return greater(a, b);
  }
};

struct BitOr {
  template <class V>
  TENFOLD_INLINE V operator()(V a, V b) const {
    return a | b;
  }
};

struct BitAnd {
  template <class V>
  TENFOLD_INLINE V operator()(V a, V b) const {
    return a & b;
  }
};

template <class T>
struct BitsAs {
  template <class V>
  TENFOLD_INLINE auto operator()(V x) const {
    return bits_as<T>(x);
  }
};

struct Itself {
  template <class V>
  TENFOLD_INLINE V operator()(V x) const {
    return x;
  }
};

struct Magnitude {
  template <class V>
  TENFOLD_INLINE V operator()(V x) const {
    return absolute(x);
  }
};

// The term of an element that has been widened to T.
template <class T, class Term>
struct Widened {
  template <class V>
  TENFOLD_INLINE auto operator()(V x) const {
    return Term{}(widen<T>(x));
  }
};

// Signed integers as wide as the lanes of V.
template <class V>
using BitsOf = As<Signed<sizeof(typename V::Lane)>, V>;

// The OR or the AND of the floats' bits, read as a float again.
template <class Combine, class V>
TENFOLD_INLINE V combined_bits(Combine combine, const Leaf<V>& x) {
  return bits_as<typename V::Lane>(pairwise(combine, BitsAs<typename BitsOf<V>::Lane>{}, x));
}

template <class V>
TENFOLD_INLINE auto is_all_zeros(const Leaf<V>& x) {
  return combined_bits(BitOr{}, x) == V::splat(0);
}

// A small count as a float. Not every processor converts 64-bit integers, so it is made from bits.
template <class B>
TENFOLD_INLINE auto as_float(B count) {
  using T = std::conditional_t<sizeof(typename B::Lane) == 8, double, float>;
  const auto window = As<T, B>::splat(sizeof(T) == 8 ? 0x1p52 : 0x1p23);
  return bits_as<T>(count | bits_as<typename B::Lane>(window)) - window;
}

// The leaf in the lanes of the mask, and zeros in the others.
template <class Mask, class V>
TENFOLD_INLINE Leaf<V> zeros_unless(Mask mask, Leaf<V> x) {
  TENFOLD_UNROLL
  for (int i = 0; i < kLeaf; ++i) x[i] = if_else_zero(mask, x[i]);
  return x;
}

template <class V, int kCount>
TENFOLD_INLINE Array<V, kCount> add_each(const Array<V, kCount>& a, const Array<V, kCount>& b) {
  Array<V, kCount> sum;
  TENFOLD_UNROLL
  for (int i = 0; i < kCount; ++i) sum[i] = a[i] + b[i];
  return sum;
}

template <class Mask, class V, int kCount>
TENFOLD_INLINE Array<V, kCount> select_each(Mask mask, const Array<V, kCount>& yes,
                                            const Array<V, kCount>& no) {
  Array<V, kCount> chosen;
  TENFOLD_UNROLL
  for (int i = 0; i < kCount; ++i) chosen[i] = select(mask, yes[i], no[i]);
  return chosen;
}

// Replaces all but the first `count` elements by the reducer's identity.
template <class Reducer, class V>
TENFOLD_INLINE void pad_leaf(const Reducer& reducer, Leaf<V, Reducer::kParts>& x, int count) {
  constexpr int kParts = Reducer::kParts;
  TENFOLD_UNROLL
  for (int i = kParts; i < kLeaf * kParts; ++i) {
    if (i >= count * kParts) x[i] = reducer.pad(x[i % kParts], i % kParts);
  }
}

template <class Reducer, class Elements>
TENFOLD_INLINE auto leaf_state(const Reducer& reducer, const Elements& x, Place place) {
  if constexpr (requires { reducer.leaf(x, place); }) {
    return reducer.leaf(x, place);
  } else {
    return reducer.leaf(x);
  }
}

// Of a leaf of two-part elements, the first or the second parts.
template <class V>
TENFOLD_INLINE Leaf<V> part_of(const Leaf<V, 2>& pairs, int part) {
  Leaf<V> x;
  TENFOLD_UNROLL
  for (int i = 0; i < kLeaf; ++i) x[i] = pairs[2 * i + part];
  return x;
}

// Two states as one, and back.
template <class V, int kFirst, int kSecond>
TENFOLD_INLINE Array<V, kFirst + kSecond> joined(const Array<V, kFirst>& a,
                                                 const Array<V, kSecond>& b) {
  Array<V, kFirst + kSecond> both;
  TENFOLD_UNROLL
  for (int i = 0; i < kFirst; ++i) both[i] = a[i];
  TENFOLD_UNROLL
  for (int i = 0; i < kSecond; ++i) both[kFirst + i] = b[i];
  return both;
}

template <int kBegin, int kCount, class V, int kAll>
TENFOLD_INLINE Array<V, kCount> slice(const Array<V, kAll>& all) {
  Array<V, kCount> some;
  TENFOLD_UNROLL
  for (int i = 0; i < kCount; ++i) some[i] = all[kBegin + i];
  return some;
}

template <class Leaves>
using LanesOf = typename decltype(std::declval<Leaves>()(0))::Item;

template <class Reducer>
using OneState = typename Reducer::template State<Scalar<typename Reducer::Input>>;

template <class Reducer, Field kField>
concept Gives = requires(const Reducer& reducer, const OneState<Reducer>& state) {
  reducer.finish(FieldTag<kField>{}, state, Tally{});
};

}  // namespace tenfold::TENFOLD_TARGET
