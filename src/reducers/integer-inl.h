// Integer sums, counts and products. They wrap at 64 bits, so any order gives the same result.

namespace tenfold::TENFOLD_TARGET {

template <class T>
struct IntegerBase {
  using Input = T;
  static constexpr int kParts = 1;
  static constexpr bool kOrdered = false;
  template <class V>
  using State = Array<As<uint64_t, V>, 1>;
};

using Total = Scalar<uint64_t>;

template <class V>
TENFOLD_INLINE Array<V, 1> as_state(V total) {
  return {total};
}

struct Neighbours {
  template <class V>
  TENFOLD_INLINE auto operator()(V x) const {
    return add_neighbours(x);
  }
};

template <class T>
struct TotalBase : IntegerBase<T> {
  template <class S>
  TENFOLD_INLINE S merge(const S& a, const S& b) const {
    return add_each(a, b);
  }

  TENFOLD_INLINE static double mean_of(uint64_t total, Tally tally) {
    return static_cast<double>(static_cast<int64_t>(total)) / tally.kept;
  }
};

// Flipping the sign bit adds a bias that makes a signed element positive. Padding then adds 0.
template <class T, bool kBiased = true>
struct BiasedBase : TotalBase<T> {
  explicit BiasedBase(const Recipe& recipe)
      : bias(kind_of(recipe.source) == Kind::kSigned && kBiased ? kSignBit<T> : 0) {}

  template <class V>
  TENFOLD_INLINE V pad(V /*first*/, int /*part*/) const {
    return V::splat(bias);
  }

  T bias;
};

// Adds unsigned terms: the magnitudes, or the elements plus a bias that comes off at the end.
template <class T, bool kMagnitudes>
struct IntegerSum : BiasedBase<T, !kMagnitudes> {
  using Term = Unsigned<sizeof(T)>;

  explicit IntegerSum(const Recipe& recipe) : BiasedBase<T, !kMagnitudes>(recipe) {}

  template <class V>
  TENFOLD_INLINE auto terms_of(const Leaf<V>& x) const {
    Leaf<As<Term, V>> terms;
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) {
      terms[i] = bits_as<Term>(kMagnitudes ? absolute(x[i]) : x[i] ^ V::splat(this->bias));
    }
    return terms;
  }

  template <class V>
  TENFOLD_INLINE auto leaf(const Leaf<V>& x) const {
    auto total = pairwise(Add{}, Widened<Unsigned<2 * sizeof(T)>, Itself>{}, terms_of(x));
    return as_state(widen<uint64_t>(total));
  }

  template <class V>
  TENFOLD_INLINE auto mixed_leaf(const Leaf<V>& x) const {
    return as_state(pairwise(Add{}, Neighbours{}, terms_of(x)));
  }

  TENFOLD_INLINE uint64_t finish(FieldTag<Field::kValue>, const Array<Total, 1>& state,
                                 Tally tally) const {
    // A skipped element reads as 0, and so has added the bias too.
    return state[0].value - static_cast<uint64_t>(tally.length) * static_cast<Term>(this->bias);
  }
  TENFOLD_INLINE double finish(FieldTag<Field::kMean>, const Array<Total, 1>& state,
                               Tally tally) const {
    return this->mean_of(finish(FieldTag<Field::kValue>{}, state, tally), tally);
  }
};

// The mean of up to 2^31 integers of 64 bits. The state is the totals of their upper and their
// lower halves, which cannot wrap.
struct LongIntegerMean : BiasedBase<uint64_t> {
  template <class V>
  using State = Array<V, 2>;

  explicit LongIntegerMean(const Recipe& recipe) : BiasedBase(recipe) {}

  template <class V>
  TENFOLD_INLINE State<V> leaf(Leaf<V> x) const {
    Leaf<V> upper;
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) {
      x[i] = x[i] ^ V::splat(bias);
      upper[i] = shift_right<32>(x[i]);
    }
    V total = pairwise(Add{}, Itself{}, upper);
    return {total, pairwise(Add{}, Itself{}, x) - shift_left<32>(total)};
  }

  TENFOLD_INLINE double finish(FieldTag<Field::kMean>, const State<Total>& state,
                               Tally tally) const {
    const uint64_t lower = state[1].value;
    const auto length = static_cast<uint64_t>(tally.length);
    const auto upper = static_cast<int64_t>(state[0].value + (lower >> 32) - length * (bias >> 32));
    return (static_cast<double>(upper) * 0x1p32 + static_cast<uint32_t>(lower)) / tally.kept;
  }
};

// The sum of 64-bit integers and that of their squares, each a high and a low word that wrap at 128
// bits. The bias changes no variance.
struct LongIntegerTotals : BiasedBase<uint64_t> {
  template <class V>
  using State = Array<V, 4>;

  explicit LongIntegerTotals(const Recipe& recipe) : BiasedBase(recipe) {}

  template <class V>
  TENFOLD_INLINE static Array<V, 2> add_wide(V a_high, V a_low, V b_high, V b_low) {
    V low = a_low + b_low;
    V carry = shift_right<63>((a_low & b_low) | ((a_low | b_low) & (low ^ V::splat(~uint64_t{0}))));
    return {a_high + b_high + carry, low};
  }

  template <class V>
  TENFOLD_INLINE State<V> of_one(V x) const {
    x = x ^ V::splat(bias);
    V upper = shift_right<32>(x);
    V cross = times_low_halves(upper, x);
    auto square = add_wide(times_low_halves(upper, upper), times_low_halves(x, x),
                           shift_right<31>(cross), shift_left<33>(cross));
    return {V::splat(0), x, square[0], square[1]};
  }

  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V>& x) const {
    State<V> state = of_one(x[0]);
    TENFOLD_UNROLL
    for (int i = 1; i < kLeaf; ++i) state = merge(state, of_one(x[i]));
    return state;
  }

  template <class S>
  TENFOLD_INLINE S merge(const S& a, const S& b) const {
    auto sum = add_wide(a[0], a[1], b[0], b[1]);
    auto squares = add_wide(a[2], a[3], b[2], b[3]);
    return {sum[0], sum[1], squares[0], squares[1]};
  }

  TENFOLD_INLINE uint64_t finish(FieldTag<Field::kKept>, const State<Total>&, Tally tally) const {
    return static_cast<uint64_t>(tally.kept);
  }
  template <Field kField>
  requires(kField >= Field::kHighPart) TENFOLD_INLINE uint64_t
      finish(FieldTag<kField>, const State<Total>& state, Tally)
  const { return state[static_cast<int>(kField) - static_cast<int>(Field::kHighPart)].value; }
};

// Counts the elements that are not zero, of any type that fits a lane.
template <class T>
struct Count : TotalBase<T> {
  explicit Count(const Recipe& recipe)
      : significant(is_inexact(recipe.source) ? kAllButSign<T> : T{-1}) {
    if (recipe.source == DType::kComplex64) significant &= static_cast<T>(~(int64_t{1} << 31));
  }

  template <class V>
  TENFOLD_INLINE V pad(V /*first*/, int /*part*/) const {
    return V::splat(0);
  }

  template <class V>
  TENFOLD_INLINE auto nonzeros_in(const Leaf<V>& x) const {
    V zeros = V::splat(0);
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i)
      zeros = count_in((x[i] & V::splat(significant)) == V::splat(0), zeros);
    return bits_as<Unsigned<sizeof(T)>>(V::splat(kLeaf) - zeros);
  }

  template <class V>
  TENFOLD_INLINE auto leaf(const Leaf<V>& x) const {
    return as_state(widen<uint64_t>(nonzeros_in(x)));
  }

  template <class V>
  TENFOLD_INLINE auto mixed_leaf(const Leaf<V>& x) const {
    return as_state(add_neighbours(nonzeros_in(x)));
  }

  TENFOLD_INLINE uint64_t finish(FieldTag<Field::kValue>, const Array<Total, 1>& state,
                                 Tally) const {
    return state[0].value;
  }
  TENFOLD_INLINE double finish(FieldTag<Field::kMean>, const Array<Total, 1>& state,
                               Tally tally) const {
    return this->mean_of(state[0].value, tally);
  }
  TENFOLD_INLINE uint8_t finish(FieldTag<Field::kAny>, const Array<Total, 1>& state, Tally) const {
    return state[0].value != 0 ? 1 : 0;
  }
  TENFOLD_INLINE uint8_t finish(FieldTag<Field::kAll>, const Array<Total, 1>& state,
                                Tally tally) const {
    return state[0].value == static_cast<uint64_t>(tally.length) ? 1 : 0;
  }

  T significant;
};

struct IntegerProduct : IntegerBase<uint64_t> {
  explicit IntegerProduct(const Recipe& recipe) : skips_zeros(recipe.op == Op::kProdNonzero) {}

  template <class V>
  TENFOLD_INLINE V pad(V /*first*/, int /*part*/) const {
    return V::splat(1);
  }

  template <class V>
  TENFOLD_INLINE Array<V, 1> leaf(Leaf<V> x, Place place = {0, kLeaf}) const {
    if (skips_zeros) {
      TENFOLD_UNROLL
      for (int i = 0; i < kLeaf; ++i) x[i] = select(x[i] == V::splat(0), V::splat(1), x[i]);
    }
    // Few processors multiply vectors of these, so even products with 1 are worth leaving out.
    V product = x[0] * x[1];
    if (place.count > 2) product = product * (x[2] * x[3]);
    if (place.count > 4) product = product * ((x[4] * x[5]) * (x[6] * x[7]));
    return {product};
  }

  template <class S>
  TENFOLD_INLINE S merge(const S& a, const S& b) const {
    return {a[0] * b[0]};
  }

  TENFOLD_INLINE uint64_t finish(FieldTag<Field::kValue>, const Array<Total, 1>& state,
                                 Tally) const {
    return state[0].value;
  }

  bool skips_zeros;
};

template <class Visit>
auto with_reducer(FamilyTag<Family::kInteger> /*family*/, const Recipe& recipe,
                  const Visit& visit) {
  const Op op = recipe.op;
  if (op == Op::kProd || op == Op::kProdNonzero) {
    return visit(Plain<uint64_t>{}, std::type_identity<IntegerProduct>{});
  }
  if (op == Op::kVar) return visit(Plain<uint64_t>{}, std::type_identity<LongIntegerTotals>{});
  if (op == Op::kMean && size_of(recipe.source) == 8) {
    return visit(Plain<uint64_t>{}, std::type_identity<LongIntegerMean>{});
  }
  const bool sums = op == Op::kSum || op == Op::kMean || op == Op::kNorm1;
  return with_width(size_of(recipe.source), [&]<class T>(T /*width*/) {
    if (!sums || recipe.source == DType::kBool) {
      return visit(Plain<T>{}, std::type_identity<Count<T>>{});
    }
    if (op == Op::kNorm1 && kind_of(recipe.source) == Kind::kSigned) {
      return visit(Plain<T>{}, std::type_identity<IntegerSum<T, true>>{});
    }
    return visit(Plain<T>{}, std::type_identity<IntegerSum<T, false>>{});
  });
}

}  // namespace tenfold::TENFOLD_TARGET
