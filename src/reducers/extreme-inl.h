// Extremes of real types. All compare as signed integers of their own width, so narrow floats need
// no conversion, and no instruction set gets a say about NaN.

namespace tenfold::TENFOLD_TARGET {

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

template <class T>
inline constexpr T kSignBit = static_cast<T>(Unsigned<sizeof(T)>{1} << (8 * sizeof(T) - 1));

template <class T>
inline constexpr T kAllButSign = static_cast<T>(~kSignBit<T>);

template <class T, int kPlanes>
struct ExtremeBase {
  using Input = T;
  static constexpr int kParts = 1;
  static constexpr bool kOrdered = false;
  template <class V>
  using State = Array<V, kPlanes>;

  template <class V>
  TENFOLD_INLINE V pad(V first, int /*part*/) const {
    return first;
  }
};

// The state is the least and the greatest key.
template <class T, bool kFloat>
struct Range : ExtremeBase<T, 2> {
  explicit Range(const Recipe& recipe)
      : op(recipe.op),
        bias(kind_of(recipe.source) == Kind::kUnsigned ? kSignBit<T> : 0),
        top(kFloat ? static_cast<T>(FloatFormat(recipe.source).top) : 0) {}

  // Keys sort as the values do, with -0 below +0 and NaNs beyond both ends. It is its own inverse.
  template <class V>
  TENFOLD_INLINE V key(V bits) const {
    return bits ^ (kFloat ? spread_sign(bits) & V::splat(kAllButSign<T>) : V::splat(bias));
  }

  template <class V>
  TENFOLD_INLINE Array<V, 2> leaf(Leaf<V> x) const {
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) x[i] = key(x[i]);
    return {pairwise(Lesser{}, Itself{}, x), pairwise(Greater{}, Itself{}, x)};
  }

  template <class S>
  TENFOLD_INLINE S merge(const S& a, const S& b) const {
    return {lesser(a[0], b[0]), greater(a[1], b[1])};
  }

  TENFOLD_INLINE T finish(const Array<Scalar<T>, 2>& state) const {
    const auto [least, greatest] = state.items;
    const Scalar<T> extreme = key(select(op == Op::kMin, least, greatest));
    if constexpr (kFloat) {
      const bool has_nan = either(top < greatest.value, least.value < ~top);
      return has_nan ? kAllButSign<T> : extreme.value;
    } else {
      using U = Unsigned<sizeof(T)>;
      const auto magnitude = greater(bits_as<U>(absolute(least)), bits_as<U>(absolute(greatest)));
      return select(op == Op::kAbsMax && bias == 0, bits_as<T>(magnitude), extreme).value;
    }
  }

  Op op;
  T bias;
  T top;
};

// Without their signs, floats sort as integers, and NaNs come last.
template <class T>
struct FloatAbsMax : ExtremeBase<T, 1> {
  explicit FloatAbsMax(const Recipe& /*recipe*/) {}

  template <class V>
  TENFOLD_INLINE Array<V, 1> leaf(Leaf<V> x) const {
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) x[i] = x[i] & V::splat(kAllButSign<T>);
    return {pairwise(Greater{}, Itself{}, x)};
  }

  template <class S>
  TENFOLD_INLINE S merge(const S& a, const S& b) const {
    return {greater(a[0], b[0])};
  }

  TENFOLD_INLINE T finish(const Array<Scalar<T>, 1>& state) const { return state[0].value; }
};

template <class Visit>
auto with_reducer(FamilyTag<Family::kExtreme> /*family*/, const Recipe& recipe,
                  const Visit& visit) {
  return with_width(size_of(recipe.source), [&]<class T>(T /*width*/) {
    if (!is_inexact(recipe.source)) return visit(Plain<T>{}, std::type_identity<Range<T, false>>{});
    if (recipe.op == Op::kAbsMax) return visit(Plain<T>{}, std::type_identity<FloatAbsMax<T>>{});
    return visit(Plain<T>{}, std::type_identity<Range<T, true>>{});
  });
}

}  // namespace tenfold::TENFOLD_TARGET
