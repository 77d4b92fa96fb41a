// logsumexp. A library's exp and log differ between machines, so these are our own, made of exactly
// rounded operations.

namespace tenfold::TENFOLD_TARGET {

// Exponentials are scaled up by this, so that none that matters is subnormal.
inline constexpr double kExpScale = 0x1p60;

inline constexpr double kLn2 = 0x1.62e42fefa39efp-1;

// Every other term of e^r from degree kDegree up to kLast, divided by r^kDegree. Two such chains
// take half as long as one.
template <int kDegree, int kLast, class V>
TENFOLD_INLINE V exp_terms(V r_squared, double coefficient = 1) {
  const V first = V::splat(static_cast<typename V::Lane>(coefficient));
  if constexpr (kDegree + 2 > kLast) {
    return first;
  } else {
    const double next = coefficient / ((kDegree + 1) * (kDegree + 2));
    return first + r_squared * exp_terms<kDegree + 2, kLast>(r_squared, next);
  }
}

// kExpScale * e^x, for x <= 0. NaN gives NaN.
template <class V>
TENFOLD_INLINE V scaled_exp(V x) {
  using T = typename V::Lane;
  using Bits = Unsigned<sizeof(T)>;
  constexpr bool kWide = sizeof(T) == 8;
  constexpr int kFractionBits = kWide ? 52 : 23;
  // Adding this rounds to a whole number, and leaves the scale's exponent field in the low bits.
  constexpr T kWindow = (kWide ? 0x1p52 + 1023 : 0x1p23 + 127) + 60;
  // ln 2 in two parts, of which the first multiplies exactly.
  constexpr T kLn2High = kWide ? 0x1.62e42fee00000p-1 : 0x1.62e4p-1;
  constexpr T kLn2Low = kWide ? 0x1.a39ef35793c76p-33 : 0x1.7f7d1cp-20;

  const V least = V::splat(kWide ? -748 : -126);
  auto vanishes = x < least;
  x = select(vanishes, least, x);
  V window = x * V::splat(static_cast<T>(1 / kLn2)) + V::splat(kWindow);
  V n = window - V::splat(kWindow);
  V r = (x - n * V::splat(kLn2High)) - n * V::splat(kLn2Low);
  V power = bits_as<T>(shift_left<kFractionBits>(bits_as<Bits>(window)));
  constexpr int kLast = kWide ? 13 : 6;
  V series = exp_terms<0, kLast>(r * r) + r * exp_terms<1, kLast>(r * r);
  return select(vanishes, V::splat(0), series * power);
}

struct ScaledExp {
  template <class V>
  TENFOLD_INLINE V operator()(V x) const {
    return scaled_exp(x);
  }
};

// log(1 + x), for x >= 0.
TENFOLD_INLINE Real log_one_plus(Real x) {
  const Real one{1};
  const Real sum = one + x;
  const Real n = exponent_of(sum * Real{0x1.6a09e667f3bcdp0});
  const Real near_one = divide_by_power(sum, n);  // from 1/sqrt(2) to sqrt(2)
  const Real z = (near_one - one) / (near_one + one);
  Real series{0};  // of 2 atanh(z) / z
  TENFOLD_UNROLL
  for (int odd = 21; odd > 0; odd -= 2) series = series * (z * z) + Real{2.0 / odd};
  return n * Real{kLn2} + (z * series + (x - (sum - one)) / sum);
}

// The state is {greatest, rest}, where the sum is e^greatest * (1 + rest). With the 1 kept apart,
// a tiny rest is not lost.
template <class T, class Exp = ScaledExp>
struct LogSumExp {
  using Input = T;
  static constexpr int kParts = 1;
  static constexpr bool kOrdered = true;
  template <class V>
  using State = Array<As<double, V>, 2>;

  explicit LogSumExp(const Recipe& /*recipe*/) {}

  template <class V>
  TENFOLD_INLINE V pad(V /*first*/, int /*part*/) const {
    return V::splat(-kInfinity);
  }

  // Whatever a NaN does to `greatest`, it makes the rest NaN.
  template <class V>
  TENFOLD_INLINE State<V> leaf(Leaf<V> x, Place place) const {
    using W = As<double, V>;
    const V zero = V::splat(0);
    const V greatest = pairwise(Greater{}, Itself{}, x);
    V ties = V::splat(-1);
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) {
      if (i >= place.count) {
        x[i] = zero;
        continue;
      }
      auto tied = x[i] == greatest;  // infinities too
      ties = ties + select(tied, V::splat(1), zero);
      x[i] = select(tied, zero, exp(x[i] - greatest));
    }
    W below = widen<double>(pairwise(Add{}, Itself{}, x)) * W::splat(1 / kExpScale);
    return {widen<double>(greatest), below + widen<double>(ties)};
  }

  template <class W>
  TENFOLD_INLINE Array<W, 2> merge(const Array<W, 2>& a, const Array<W, 2>& b) const {
    auto high = select_each(a[0] < b[0], b, a);
    auto low = select_each(a[0] < b[0], a, b);
    W gap = select(a[0] == b[0], W::splat(0), low[0] - high[0]);
    return {high[0], high[1] + (low[1] + W::splat(1)) * exp(gap) * W::splat(1 / kExpScale)};
  }

  TENFOLD_INLINE double finish(FieldTag<Field::kValue>, const State<Real>& state, Tally) const {
    return (state[0] + log_one_plus(state[1])).value;
  }

  Exp exp;
};

template <class Visit>
auto with_reducer(FamilyTag<Family::kLogSumExp> /*family*/, const Recipe& recipe,
                  const Visit& visit) {
  return recipe.source == DType::kFloat32
             ? visit(Plain<float>{}, std::type_identity<LogSumExp<float>>{})
             : visit(Plain<double>{}, std::type_identity<LogSumExp<double>>{});
}

}  // namespace tenfold::TENFOLD_TARGET
