// The first pass of exact sums, means and norms, in any order. It keeps a sum as two float64 parts
// and a bound on what they have lost, which for ordinary data is nothing. If that does not prove
// how the result rounds, it gives NaN, and a LongTotal then settles that output.

namespace tenfold::TENFOLD_TARGET {

// A rounded result, and its error.
template <class V>
struct Rounded {
  V value;
  V error;
};

template <class V>
TENFOLD_INLINE Rounded<V> exact_sum_of(V a, V b) {
  V sum = a + b;
  V from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

// Dekker's product, for factors that are far from both ends of the range.
TENFOLD_INLINE Rounded<Real> exact_product_of(Real a, Real b) {
  const Real splitter{0x1p27 + 1};
  const Real a_high = a * splitter - (a * splitter - a);
  const Real b_high = b * splitter - (b * splitter - b);
  const Real a_low = a - a_high;
  const Real b_low = b - b_high;
  const Real product = a * b;
  return {product, (a_high * b_high - product + a_high * b_low + a_low * b_high) + a_low * b_low};
}

// Adds to a total that is far larger than x, and returns what did not fit.
template <class V>
TENFOLD_INLINE V overflow_into(V& total, V x) {
  V before = total;
  total = total + x;
  return x - (total - before);
}

struct IfNotFinite {
  template <class V>
  TENFOLD_INLINE V operator()(V x) const {
    return select(is_finite(x), V::splat(0), x);
  }
};

// The state is {high, low, lost}. The first is infinite only if an element is.
template <class T>
struct ExactBase {
  using Input = T;
  static constexpr int kParts = 1;
  static constexpr bool kOrdered = false;
  template <class V>
  using State = Array<As<double, V>, 3>;

  explicit ExactBase(const Recipe& recipe)
      : addend(addend_of(recipe.op)),
        limit(is_inexact(recipe.input)    ? 0x1p900
              : addend == Addend::kSquare ? 0x1p106
                                          : 0x1p53),
        narrow(!holds_float64(recipe.result_list[0].dtype)),
        format(size_of(recipe.result_list[0].dtype) < 4 ? recipe.result_list[0].dtype
                                                        : DType::kFloat32) {}

  template <class V>
  TENFOLD_INLINE V pad(V /*first*/, int /*part*/) const {
    return V::splat(0);
  }

  // Two biased totals take the terms' upper and lower bits, down to 2^-94 of the largest. `sizes`
  // are the terms before any squaring, which may have overflowed.
  template <class V>
  TENFOLD_INLINE State<V> leaf_of_doubles(const Leaf<V>& x, const Leaf<V>& sizes) const {
    const V zero = V::splat(0);
    V largest = pairwise(Greater{}, Magnitude{}, x);
    V high_bias = largest * V::splat(32);
    V low_bias = largest * V::splat(0x1p-42);
    V high = high_bias;
    V low = low_bias;
    auto left_over = bits_as<uint64_t>(zero);
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) {
      left_over = left_over | bits_as<uint64_t>(overflow_into(low, overflow_into(high, x[i])));
    }
    V lost = select(bits_as<double>(left_over) == zero, zero, largest * V::splat(0x1p-90));
    State<V> state{high - high_bias, low - low_bias, lost};
    auto ordinary = largest < V::splat(limit);
    if (in_all_lanes(ordinary)) [[likely]] {
      return state;
    }
    return select_each(ordinary, state,
                       {pairwise(Add{}, IfNotFinite{}, sizes), zero, V::splat(kInfinity)});
  }

  template <class S>
  TENFOLD_INLINE S merge(const S& a, const S& b) const {
    auto high = exact_sum_of(a[0], b[0]);
    auto lows = exact_sum_of(a[1], b[1]);
    auto low = exact_sum_of(lows.value, high.error);
    return {high.value, low.value, (a[2] + b[2]) + (absolute(lows.error) + absolute(low.error))};
  }

  TENFOLD_INLINE double finish(FieldTag<Field::kValue>, const State<Real>& state, Tally) const {
    const auto [total, error] = exact_sum_of(state[0], state[1]);
    return if_proved(state, total, error, doubt_of(state[2], error));
  }

  TENFOLD_INLINE double finish(FieldTag<Field::kNorm2>, const State<Real>& state, Tally) const {
    const auto [total, error] = exact_sum_of(state[0], state[1]);
    const Real doubt = doubt_of(state[2], error);
    return if_alike(state, root(greater(total + (error - doubt), Real{0})),
                    root(total + (error + doubt)));
  }

  TENFOLD_INLINE double finish(FieldTag<Field::kMean>, const State<Real>& state,
                               Tally tally) const {
    const Real zero{0};
    const Real count{tally.kept};
    const auto total = exact_sum_of(state[0], state[1]);
    const Real mean = total.value / count;
    const auto product = exact_product_of(mean, count);
    const auto rest = exact_sum_of(total.value - product.value - product.error, total.error);
    const Real more = rest.value / count;
    // Ties are common in short rows, and only an exact remainder can break them.
    const auto check = exact_product_of(more, count);
    const bool is_exact =
        both(both(state[2] == zero, both(rest.error == zero, is_ordinary(rest.value))),
             both(check.value == rest.value, check.error == zero));
    const Real doubt = absolute(more) * Real{0x1p-50} + state[2] * Real{2} / count + Real{0x1p-900};
    return if_proved(state, select(is_ordinary(total.value), mean, Real{kNaN}), more,
                     select(is_exact, zero, doubt));
  }

  TENFOLD_INLINE double finish(FieldTag<Field::kHighPart>, const State<Real>& state, Tally) const {
    return select(either(state[2] == Real{0}, !is_finite(state[0])), state[0], in_doubt()).value;
  }
  TENFOLD_INLINE double finish(FieldTag<Field::kLowPart>, const State<Real>& state, Tally) const {
    return select(is_finite(state[0]), state[1], Real{0}).value;
  }
  TENFOLD_INLINE double finish(FieldTag<Field::kNearPart>, const State<Real>& state, Tally) const {
    return state[0].value;
  }
  TENFOLD_INLINE double finish(FieldTag<Field::kDoubt>, const State<Real>& state, Tally) const {
    return select(is_finite(state[0]), state[2] * Real{2}, Real{0}).value;
  }
  TENFOLD_INLINE int64_t finish(FieldTag<Field::kCount>, const State<Real>&, Tally tally) const {
    return static_cast<int64_t>(tally.kept);
  }

  TENFOLD_INLINE static Real in_doubt() { return bits_as<double>(Scalar<uint64_t>{kInDoubtBits}); }

  // A bound on the sum's error. It is enlarged to cover its own rounding, and that of adding it to
  // `error`.
  TENFOLD_INLINE static Real doubt_of(Real lost, Real error) {
    return select(lost == Real{0}, lost, (lost + absolute(error) * Real{0x1p-52}) * Real{2});
  }

  // Whether x is 0, or so large that its products cannot underflow.
  TENFOLD_INLINE static bool is_ordinary(Real x) {
    return either(x == Real{0}, Real{0x1p-800} < absolute(x));
  }

  // To nearest, or to odd if the result is narrow and will be rounded again.
  TENFOLD_INLINE Real rounded_sum(Real a, Real b) const {
    using Bits = Scalar<int64_t>;
    const auto [sum, error] = exact_sum_of(a, b);
    const Bits bits = bits_as<int64_t>(without_minus_zero(sum));
    const Bits odd = (bits + spread_sign(bits ^ bits_as<int64_t>(error))) | Bits{1};
    return bits_as<double>(select(both(narrow, Real{0} < absolute(error)), odd, bits));
  }

  // What every number within `doubt` of a + b rounds to, if they agree.
  TENFOLD_INLINE double if_proved(const State<Real>& state, Real a, Real b, Real doubt) const {
    return if_alike(state, rounded_sum(a, b - doubt), rounded_sum(a, b + doubt));
  }

  TENFOLD_INLINE double if_alike(const State<Real>& state, Real low, Real high) const {
    // A format without infinities has one NaN for both ends of its range.
    const bool same_when_narrow =
        both(encode_minifloat(format, low.value) == encode_minifloat(format, high.value),
             (low < Real{0}) == (high < Real{0}));
    const Real proved = select(
        both(low == low, either(low == high, both(narrow, same_when_narrow))), low, in_doubt());
    return select(is_finite(state[0]), proved, state[0]).value;
  }

  Addend addend;
  double limit;  // of the terms: beyond it totals could overflow, or integers were rounded
  bool narrow;
  FloatFormat format;  // of a narrow result
};

struct Exact64 : ExactBase<double> {
  using ExactBase::ExactBase;

  template <class V>
  TENFOLD_INLINE State<V> leaf(Leaf<V> x) const {
    const V zero = V::splat(0);
    Leaf<V> terms = x;
    V underflow = zero;
    if (addend != Addend::kItself) {
      TENFOLD_UNROLL
      for (int i = 0; i < kLeaf; ++i) terms[i] = x[i] = absolute(x[i]);
    }
    if (addend == Addend::kSquare) {
      // Squares that would underflow take some processors a hundred cycles each. So they are not
      // computed, and count towards the error bound instead.
      const V least = V::splat(0x1p-500);
      TENFOLD_UNROLL
      for (int i = 0; i < kLeaf; ++i) {
        const auto is_tiny = x[i] < least;
        const V kept = select(is_tiny, zero, x[i]);
        underflow = greater(underflow, if_else_zero(is_tiny, x[i]));
        terms[i] = kept * kept;
      }
    }
    State<V> state = leaf_of_doubles(terms, x);
    if (addend == Addend::kSquare)
      state[2] = state[2] + select(underflow == zero, zero, V::splat(0x1p-997));
    return state;
  }
};

// float64 adds float32 values exactly, so long as they are of similar size.
struct Exact32 : ExactBase<float> {
  explicit Exact32(const Recipe& recipe)
      : ExactBase(recipe), kept_bits(addend == Addend::kItself ? UINT32_MAX : INT32_MAX) {}

  template <class V>
  TENFOLD_INLINE Leaf<V> terms_of(Leaf<V> x) const {
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i)
      x[i] = bits_as<float>(bits_as<uint32_t>(x[i]) & As<uint32_t, V>::splat(kept_bits));
    return x;
  }

  template <class V>
  struct Run {
    As<double, V> total;
    As<uint32_t, V> largest;
    As<uint32_t, V> below_least;  // one less than the least magnitude that is not zero
  };

  template <class V>
  TENFOLD_INLINE Run<V> run_of(const Leaf<V>& x) const {
    using Bits = As<uint32_t, V>;
    Leaf<Bits> sizes;
    Leaf<Bits> below;
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) {
      sizes[i] = bits_as<uint32_t>(absolute(x[i]));
      below[i] = sizes[i] - Bits::splat(1);
    }
    return {pairwise(Add{}, Widened<double, Itself>{}, terms_of(x)),
            pairwise(Greater{}, Itself{}, sizes), pairwise(Lesser{}, Itself{}, below)};
  }

  // float64 has 29 bits to spare, of which the carries of 2^kLevels terms take some. Beside a NaN
  // or an infinity, no rounding matters.
  template <int kLevels, class V>
  TENFOLD_INLINE static bool is_exact(const Run<V>& run) {
    using Bits = As<int32_t, V>;
    return in_all_lanes(
        either(bits_as<int32_t>(run.largest - run.below_least) < Bits::splat((29 - kLevels) << 23),
               Bits::splat(kFormat<DType::kFloat32>.top - 1) < bits_as<int32_t>(run.largest)));
  }

  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V>& x) const {
    using Wide = As<double, V>;
    Run<V> run = run_of(x);
    if (is_exact<3>(run)) [[likely]] {
      return state_of(run);
    }
    const Leaf<V> terms = terms_of(x);
    Leaf<Wide> wide;
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) wide[i] = widen<double>(terms[i]);
    return leaf_of_doubles(wide, wide);
  }

  // Folding the lanes in two halves the work of the merges.
  template <class V>
  TENFOLD_INLINE static auto folded(const Run<V>& all) {
    return Run<decltype(V{}.lower())>{all.total.lower() + all.total.upper(),
                                      greater(all.largest.lower(), all.largest.upper()),
                                      lesser(all.below_least.lower(), all.below_least.upper())};
  }

  template <class V>
  TENFOLD_INLINE static State<V> state_of(const Run<V>& run) {
    return {run.total, As<double, V>::splat(0), As<double, V>::splat(0)};
  }

  template <class V>
  TENFOLD_INLINE auto mixed_leaf(const Leaf<V>& x) const {
    using Half = decltype(x[0].lower());
    const Run<Half> run = folded(run_of(x));
    if (is_exact<4>(run)) [[likely]] {
      return state_of(run);
    }
    State<V> state = leaf(x);
    return merge(State<Half>{state[0].lower(), state[1].lower(), state[2].lower()},
                 State<Half>{state[0].upper(), state[1].upper(), state[2].upper()});
  }

  template <class Leaves>
  TENFOLD_INLINE auto run_of_batch(const Leaves& leaves) const {
    auto run = run_of(leaves(0));
    TENFOLD_UNROLL
    for (int i = 1; i < kQuickBatch; ++i) {
      auto next = run_of(leaves(i));
      run = {run.total + next.total, greater(run.largest, next.largest),
             lesser(run.below_least, next.below_least)};
    }
    return run;
  }

  template <class Leaves, class S>
  TENFOLD_INLINE bool try_batch(const Leaves& leaves, S& state) const {
    const auto run = run_of_batch(leaves);
    state = state_of(run);
    return is_exact<5>(run);
  }

  template <class Leaves>
  TENFOLD_INLINE auto mixed_batch(const Leaves& leaves) const {
    const auto run = folded(run_of_batch(leaves));
    if (is_exact<6>(run)) [[likely]] {
      return state_of(run);
    }
    const auto zero = decltype(run.total)::splat(0);
    decltype(state_of(run)) state{zero, zero, zero};
    TENFOLD_KEEP_LOOP
    for (int i = 0; i < kQuickBatch; ++i) state = merge(state, mixed_leaf(leaves(i)));
    return state;
  }

  uint32_t kept_bits;
};

// For a norm that is rounded to 24 bits or fewer. The squares of float32 are exact in float64 and
// never cancel, so the error has a bound that holds for any values, and nothing need be checked.
// The state is {high, low}.
struct NearSquares : ExactBase<float> {
  using ExactBase::ExactBase;
  template <class V>
  using State = Array<As<double, V>, 2>;

  // Four totals take turns, so that no addition waits for the one before it.
  template <int kLeaves, class Leaves>
  TENFOLD_INLINE static auto squares_of(const Leaves& leaves) {
    Array<As<double, LanesOf<Leaves>>, 4> totals;
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaves; ++i) {
      const auto x = leaves(i);
      TENFOLD_UNROLL
      for (int k = 0; k < kLeaf; ++k) {
        const auto wide = widen<double>(x[k]);
        totals[k % 4] =
            i == 0 && k < 4 ? wide * wide : exact_product_plus(wide, wide, totals[k % 4]);
      }
    }
    return (totals[0] + totals[1]) + (totals[2] + totals[3]);
  }

  template <class V>
  struct OneLeaf {
    TENFOLD_INLINE Leaf<V> operator()(int /*number*/) const { return x; }
    const Leaf<V>& x;
  };

  template <class Wide>
  TENFOLD_INLINE static Array<Wide, 2> state_of(Wide total) {
    return {total, Wide::splat(0)};
  }

  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V>& x) const {
    return state_of(squares_of<1>(OneLeaf<V>{x}));
  }

  template <class V>
  TENFOLD_INLINE auto mixed_leaf(const Leaf<V>& x) const {
    const auto total = squares_of<1>(OneLeaf<V>{x});
    return state_of(total.lower() + total.upper());
  }

  template <class Leaves, class S>
  TENFOLD_INLINE bool try_batch(const Leaves& leaves, S& state) const {
    state = state_of(squares_of<kQuickBatch>(leaves));
    return true;
  }

  template <class Leaves>
  TENFOLD_INLINE auto mixed_batch(const Leaves& leaves) const {
    const auto total = squares_of<kQuickBatch>(leaves);
    return state_of(total.lower() + total.upper());
  }

  template <class S>
  TENFOLD_INLINE S merge(const S& a, const S& b) const {
    auto high = exact_sum_of(a[0], b[0]);
    return {high.value, a[1] + (b[1] + high.error)};
  }

  // A square meets at most ten roundings on its way to `high`. What each merge drops from that goes
  // to `low`, where it meets at most two more for each element.
  template <Field kField>
  requires(Gives<Exact32, kField>) TENFOLD_INLINE
      auto finish(FieldTag<kField> field, const State<Real>& state, Tally tally) const {
    const Real drift = Real{static_cast<double>(tally.length)} * Real{0x1p-52};
    return ExactBase::finish(
        field, {state[0], state[1], state[0] * (Real{0x1p-49} + drift * drift)}, tally);
  }
};

struct ExactComplex : ByPart<Exact64> {
  using ByPart::ByPart;

  template <Field kField>
  requires(kField != Field::kCount &&
           Gives<Exact64, kField>) TENFOLD_INLINE Array<double, 2> finish(FieldTag<kField> field,
                                                                          const State<Real>& state,
                                                                          Tally tally)
  const {
    return {Exact64::finish(field, real(state), tally),
            Exact64::finish(field, imaginary(state), tally)};
  }
  TENFOLD_INLINE int64_t finish(FieldTag<Field::kCount> field, const State<Real>& state,
                                Tally tally) const {
    return Exact64::finish(field, real(state), tally);
  }
};

template <class Visit>
auto with_reducer(FamilyTag<Family::kExact> /*family*/, const Recipe& recipe, const Visit& visit) {
  if (recipe.source == DType::kFloat32 && recipe.op == Op::kNorm2)
    return visit(Plain<float>{}, std::type_identity<NearSquares>{});
  if (recipe.source == DType::kFloat32) return visit(Plain<float>{}, std::type_identity<Exact32>{});
  if (recipe.source == DType::kFloat64)
    return visit(Plain<double>{}, std::type_identity<Exact64>{});
  return visit(Plain<double>{}, std::type_identity<ExactComplex>{});
}

}  // namespace tenfold::TENFOLD_TARGET
