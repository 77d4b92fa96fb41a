// Float sums, means and norms. A leaf whose total is out of range is added again in a safer way;
// that depends on the leaf alone, so it is part of the order.

namespace tenfold::TENFOLD_TARGET {

struct Square {
  template <class V>
  TENFOLD_INLINE V operator()(V x) const {
    return x * x;
  }
};

template <class Term>
struct Scaled {
  template <class V>
  TENFOLD_INLINE V operator()(V x) const {
    return Term{}(x * V::splat(factor));
  }
  double factor;
};

// The state is kPlanes float64 sums.
template <class T, int kPlanes>
struct SumBase {
  using Input = T;
  static constexpr int kParts = 1;
  static constexpr bool kOrdered = true;
  template <class V>
  using State = Array<As<double, V>, kPlanes>;

  explicit SumBase(const Recipe& /*recipe*/) {}

  template <class V>
  TENFOLD_INLINE V pad(V /*first*/, int /*part*/) const {
    return V::splat(0);
  }

  template <class S>
  TENFOLD_INLINE S merge(const S& a, const S& b) const {
    return add_each(a, b);
  }
};

// Adding +0 makes the sign of a zero total independent of any padding.
template <class W>
TENFOLD_INLINE W without_minus_zero(W total) {
  return total + W::splat(0);
}

template <class V>
struct Four {
  V a, b, c, d;
};

template <class V>
TENFOLD_INLINE auto is_tiny(V magnitude, double limit) {
  return both(V::splat(0) < magnitude, magnitude < V::splat(limit));
}

// The range in which a leaf's squares can be added in its own arithmetic. Outside it the leaf is
// redone, which changes nothing if it is all zeros, or has a NaN or an infinity.
template <class T>
struct SquareRange {
  static constexpr bool kWide = sizeof(T) == 8;
  // The least total that is trusted. Beside it, what underflowing squares have lost is negligible.
  static constexpr double kLeast = kWide ? 0x1p-900 : 0x1p-110;
  // If all eight numbers of a leaf are at most this, their squares total less than kLeast. Some
  // processors take a hundred cycles over a square that underflows, so kernels look for such leaves
  // first.
  static constexpr double kTiny = kWide ? 0x1p-452 : 0x1p-57;

  // These two err on the safe side, and are false for NaN.
  template <class V>
  TENFOLD_INLINE static auto is_low(V total) {
    return total < V::splat(2 * kLeast);
  }
  template <class V>
  TENFOLD_INLINE static auto is_high(V total) {
    return V::splat(kWide ? 0x1p959 : 0x1p127) < total;
  }

  // Whether no lane has to be redone, given its greatest magnitude.
  template <class V>
  TENFOLD_INLINE static bool holds(V total, V largest) {
    return in_no_lane(either(both(is_low(total), V::splat(0) < largest),
                             both(is_high(total), largest < V::splat(kInfinity))));
  }

  template <class Leaves, class V>
  TENFOLD_INLINE static bool holds_for(const Leaves& leaves, const Four<V>& totals) {
    const auto& [a, b, c, d] = totals;
    const auto high = is_high((a + b) + (c + d));
    const auto low = is_low(lesser(lesser(a, b), lesser(c, d)));
    if (in_no_lane(either(low, high))) [[likely]] {
      return true;
    }
    // With this kind of cursor, reading the leaves again is quicker than passing them to a sheet.
    if constexpr (Leaves::kJoinsAsItLoads) {
      if (in_no_lane(low)) {
        const Four<V> zeros = leaves.totals(Scaled<Itself>{0});  // NaN beside an infinity
        return in_no_lane(both(high, (zeros.a + zeros.b) + (zeros.c + zeros.d) == V::splat(0)));
      }
      const Four<V> sizes = leaves.totals(Magnitude{});
      const V lost = (if_else_zero(is_low(a), sizes.a) + if_else_zero(is_low(b), sizes.b)) +
                     (if_else_zero(is_low(c), sizes.c) + if_else_zero(is_low(d), sizes.d));
      return in_no_lane(either(V::splat(0) < lost, high));
    }
    return false;
  }

  // Sets the total, unless a lane has to be redone or is likely to be tiny.
  template <class V>
  TENFOLD_INLINE static bool try_total(const Leaf<V>& x, V& total) {
    // A first element that is not small shows that the total is not too low.
    if (in_no_lane(absolute(x[0]) < V::splat(kTiny * 0x1p7))) [[likely]] {
      total = pairwise(Add{}, Square{}, x);
      if (in_no_lane(is_high(total))) [[likely]] {
        return true;
      }
    }
    const V largest = pairwise(Greater{}, Magnitude{}, x);
    if (!in_no_lane(is_tiny(largest, kTiny))) return false;
    total = pairwise(Add{}, Square{}, x);
    return holds(total, largest);
  }

  // The plain total, or 0 for a leaf that is surely tiny.
  template <class V>
  TENFOLD_INLINE static V total_unless_tiny(Leaf<V> x) {
    const auto tiny = pairwise(Add{}, Magnitude{}, x) < V::splat(2 * kTiny);
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) x[i] = select(tiny, V::splat(0), x[i]);
    return pairwise(Add{}, Square{}, x);
  }
};

// For float32 and narrower. float64 holds any total of these, or of their squares.
template <class Term>
struct Sum32 : SumBase<float, 1> {
  using Summand = Term;
  using SumBase::SumBase;
  static constexpr bool kSquares = std::is_same_v<Term, Square>;

  // False for NaN too.
  template <class V>
  TENFOLD_INLINE static auto in_range(V total) {
    if constexpr (kSquares) {
      return both(V::splat(SquareRange<float>::kLeast) < total, total < V::splat(kInfinity));
    } else {
      return absolute(total) < V::splat(kInfinity);
    }
  }

  // The definition of a leaf's state, given its float32 total.
  template <class V>
  TENFOLD_INLINE static State<V> checked(V total, const Leaf<V>& x) {
    auto wide = widen<double>(total);
    if (in_all_lanes(in_range(total))) [[likely]] {
      return {wide};
    }
    return {select(in_range(wide), wide, pairwise(Add{}, Widened<double, Term>{}, x))};
  }

  template <class V>
  TENFOLD_INLINE static State<V> of_ordinary(V total) {
    return {widen<double>(total)};
  }
  template <class V>
  TENFOLD_INLINE static State<V> of_ordinary(const Four<V>& totals) {
    const auto& [a, b, c, d] = totals;
    return {(widen<double>(a) + widen<double>(b)) + (widen<double>(c) + widen<double>(d))};
  }

  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V>& x) const {
    if constexpr (kSquares) {
      if (V total; SquareRange<float>::try_total(x, total)) [[likely]] {
        return of_ordinary(total);
      }
      if (in_all_lanes(pairwise(Greater{}, Magnitude{}, x) < V::splat(SquareRange<float>::kTiny))) {
        return {pairwise(Add{}, Widened<double, Term>{}, x)};
      }
      return of_any_sizes(x);
    } else {
      return checked(pairwise(Add{}, Term{}, x), x);
    }
  }

  template <class V>
  TENFOLD_OUT_OF_LINE static State<V> of_any_sizes(Leaf<V> x) {
    return checked(SquareRange<float>::total_unless_tiny(x), x);
  }

  template <class Leaves, class S>
  TENFOLD_INLINE bool try_batch(const Leaves& leaves, S& state) const {
    auto totals = leaves.totals(Term{});
    auto [a, b, c, d] = totals;
    state = of_ordinary(totals);
    if constexpr (kSquares) return SquareRange<float>::holds_for(leaves, totals);
    // If the sum of the four is finite, so is each of them.
    return in_all_lanes(in_range((a + b) + (c + d)));
  }

  template <class W>
  TENFOLD_INLINE auto finish(FieldTag<Field::kValue>, const Array<W, 1>& state, Tally) const
      requires(!kSquares) {
    return unwrapped(without_minus_zero(state[0]));
  }
  template <class W>
  TENFOLD_INLINE auto finish(FieldTag<Field::kMean>, const Array<W, 1>& state, Tally tally) const
      requires(std::is_same_v<Term, Itself>) {
    return unwrapped(without_minus_zero(state[0]) / W::splat(tally.kept));
  }
  template <class W>
  TENFOLD_INLINE auto finish(FieldTag<Field::kNorm2>, const Array<W, 1>& state, Tally) const
      requires(kSquares) {
    return unwrapped(root(state[0]));
  }
  TENFOLD_INLINE double finish(FieldTag<Field::kSignificand>, const State<Real>& state,
                               Tally tally) const requires(kSquares) {
    return finish(FieldTag<Field::kNorm2>{}, state, tally);
  }
  TENFOLD_INLINE double finish(FieldTag<Field::kUnit>, const State<Real>&, Tally) const
      requires(kSquares) {
    return 1;
  }
  TENFOLD_INLINE int64_t finish(FieldTag<Field::kCount>, const State<Real>&, Tally tally) const
      requires(std::is_same_v<Term, Itself>) {
    return static_cast<int64_t>(tally.kept);
  }
};

// For float16 and float8. No total of eight, or of their squares, can leave the range of float32.
template <class Term>
struct SumInRange : Sum32<Term> {
  using Sum32<Term>::Sum32;

  template <class V>
  TENFOLD_INLINE auto leaf(const Leaf<V>& x) const {
    return this->of_ordinary(pairwise(Add{}, Term{}, x));
  }

  template <class Leaves, class S>
  TENFOLD_INLINE bool try_batch(const Leaves& leaves, S& state) const {
    state = this->of_ordinary(leaves.totals(Term{}));
    return true;
  }
};

// For float64 sums. Huge leaves are scaled down and go to a total of their own.
template <class Term>
struct Sum64 : SumBase<double, 2> {
  using SumBase::SumBase;
  static constexpr double kHuge = 0x1p960;
  static constexpr double kScale = 0x1p128;

  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V>& x) const {
    V total = pairwise(Add{}, Term{}, x);
    if (in_all_lanes(absolute(total) < V::splat(kHuge))) [[likely]] {
      return {total, V::splat(0)};
    }
    return of_any_size(total, x);
  }

  template <class V>
  TENFOLD_INLINE static State<V> of_any_size(V total, const Leaf<V>& x) {
    const V zero = V::splat(0);
    const auto ordinary = absolute(total) < V::splat(kHuge);
    const V huge = pairwise(Add{}, Scaled<Term>{1 / kScale}, x);
    return {select(ordinary, total, zero), select(ordinary, zero, huge)};
  }

  template <class Leaves, class V>
  TENFOLD_INLINE bool try_batch(const Leaves& leaves, Array<V, 2>& state) const {
    auto [a, b, c, d] = leaves.totals(Term{});
    state = {(a + b) + (c + d), V::splat(0)};
    return in_all_lanes((absolute(a) + absolute(b)) + (absolute(c) + absolute(d)) <
                        V::splat(kHuge));
  }

  template <class W>
  TENFOLD_INLINE auto finish(FieldTag<Field::kValue>, const Array<W, 2>& state, Tally) const {
    return unwrapped(quotient(state, 1));
  }
  template <class W>
  TENFOLD_INLINE auto finish(FieldTag<Field::kMean>, const Array<W, 2>& state, Tally tally) const
      requires(std::is_same_v<Term, Itself>) {
    return unwrapped(quotient(state, tally.kept));
  }
  template <class W>
  TENFOLD_INLINE static W quotient(const Array<W, 2>& state, double divisor) {
    const auto [ordinary, huge] = state.items;
    const auto unscaled = huge == W::splat(0);
    const W total = select(unscaled, ordinary, huge + ordinary * W::splat(1 / kScale));
    return without_minus_zero(total) / W::splat(divisor) *
           select(unscaled, W::splat(1), W::splat(kScale));
  }
  TENFOLD_INLINE int64_t finish(FieldTag<Field::kCount>, const State<Real>&, Tally tally) const
      requires(std::is_same_v<Term, Itself>) {
    return static_cast<int64_t>(tally.kept);
  }
};

// For the float64 norm2: a total each for ordinary, huge and tiny leaves.
struct Norm64 : SumBase<double, 3> {
  using SumBase::SumBase;
  static constexpr double kScale = 0x1p600;

  template <class V>
  TENFOLD_INLINE static State<V> of_ordinary(V total) {
    return {total, V::splat(0), V::splat(0)};
  }

  // A NaN or an infinity may go to the ordinary total or to the huge one.
  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V>& x) const {
    if (V total; SquareRange<double>::try_total(x, total)) [[likely]] {
      return of_ordinary(total);
    }
    return of_any_sizes(x);
  }

  template <class V>
  TENFOLD_OUT_OF_LINE static State<V> of_any_sizes(Leaf<V> x) {
    const V zero = V::splat(0);
    const V total = SquareRange<double>::total_unless_tiny(x);
    const auto not_huge = total < V::splat(0x1p960);
    const auto ordinary = both(not_huge, V::splat(SquareRange<double>::kLeast) < total);
    const V scale =
        select(ordinary, zero, select(not_huge, V::splat(kScale), V::splat(1 / kScale)));
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) x[i] = x[i] * scale;
    const V redone = pairwise(Add{}, Square{}, x);
    return {select(ordinary, total, zero), select(not_huge, zero, redone),
            select(not_huge, redone, zero)};
  }

  template <class Leaves, class V>
  TENFOLD_INLINE bool try_batch(const Leaves& leaves, Array<V, 3>& state) const {
    auto totals = leaves.totals(Square{});
    state = of_ordinary((totals.a + totals.b) + (totals.c + totals.d));
    return SquareRange<double>::holds_for(leaves, totals);
  }

  template <class W>
  TENFOLD_INLINE auto finish(FieldTag<Field::kNorm2>, const Array<W, 3>& state, Tally) const {
    const auto [ordinary, huge, tiny] = state.items;
    const W zero = W::splat(0);
    const W down = W::splat(1 / kScale);
    const auto no_huge = huge == zero;
    const auto only_tiny = both(no_huge, ordinary == zero);
    // Of the huge, ordinary and tiny totals, only the largest that is not 0 and the next one count.
    // The third is too small to change the result.
    const W major = select(only_tiny, tiny, select(no_huge, ordinary, huge));
    const W minor = select(only_tiny, zero, select(no_huge, tiny, ordinary));
    const W unscale = select(only_tiny, down, select(no_huge, W::splat(1), W::splat(kScale)));
    return unwrapped(root(major + minor * down * down) * unscale);
  }
  // The norm as it would be if the greatest class in use were the ordinary one.
  TENFOLD_INLINE double finish(FieldTag<Field::kSignificand>, const State<Real>& state,
                               Tally tally) const {
    const auto [ordinary, huge, tiny] = state.items;
    const Real zero{0};
    const State<Real> up = select_each(ordinary == zero, {tiny, zero, zero}, state);
    return finish(FieldTag<Field::kNorm2>{}, select_each(huge == zero, up, {huge, zero, ordinary}),
                  tally);
  }
  TENFOLD_INLINE double finish(FieldTag<Field::kUnit>, const State<Real>& state, Tally) const {
    const auto [ordinary, huge, tiny] = state.items;
    return huge.value != 0 || !(ordinary.value < kInfinity) ? 1 / kScale
           : ordinary.value != 0                            ? 1
                                                            : kScale;
  }
};

template <class Format, template <class> class Sum = Sum32, class Visit>
auto with_sum32(Op op, const Visit& visit) {
  if (op == Op::kNorm1) return visit(Format{}, std::type_identity<Sum<Magnitude>>{});
  if (op == Op::kNorm2) return visit(Format{}, std::type_identity<Sum<Square>>{});
  return visit(Format{}, std::type_identity<Sum<Itself>>{});
}

template <class Visit>
auto with_reducer(FamilyTag<Family::kSum> /*family*/, const Recipe& recipe, const Visit& visit) {
  if (recipe.source == DType::kFloat32) return with_sum32<Plain<float>>(recipe.op, visit);
  if (recipe.source == DType::kFloat16) return with_sum32<Float16, SumInRange>(recipe.op, visit);
  if (recipe.source == DType::kBFloat16) return with_sum32<BFloat16>(recipe.op, visit);
  const Plain<double> format;
  if (recipe.op == Op::kNorm1) return visit(format, std::type_identity<Sum64<Magnitude>>{});
  if (recipe.op == Op::kNorm2) return visit(format, std::type_identity<Norm64>{});
  return visit(format, std::type_identity<Sum64<Itself>>{});
}

}  // namespace tenfold::TENFOLD_TARGET
