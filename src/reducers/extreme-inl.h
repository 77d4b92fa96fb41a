// Extremes of real types. All are read as signed integers of their own width, so narrow floats need
// no conversion. No instruction set gets a say about NaN.

namespace tenfold::TENFOLD_TARGET {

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

// Keys sort as the floats do, with -0 below +0 and NaNs beyond both ends. It is its own inverse.
template <class V>
TENFOLD_INLINE V float_key(V bits) {
  return bits ^ (spread_sign(bits) & V::splat(kAllButSign<typename V::Lane>));
}

// The state is the least and the greatest key. An end that is not wanted may be any key that is not
// a NaN's, unless there is a NaN.
template <class T, bool kFloat>
struct Range : ExtremeBase<T, 2> {
  using Keys = Array<Scalar<T>, 2>;
  using U = Unsigned<sizeof(T)>;

  explicit Range(const Recipe& recipe)
      : bias(kind_of(recipe.element()) == Kind::kSigned &&
                     operation(recipe.op).family == Family::kExtreme
                 ? 0
                 : kSignBit<T>),
        top(kFloat ? static_cast<T>(FloatFormat(recipe.element()).top) : 0),
        wants_least(recipe.op != Op::kMax && recipe.op != Op::kAny),
        wants_greatest(recipe.op != Op::kMin && recipe.op != Op::kAll) {}

  template <class V>
  TENFOLD_INLINE V key(V bits) const {
    return kFloat ? float_key(bits) : bits ^ V::splat(bias);
  }

  // The bits of the wanted ends, when the elements are compared as this type.
  template <class Order, class V>
  TENFOLD_INLINE Array<V, 2> ends_as(const Leaf<V>& x) const {
    Array<V, 2> ends{x[0], x[0]};
    if (wants_least) ends[0] = bits_as<T>(pairwise(Lesser{}, BitsAs<Order>{}, x));
    if (wants_greatest) ends[1] = bits_as<T>(pairwise(Greater{}, BitsAs<Order>{}, x));
    return ends;
  }

  template <class V>
  TENFOLD_INLINE Array<V, 2> leaf(const Leaf<V>& x) const {
    if constexpr (!kFloat) {
      if (bias == 0) return ends_as<T>(x);
      Array<V, 2> ends = ends_as<U>(x);
      return {key(ends[0]), key(ends[1])};
    }
    if constexpr (kFloat && sizeof(T) == 8) {  // integers this wide are slow to compare
      auto probe = pairwise(Add{}, BitsAs<double>{}, x);
      if (in_all_lanes(probe == probe)) [[likely]] {
        return keys_of_numbers(x);
      }
    }
    // Read as integers, the bits of the least and the greatest float are always among three values:
    // the signed maximum, the unsigned maximum and the unsigned minimum.
    V nearest_zero = key(bits_as<T>(pairwise(Lesser{}, BitsAs<U>{}, x)));
    return {lesser(nearest_zero, key(bits_as<T>(pairwise(Greater{}, BitsAs<U>{}, x)))),
            greater(nearest_zero, key(pairwise(Greater{}, Itself{}, x)))};
  }

  template <class V>
  TENFOLD_INLINE Array<V, 2> keys_of_numbers(const Leaf<V>& x) const {
    Array<V, 2> ends = ends_as<double>(x);
    const auto zero = As<double, V>::splat(0);
    // -0 and +0 compare equal, so if an end is a zero, its sign must come from the elements' bits.
    if (!in_all_lanes(zero < lesser(absolute(bits_as<double>(ends[0])),
                                    absolute(bits_as<double>(ends[1]))))) {
      ends = {ends[0] | (pairwise(BitOr{}, Itself{}, x) & V::splat(kSignBit<T>)),
              ends[1] & (pairwise(BitAnd{}, Itself{}, x) | V::splat(kAllButSign<T>))};
    }
    return {key(ends[0]), key(ends[1])};
  }

  template <class S>
  TENFOLD_INLINE S merge(const S& a, const S& b) const {
    return {lesser(a[0], b[0]), greater(a[1], b[1])};
  }

  template <class V>
  TENFOLD_INLINE V end(int which, const Array<V, 2>& keys, Tally tally) const {
    if constexpr (!kFloat) return key(keys[which]);
    const V nan = V::splat(kAllButSign<T>);
    const auto has_nan = either(V::splat(top) < keys[1], keys[0] < V::splat(static_cast<T>(~top)));
    return tally.kept == 0 ? nan : select(has_nan, nan, key(keys[which]));
  }

  template <class V>
  TENFOLD_INLINE auto finish(FieldTag<Field::kMin>, const Array<V, 2>& keys, Tally tally) const {
    return unwrapped(end(0, keys, tally));
  }
  template <class V>
  TENFOLD_INLINE auto finish(FieldTag<Field::kMax>, const Array<V, 2>& keys, Tally tally) const {
    return unwrapped(end(1, keys, tally));
  }
  template <class V>
  TENFOLD_INLINE auto finish(FieldTag<Field::kAbsMax>, const Array<V, 2>& keys, Tally tally) const
      requires(!kFloat) {
    const auto magnitude = greater(bits_as<U>(absolute(keys[0])), bits_as<U>(absolute(keys[1])));
    return unwrapped(bias == 0 ? bits_as<T>(magnitude) : end(1, keys, tally));
  }
  TENFOLD_INLINE int64_t finish(FieldTag<Field::kKept>, const Keys&, Tally tally) const {
    return static_cast<int64_t>(tally.kept);
  }

  TENFOLD_INLINE uint8_t finish(FieldTag<Field::kAny>, const Keys& keys, Tally) const
      requires(!kFloat) {
    return key(keys[1]).value != 0 ? 1 : 0;
  }
  TENFOLD_INLINE uint8_t finish(FieldTag<Field::kAll>, const Keys& keys, Tally) const
      requires(!kFloat) {
    return key(keys[0]).value != 0 ? 1 : 0;
  }

  T bias;
  T top;
  bool wants_least;
  bool wants_greatest;
};

// One end of float32 or float64, which processors compare themselves. The state is the bits of that
// element, or all ones for a NaN.
template <class T, Field kEnd>
struct FloatEnd : ExtremeBase<T, 1> {
  using Float = std::conditional_t<sizeof(T) == 8, double, float>;
  using Pick = std::conditional_t<kEnd == Field::kMax, Greater, Lesser>;
  using Signs = std::conditional_t<kEnd == Field::kMax, BitAnd, BitOr>;

  explicit FloatEnd(const Recipe& /*recipe*/) {}

  // A comparison of floats may drop a NaN, and cannot tell -0 from +0. This corrects both.
  template <class V, class Mask>
  TENFOLD_INLINE static Array<V, 1> settled(As<Float, V> end, V signs, Mask has_nan) {
    const V others = V::splat(kEnd == Field::kMax ? kAllButSign<T> : kSignBit<T>);
    return {Signs{}(bits_as<T>(end), kEnd == Field::kMax ? signs | others : signs & others) |
            if_else_zero(has_nan, V::splat(-1))};
  }

  template <class V>
  TENFOLD_INLINE static auto has_nan(V a, V b) {
    return either_is_nan(bits_as<Float>(a), bits_as<Float>(b));
  }

  template <class V>
  TENFOLD_INLINE Array<V, 1> leaf(const Leaf<V>& x) const {
    return settled(pairwise(Pick{}, BitsAs<Float>{}, x), pairwise(Signs{}, Itself{}, x),
                   either(either(has_nan(x[0], x[1]), has_nan(x[2], x[3])),
                          either(has_nan(x[4], x[5]), has_nan(x[6], x[7]))));
  }

  template <class S>
  TENFOLD_INLINE S merge(const S& a, const S& b) const {
    return settled(Pick{}(bits_as<Float>(a[0]), bits_as<Float>(b[0])), Signs{}(a[0], b[0]),
                   has_nan(a[0], b[0]));
  }

  template <class V>
  TENFOLD_INLINE auto finish(FieldTag<kEnd>, const Array<V, 1>& state, Tally tally) const {
    return unwrapped(tally.kept == 0 ? V::splat(-1) : state[0]);
  }
  TENFOLD_INLINE int64_t finish(FieldTag<Field::kKept>, const Array<Scalar<T>, 1>&,
                                Tally tally) const {
    return static_cast<int64_t>(tally.kept);
  }
};

// No one value can stand for a skipped element at both ends, so each element comes twice: first
// for the minimum, then for the maximum.
template <class T, bool kFloat>
struct RangeOfPairs : Range<T, kFloat> {
  using Range<T, kFloat>::Range;
  static constexpr int kParts = 2;

  template <class V>
  TENFOLD_INLINE Array<V, 2> leaf(const Leaf<V, 2>& x) const {
    return {Range<T, kFloat>::leaf(part_of(x, 0))[0], Range<T, kFloat>::leaf(part_of(x, 1))[1]};
  }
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

  template <class V>
  TENFOLD_INLINE auto finish(FieldTag<Field::kAbsMax>, const Array<V, 1>& state, Tally) const {
    return unwrapped(state[0]);
  }
  TENFOLD_INLINE uint8_t finish(FieldTag<Field::kAny>, const Array<Scalar<T>, 1>& state,
                                Tally) const {
    return state[0].value != 0 ? 1 : 0;
  }
};

template <class Visit>
auto with_reducer(FamilyTag<Family::kExtreme> /*family*/, const Recipe& recipe,
                  const Visit& visit) {
  if (recipe.conversion == Conversion::kTwice) {
    const Plain<int64_t> format;
    return is_inexact(recipe.element())
               ? visit(format, std::type_identity<RangeOfPairs<int64_t, true>>{})
               : visit(format, std::type_identity<RangeOfPairs<int64_t, false>>{});
  }
  return with_width(size_of(recipe.source), [&]<class T>(T /*width*/) {
    if (!is_inexact(recipe.source)) return visit(Plain<T>{}, std::type_identity<Range<T, false>>{});
    if (recipe.op == Op::kAbsMax || recipe.op == Op::kAny) {
      return visit(Plain<T>{}, std::type_identity<FloatAbsMax<T>>{});
    }
    if constexpr (sizeof(T) >= 4) {
      if (recipe.op == Op::kMin)
        return visit(Plain<T>{}, std::type_identity<FloatEnd<T, Field::kMin>>{});
      if (recipe.op == Op::kMax)
        return visit(Plain<T>{}, std::type_identity<FloatEnd<T, Field::kMax>>{});
    }
    return visit(Plain<T>{}, std::type_identity<Range<T, true>>{});
  });
}

}  // namespace tenfold::TENFOLD_TARGET
