// The exponential, the logarithm, and the functions that are made of them. Included once per
// target.

namespace tenfold::HWY_NAMESPACE {

// Adding this rounds to a whole number, which is then in the low bits.
inline constexpr double kRounder = 0x1.8p52;

template <class V>
TENFOLD_INLINE V nearest_whole(V x) {
  return (x + V::splat(kRounder)) - V::splat(kRounder);
}

// A NaN stays.
template <class V>
TENFOLD_INLINE V at_most(V x, double most) {
  return select(V::splat(most) < x, V::splat(most), x);
}
template <class V>
TENFOLD_INLINE V at_least(V x, double least) {
  return select(x < V::splat(least), V::splat(least), x);
}

template <class V>
TENFOLD_INLINE V sign_of(V x) {
  return x & V::splat(-0.0);
}

template <class V>
TENFOLD_INLINE V two_to_the(V whole) {
  return bits_as<double>(shift_left<52>(bits_as<uint64_t>(whole + V::splat(kRounder + 1023))));
}

// Past this, an exponential is 0 or infinite in the result's type, also times its argument.
template <class N>
inline constexpr double kExpReach = kIsPair<N> ? 800 : 200;

// The number fraction * 2^exponent, which may lie beyond the range of a float64.
template <class N>
struct Scaled {
  TENFOLD_INLINE N value() const {
    using V = PartOf<N>;
    if constexpr (!kIsPair<N>) return scaled(fraction, two_to_the(exponent));
    V half = nearest_whole(exponent * V::splat(0.5));
    return scaled(scaled(fraction, two_to_the(half)), two_to_the(exponent - half));
  }

  N fraction;
  PartOf<N> exponent;
};

// e^x is (1 + fraction) * 2^exponent.
template <class N>
TENFOLD_INLINE Scaled<N> exp_less_one(N x) {
  using V = PartOf<N>;
  V exponent = nearest_whole(rounded(x) * V::splat(cpu::kLog2E.high));
  N rest = x - lift<N>(exponent) * constant<N>(cpu::kLnTwo);
  return {rest * polynomial<N, cpu::kNarrowExp, cpu::kWideExp>(rest), exponent};
}

template <class N>
TENFOLD_INLINE Scaled<N> exponential(N x) {
  Scaled<N> parts = exp_less_one(x);
  return {parts.fraction + constant<N>({1}), parts.exponent};
}

// For x up to about 700.
template <class N>
TENFOLD_INLINE N exponential_less_one(PartOf<N> x) {
  Scaled<N> parts = exp_less_one(lift<N>(x));
  auto power = two_to_the(parts.exponent);
  return scaled(parts.fraction, power) + (lift<N>(power) - constant<N>({1}));
}

template <class N>
TENFOLD_INLINE PartOf<N> exp_of(PartOf<N> x) {
  return rounded(exponential(lift<N>(at_least(at_most(x, kExpReach<N>), -kExpReach<N>))).value());
}

template <class N, class V = PartOf<N>>
TENFOLD_INLINE V expm1_of(V x) {
  V near = rounded(exponential_less_one<N>(at_least(at_most(x, 50), -50))) | sign_of(x);
  auto is_far = V::splat(50) < x;
  return in_no_lane(is_far) ? near : select(is_far, exp_of<N>(x), near);
}

template <class N, class V = PartOf<N>>
TENFOLD_INLINE V tanh_of(V x) {
  N less_one = exponential_less_one<N>(at_most(absolute(x), 20) * V::splat(2));
  return rounded(less_one / (less_one + constant<N>({2}))) | sign_of(x);
}

// log(x) is fraction + exponent * log(2), for a positive, finite x.
template <class N>
TENFOLD_INLINE Scaled<N> logarithm_parts(N x) {
  using V = PartOf<N>;
  using Bits = As<uint64_t, V>;
  V boost = V::splat(0);
  if constexpr (kIsPair<N>) boost = if_else_zero(x.high < V::splat(0x1p-1000), V::splat(64));
  // The exponent goes up at the square root of 2, so that the rest is close to 1.
  constexpr uint64_t kOffset =
      std::bit_cast<uint64_t>(1.0) - std::bit_cast<uint64_t>(cpu::kRootHalf.high);
  Bits field =
      shift_right<52>(bits_as<uint64_t>(rounded(x) * two_to_the(boost)) + Bits::splat(kOffset));
  V exponent = (bits_as<double>(field) | V::splat(0x1p52)) - V::splat(0x1p52 + 1023) - boost;
  N near_one = Scaled<N>{x, V::splat(0) - exponent}.value();
  N z = (near_one - constant<N>({1})) / (near_one + constant<N>({1}));
  return {z * polynomial<N, cpu::kNarrowLog, cpu::kWideLog>(z * z), exponent};
}

template <class N>
TENFOLD_INLINE N logarithm(N x) {
  Scaled<N> parts = logarithm_parts(x);
  return lift<N>(parts.exponent) * constant<N>(cpu::kLnTwo) + parts.fraction;
}

// Mends a logarithm where x is not positive and finite.
template <class V>
TENFOLD_INLINE V with_edges_of_log(V x, V value) {
  V edge =
      select(x == V::splat(0), V::splat(-kInfinity), select(x < V::splat(0), V::splat(kNaN), x));
  return select(both(V::splat(0) < x, x < V::splat(kInfinity)), value, edge);
}

template <class N>
TENFOLD_INLINE PartOf<N> log_of(PartOf<N> x) {
  return with_edges_of_log(x, rounded(logarithm(lift<N>(x))));
}

template <class N>
TENFOLD_INLINE PartOf<N> log2_of(PartOf<N> x) {
  Scaled<N> parts = logarithm_parts(lift<N>(x));
  return with_edges_of_log(
      x, rounded(lift<N>(parts.exponent) + parts.fraction * constant<N>(cpu::kLog2E)));
}

template <class N, class V = PartOf<N>>
TENFOLD_INLINE V log1p_of(V x) {
  V value = with_edges_of_log(x + V::splat(1), rounded(logarithm(lift<N>(x) + constant<N>({1}))));
  return select(absolute(x) < V::splat(kIsPair<N> ? 0x1p-54 : 0x1p-26), x, value);
}

template <class V>
TENFOLD_INLINE V is_whole(V size) {
  const V large = V::splat(0x1p52);
  return either(large < size, either(large == size, (size + large) - large == size));
}

// With the special cases of C's pow.
template <class N, class V = PartOf<N>>
TENFOLD_INLINE V pow_of(V x, V y) {
  const V zero = V::splat(0);
  const V one = V::splat(1);
  const V infinity = V::splat(kInfinity);
  auto is_square = y == V::splat(2);
  auto is_short = either(is_square, y == V::splat(3));
  V short_power = x * x * select(is_square, one, x);
  if (in_all_lanes(is_short)) return short_power;

  V size = absolute(x);
  N log = logarithm(lift<N>(size));
  V rough = unless(size == one, with_edges_of_log(size, rounded(log)) * y);
  N exponent =
      select(both(absolute(rough) < V::splat(kExpReach<N>), zero < absolute(rough)),
             log * lift<N>(y), lift<N>(at_least(at_most(rough, kExpReach<N>), -kExpReach<N>)));
  V value = rounded(exponential(exponent).value());

  auto has_whole_y = is_whole(absolute(y));
  auto has_odd_y = unless(is_whole(absolute(y) * V::splat(0.5)), has_whole_y);
  auto is_complex = unless(has_whole_y, both(x < zero, size < infinity));
  value = select(is_complex, V::splat(kNaN), value | (has_odd_y & sign_of(x)));
  return select(is_short, short_power, select(y == zero, one, value));
}

}  // namespace tenfold::HWY_NAMESPACE
