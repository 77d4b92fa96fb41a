// The numbers that the element-wise functions compute in. Included once per target.
//
// Each function is written once, for a number N with more bits than its result, and rounded at the
// end. For float32 and narrower, N is a float64. For float64, it is an unevaluated sum of two.

namespace tenfold::HWY_NAMESPACE {

// Several registers, so that the long chains of a polynomial overlap.
using Reals = Lanes<double, kVectorBytes == 64 ? 32 : 2 * Along<float>::kCount>;
using FewReals = Along<double>;

struct Pair {
  FewReals high;
  FewReals low;
};

template <class N>
inline constexpr bool kIsPair = std::is_same_v<N, Pair>;
template <class N>
using PartOf = std::conditional_t<kIsPair<N>, FewReals, Reals>;

template <class N>
TENFOLD_INLINE N lift(PartOf<N> x) {
  if constexpr (kIsPair<N>) {
    return {x, FewReals::splat(0)};
  } else {
    return x;
  }
}

template <class N>
TENFOLD_INLINE N constant(cpu::Constant value) {
  if constexpr (kIsPair<N>) {
    return {FewReals::splat(value.high), FewReals::splat(value.low)};
  } else {
    return N::splat(value.high);
  }
}

TENFOLD_INLINE Reals rounded(Reals x) { return x; }
TENFOLD_INLINE FewReals rounded(Pair x) { return x.high; }

// `low` must be the smaller.
TENFOLD_INLINE Pair tidied(FewReals high, FewReals low) {
  FewReals sum = high + low;
  return {sum, low - (sum - high)};
}

TENFOLD_INLINE Pair operator+(Pair a, Pair b) {
  FewReals sum = a.high + b.high;
  FewReals taken = sum - a.high;
  return tidied(sum, ((a.high - (sum - taken)) + (b.high - taken)) + (a.low + b.low));
}

TENFOLD_INLINE Pair operator-(Pair a, Pair b) {
  const FewReals sign = FewReals::splat(-0.0);
  return a + Pair{b.high ^ sign, b.low ^ sign};
}

TENFOLD_INLINE Pair operator*(Pair a, Pair b) {
  FewReals product = a.high * b.high;
  FewReals error = fused(a.high, b.high, product ^ FewReals::splat(-0.0));
  return tidied(product, error + (a.high * b.low + a.low * b.high));
}

TENFOLD_INLINE Pair operator/(Pair a, Pair b) {
  FewReals first = a.high / b.high;
  return tidied(first, (a - b * lift<Pair>(first)).high / b.high);
}

// By a power of two, or its negative.
TENFOLD_INLINE Reals scaled(Reals x, Reals power) { return x * power; }
TENFOLD_INLINE Pair scaled(Pair x, FewReals power) { return {x.high * power, x.low * power}; }

TENFOLD_INLINE Pair select(FewReals mask, Pair yes, Pair no) {
  return {select(mask, yes.high, no.high), select(mask, yes.low, no.low)};
}

template <class N, const cpu::Polynomial& kNarrow, const cpu::Polynomial& kWide>
TENFOLD_INLINE N polynomial(N x) {
  using V = PartOf<N>;
  constexpr const cpu::Polynomial& kOf = kIsPair<N> ? kWide : kNarrow;
  // Even and odd terms make two chains, which take half as long as one.
  V square = rounded(x) * rounded(x);
  Array<V, 2> chains;
  TENFOLD_UNROLL
  for (int i = kOf.count - 1; i >= kOf.large_count; --i) {
    V& chain = chains[(i - kOf.large_count) % 2];
    V term = V::splat(kOf.terms[i].high);
    chain = i >= kOf.count - 2 ? term : chain * square + term;
  }
  N sum = lift<N>(chains[1] * rounded(x) + chains[0]);
  for (int i = kOf.large_count - 1; i >= 0; --i) sum = sum * x + constant<N>(kOf.terms[i]);
  return sum;
}

}  // namespace tenfold::HWY_NAMESPACE
