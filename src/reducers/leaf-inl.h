// Steps that several reducers share.

namespace tenfold::TENFOLD_TARGET {

// Combines term(x[0]) to term(x[7]) in adjacent pairs: the lowest three levels of the tree.
template <class Combine, class Term, class V>
TENFOLD_INLINE auto pairwise(Combine combine, Term term, const Leaf<V>& x) {
  return combine(combine(combine(term(x[0]), term(x[1])), combine(term(x[2]), term(x[3]))),
                 combine(combine(term(x[4]), term(x[5])), combine(term(x[6]), term(x[7]))));
}

// These are structs, as a lambda does not take on the target of the code around it.
struct Add {
  template <class V>
  TENFOLD_INLINE V operator()(V a, V b) const {
    return a + b;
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

}  // namespace tenfold::TENFOLD_TARGET
