// The S-shaped functions, and the activations that gate x by one. Included once per target.
//
// Each curve gives its lower tail, the value at -|x|, so that a tiny one keeps its precision.

namespace tenfold::HWY_NAMESPACE {

template <class N>
TENFOLD_INLINE Scaled<N> logistic_tail(N size) {
  Scaled<N> power = exponential(scaled(size, PartOf<N>::splat(-1)));
  return {power.fraction / (power.value() + constant<N>({1})), power.exponent};
}

// Past this, the normal distribution's tail is 0 in the result's type.
template <class N>
inline constexpr double kNormalReach = kIsPair<N> ? cpu::kWideTailEnd : cpu::kNarrowTailEnd;

template <class N>
TENFOLD_INLINE Scaled<N> normal_tail(N size) {
  using V = PartOf<N>;
  Scaled<N> bell = exponential(scaled(size * size, V::splat(-0.5)));
  N reciprocal = constant<N>({1}) / (size + constant<N>({4}));
  N ratio = reciprocal * polynomial<N, cpu::kNarrowTail, cpu::kWideTail>(
                             constant<N>({1}) - scaled(reciprocal, V::splat(8)));
  return {bell.fraction * ratio, bell.exponent};
}

// `factor` times the curve at x.
template <class N, class V = PartOf<N>>
TENFOLD_INLINE V times_curve(V factor, V x, Scaled<N> tail) {
  N below = Scaled<N>{lift<N>(factor) * tail.fraction, tail.exponent}.value();
  return rounded(select(x < V::splat(0), below, lift<N>(factor) - below));
}

// x times a curve that is 0 or 1 beyond `reach`.
template <class N, class V, class Tail>
TENFOLD_INLINE V gated(V x, double reach, const Tail& tail_at) {
  V size = at_most(absolute(x), reach);
  V value = times_curve<N>(size | sign_of(x), x, tail_at(lift<N>(size))) | sign_of(x);
  return select(V::splat(reach) < x, x, value);
}

template <class N, class V = PartOf<N>>
TENFOLD_INLINE V sigmoid_of(V x) {
  return times_curve<N>(V::splat(1), x, logistic_tail(lift<N>(at_most(absolute(x), kExpReach<N>))));
}

template <class N>
TENFOLD_INLINE PartOf<N> silu_of(PartOf<N> x) {
  return gated<N>(x, kExpReach<N>, [](N size) TENFOLD_LAMBDA { return logistic_tail(size); });
}

template <class N>
TENFOLD_INLINE PartOf<N> gelu_of(PartOf<N> x) {
  return gated<N>(x, kNormalReach<N>, [](N size) TENFOLD_LAMBDA { return normal_tail(size); });
}

// (1 + tanh(u)) / 2 is the logistic curve at 2u.
template <class N>
TENFOLD_INLINE PartOf<N> gelu_tanh_of(PartOf<N> x) {
  return gated<N>(x, kIsPair<N> ? 22 : 12, [](N size) TENFOLD_LAMBDA {
    return logistic_tail(
        size * (constant<N>(cpu::kGeluLinear) + constant<N>(cpu::kGeluCubic) * (size * size)));
  });
}

template <class N, class V = PartOf<N>>
TENFOLD_INLINE V erf_of(V x) {
  N size = lift<N>(at_most(absolute(x), 6));
  N near = size * polynomial<N, cpu::kNarrowErf, cpu::kWideErf>(size * size);
  N tail = normal_tail(scaled(size * constant<N>(cpu::kRootHalf), V::splat(2))).value();
  N far = constant<N>({1}) - scaled(tail, V::splat(2));
  return rounded(select(rounded(size) < V::splat(0.5), near, far)) | sign_of(x);
}

}  // namespace tenfold::HWY_NAMESPACE
