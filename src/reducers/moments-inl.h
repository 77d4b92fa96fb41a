// The mean and variance of the finite elements, in one pass.
//
// The state holds sums of (x - pivot) and of its square. They cancel badly only if the pivot is far
// from the mean, so each merge keeps whichever of its two pivots gives the smaller squares.

namespace tenfold::TENFOLD_TARGET {

enum MomentPlane : uint8_t { kFinite, kPivot, kLinear, kSquared, kUnit };

template <Field kField>
inline constexpr bool kIsMoment = (kField >= Field::kUnit) && (kField <= Field::kSquares);

template <class V>
TENFOLD_INLINE auto is_finite(V x) {
  return absolute(x) < V::splat(kInfinity);
}

// A leaf's sums about a pivot of 0, in the input's own arithmetic.
template <class V>
struct PlainSums {
  static constexpr bool kWide = sizeof(typename V::Lane) == 8;
  static constexpr double kLeastSquare = kWide ? 0x1p-790 : 0x1p-110;
  // If all eight numbers of a leaf are below this, their squares total less than kLeastSquare.
  static constexpr double kTiny = kWide ? 0x1p-397 : SquareRange<float>::kTiny;

  // Of all eight, which must be finite for the sums to be stable.
  TENFOLD_INLINE static PlainSums of_all(const Leaf<V>& x, V count = V::splat(kLeaf)) {
    return {count, pairwise(Add{}, Itself{}, x), pairwise(Add{}, Square{}, x)};
  }

  // Counts the finite ones among the first `count` elements, and makes all others 0.
  TENFOLD_INLINE static V keep_finite(Leaf<V>& x, int count) {
    auto finite = BitsOf<V>::splat(0);
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) {
      if (i < count) finite = count_in(is_finite(x[i]), finite);
      x[i] = i < count ? if_else_zero(is_finite(x[i]), x[i]) : V::splat(0);
    }
    return as_float(finite);
  }

  TENFOLD_INLINE auto in_range() const { return squared < V::splat(kWide ? 0x1p790 : 0x1p120); }

  // Whether the variance loses at most four bits when it subtracts these sums. False for a NaN or
  // an Inf, and for a leaf of zeros.
  TENFOLD_INLINE auto stable() const {
    return linear * linear < squared * (count * V::splat(15.0 / 16));
  }

  TENFOLD_INLINE auto usable() const {
    return both(stable(), both(in_range(), V::splat(kLeastSquare) < squared));
  }

  V count;
  V linear;
  V squared;
};

template <class T>
struct Moments {
  using Input = T;
  static constexpr int kParts = 1;
  static constexpr bool kOrdered = true;
  // float64 has no wider type for its squares, so its sums are of x times a unit: 2^600, 1 or
  // 2^-600, by the greatest magnitude.
  static constexpr bool kScales = sizeof(T) == 8;
  static constexpr int kPlanes = kScales ? 5 : 4;
  template <class V>
  using Sums = Array<As<double, V>, kPlanes>;

  // Any value will do: Place says which elements are real.
  template <class V>
  TENFOLD_INLINE V pad(V /*first*/, int /*part*/) const {
    return V::splat(0);
  }

  template <class W>
  TENFOLD_INLINE static Sums<W> sums_of(W finite, W pivot, W linear, W squared, W unit) {
    return slice<0, kPlanes>(Array<W, 5>{finite, pivot, linear, squared, unit});
  }

  template <class V>
  TENFOLD_INLINE static Sums<V> widened(const PlainSums<V>& sums, V pivot) {
    return sums_of(widen<double>(sums.count), widen<double>(pivot), widen<double>(sums.linear),
                   widen<double>(sums.squared), As<double, V>::splat(1));
  }

  // For eight numbers that lie too close together for stable plain sums: whether their distances
  // from the first can be squared without leaving the range of the input's type.
  template <class V>
  TENFOLD_INLINE static auto can_centre(const PlainSums<V>& of_all) {
    return both(V::splat(kScales ? 0x1p-600 : 0x1p-50) < of_all.squared, of_all.in_range());
  }

  template <class V>
  TENFOLD_INLINE static PlainSums<V> sums_about(Leaf<V> x, V pivot) {
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) x[i] = x[i] - pivot;
    return PlainSums<V>::of_all(x);
  }

  // In float64, about the first finite element.
  template <class W>
  TENFOLD_INLINE static Sums<W> about_first(Leaf<W> x, int count) {
    const W zero = W::splat(0);
    W finite = zero;
    W pivot = zero;
    W unit = W::splat(1);
    W largest = zero;
    TENFOLD_UNROLL
    for (int i = kLeaf - 1; i >= 0; --i) {
      if (i >= count) continue;
      finite = finite + select(is_finite(x[i]), W::splat(1), zero);
      pivot = select(is_finite(x[i]), x[i], pivot);
      if constexpr (kScales)
        largest = greater(largest, select(is_finite(x[i]), absolute(x[i]), zero));
    }
    if constexpr (kScales) {
      unit = select(largest < W::splat(0x1p-400), W::splat(0x1p600),
                    select(largest < W::splat(0x1p400), unit, W::splat(0x1p-600)));
      pivot = pivot * unit;
    }
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) {
      x[i] =
          i < count ? select(is_finite(x[i]), (kScales ? x[i] * unit : x[i]) - pivot, zero) : zero;
    }
    return sums_of(finite, pivot, pairwise(Add{}, Itself{}, x), pairwise(Add{}, Square{}, x), unit);
  }

  // The plain sums of the finite elements, and makes the others 0. Those of a tiny leaf are 0: it
  // goes to float64 anyway, and squares that underflow are slow.
  template <class V>
  TENFOLD_INLINE static PlainSums<V> finite_sums(Leaf<V>& x, int count) {
    const V found = PlainSums<V>::keep_finite(x, count);
    const auto has_size = V::splat(PlainSums<V>::kTiny) < pairwise(Greater{}, Magnitude{}, x);
    return PlainSums<V>::of_all(zeros_unless(has_size, x), found);
  }

  // The definition of a leaf's sums. They are the plain sums if those are usable, else the sums
  // about the first element if can_centre() allows, and otherwise sums in float64.
  template <class V>
  TENFOLD_INLINE static Sums<V> defined_sums(const Leaf<V>& x, int count) {
    const V zero = V::splat(0);
    Leaf<V> finite = x;
    auto plain = finite_sums(finite, count);
    if (in_all_lanes(plain.usable())) return widened(plain, zero);

    auto centres = both(plain.count == V::splat(kLeaf), can_centre(plain));
    V pivot = select(plain.stable(), zero, if_else_zero(centres, x[0]));
    auto centred = sums_about(zeros_unless(either(plain.usable(), centres), finite), pivot);
    centred.count = plain.count;
    Sums<V> sums = with_unit_of_zeros(widened(centred, pivot), is_all_zeros(finite));
    auto has_sums = either(either(plain.usable(), centres), is_all_zeros(finite));
    if (in_all_lanes(has_sums)) return sums;
    return in_float64_unless(if_else_zero(has_sums, V::splat(1)), sums, x, count);
  }

  template <class V>
  TENFOLD_OUT_OF_LINE static Sums<V> careful_sums(Leaf<V> x, int count) {
    return defined_sums(x, count);
  }

  // Keeps `sums` in the lanes where `keeps` is 1, and computes the others again in float64.
  template <class V>
  TENFOLD_INLINE static Sums<V> in_float64_unless(V keeps, const Sums<V>& sums, const Leaf<V>& x,
                                                  int count) {
    using W = As<double, V>;
    Leaf<W> wide;
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) wide[i] = widen<double>(x[i]);
    return select_each(widen<double>(keeps) == W::splat(1), sums, about_first(wide, count));
  }

  // A leaf whose only finite elements are zeros gets the unit of the tiniest numbers, so that a
  // merge always takes the other side's unit.
  template <class S, class Mask>
  TENFOLD_INLINE static S with_unit_of_zeros(S sums, Mask only_zeros) {
    if constexpr (kScales) sums[kUnit] = select(only_zeros, S::Item::splat(0x1p600), sums[kUnit]);
    return sums;
  }

  // The defined sums of a whole leaf whose plain ones are known, if no lane needs float64 or has an
  // element that is not finite. Returns false if one does.
  template <class V>
  TENFOLD_INLINE static bool try_centring(const Leaf<V>& x, const PlainSums<V>& plain,
                                          Sums<V>& sums) {
    V pivot = select(plain.stable(), V::splat(0), x[0]);
    sums = with_unit_of_zeros(widened(sums_about(x, pivot), pivot), is_all_zeros(x));
    return in_all_lanes(either(either(plain.usable(), can_centre(plain)), is_all_zeros(x)));
  }

  // Gives defined_sums(), by a quicker path for ordinary numbers. Elements past `count` must be 0.
  template <class V>
  TENFOLD_INLINE static Sums<V> sums_of_leaf(const Leaf<V>& x, int count) {
    if (in_no_lane(is_tiny(absolute(x[0]), PlainSums<V>::kTiny))) [[likely]] {
      auto plain = PlainSums<V>::of_all(x, V::splat(static_cast<T>(count)));
      if (in_all_lanes(plain.usable())) return widened(plain, V::splat(0));
      if (Sums<V> sums; count == kLeaf && try_centring(x, plain, sums)) return sums;
    }
    return careful_sums(x, count);
  }

  // The defined sums of less than a leaf, which is never centred. A few numbers often lie close
  // together, so this is all inline.
  template <class V>
  TENFOLD_INLINE static Sums<V> sums_of_few(const Leaf<V>& x, int count) {
    Leaf<V> finite = x;
    auto plain = finite_sums(finite, count);
    Sums<V> sums = with_unit_of_zeros(widened(plain, V::splat(0)), is_all_zeros(finite));
    auto has_sums = either(plain.usable(), is_all_zeros(finite));
    if (in_all_lanes(has_sums)) return sums;
    return in_float64_unless(if_else_zero(has_sums, V::splat(1)), sums, x, count);
  }

  template <class W>
  TENFOLD_INLINE static void rescale(Sums<W>& sums, W unit) {
    const W factor = unit / sums[kUnit];
    sums = {sums[kFinite], sums[kPivot] * factor, sums[kLinear] * factor,
            sums[kSquared] * factor * factor, unit};
  }

  template <class W>
  TENFOLD_INLINE static Array<W, kPlanes> merge_sums(Array<W, kPlanes> a, Array<W, kPlanes> b) {
    W unit = W::splat(1);
    if constexpr (kScales) {
      unit = lesser(a[kUnit], b[kUnit]);
      if (!in_all_lanes(a[kUnit] == b[kUnit])) [[unlikely]] {
        rescale(a, unit);
        rescale(b, unit);
      }
    }
    return merge_in_unit(a, b, unit);
  }

  template <class W>
  TENFOLD_INLINE static Array<W, kPlanes> merge_in_unit(const Array<W, kPlanes>& a,
                                                        const Array<W, kPlanes>& b, W unit) {
    // What the sums gain if b moves to a's pivot, and if a moves to b's.
    W b_gap = b[kPivot] - a[kPivot];
    W a_gap = a[kPivot] - b[kPivot];
    W b_linear = b[kFinite] * b_gap;
    W a_linear = a[kFinite] * a_gap;
    W b_squared = b_gap * exact_product_plus(b[kLinear], W::splat(2), b_linear);
    W a_squared = a_gap * exact_product_plus(a[kLinear], W::splat(2), a_linear);
    auto a_moves = a_squared < b_squared;
    return sums_of(a[kFinite] + b[kFinite], select(a_moves, b[kPivot], a[kPivot]),
                   (a[kLinear] + b[kLinear]) + select(a_moves, a_linear, b_linear),
                   (a[kSquared] + b[kSquared]) + lesser(a_squared, b_squared), unit);
  }

  template <class W>
  TENFOLD_INLINE static W unscaled(W x, const Array<W, kPlanes>& sums) {
    if constexpr (kScales) return x / sums[kUnit];
    return x;
  }

  // The sign of a zero depends on the kernel, and must not show.
  template <Field kField>
  TENFOLD_INLINE static double moment(const Sums<Real>& sums) {
    if constexpr (kField == Field::kCentre) return without_minus_zero(sums[kPivot]).value;
    if constexpr (kField == Field::kDeviations) return without_minus_zero(sums[kLinear]).value;
    if constexpr (kField == Field::kSquares) return sums[kSquared].value;
    if constexpr (kScales) return sums[kUnit].value;
    return 1;
  }

  // In units squared. NaN unless there are more than `correction` elements, and at least one.
  template <class W>
  TENFOLD_INLINE static W variance_of(const Array<W, kPlanes>& sums, double correction) {
    const W zero = W::splat(0);
    const W deviations = sums[kSquared] - sums[kLinear] * (sums[kLinear] / sums[kFinite]);
    const W divisor = sums[kFinite] - W::splat(correction);
    return select(zero < divisor, select(deviations < zero, zero, deviations) / divisor,
                  W::splat(kNaN));
  }
};

// A skipped element is a NaN here, so the tally tells whether there was a real one, or an Inf.
template <class T>
struct Variance : Moments<T> {
  template <class V>
  using State = typename Moments<T>::template Sums<V>;

  explicit Variance(const Recipe& recipe)
      : correction(recipe.correction), omits(recipe.nan_policy == NanPolicy::kOmit) {}

  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V>& x, Place place) const {
    return this->sums_of_leaf(x, place.count);
  }

  // The padding is not finite, so the sums leave it out even if the Place counts it.
  template <class V>
  TENFOLD_INLINE V pad(V /*first*/, int /*part*/) const {
    return V::splat(kNaN);
  }

  template <class V>
  TENFOLD_INLINE State<V> short_leaf(const Leaf<V>& x, int count) const {
    return this->sums_of_few(x, count);
  }

  template <class S>
  TENFOLD_INLINE S merge(const S& a, const S& b) const {
    return this->merge_sums(a, b);
  }

  template <class W, int kPlanes>
  TENFOLD_INLINE W checked_variance(const Array<W, kPlanes>& sums, Tally tally) const {
    return select(sums[kFinite] == W::splat(tally.kept), this->variance_of(sums, correction),
                  W::splat(kNaN));
  }

  template <class W>
  TENFOLD_INLINE auto finish(FieldTag<Field::kVar>, const Array<W, Moments<T>::kPlanes>& sums,
                             Tally tally) const {
    return unwrapped(this->unscaled(this->unscaled(checked_variance(sums, tally), sums), sums));
  }
  template <class W>
  TENFOLD_INLINE auto finish(FieldTag<Field::kStd>, const Array<W, Moments<T>::kPlanes>& sums,
                             Tally tally) const {
    return unwrapped(this->unscaled(root(checked_variance(sums, tally)), sums));
  }
  TENFOLD_INLINE int64_t finish(FieldTag<Field::kKept>, const State<Real>&, Tally tally) const {
    return static_cast<int64_t>(tally.kept);
  }
  template <Field kField>
  requires(kIsMoment<kField>) TENFOLD_INLINE
      double finish(FieldTag<kField>, const State<Real>& sums, Tally tally) const {
    if (kField == Field::kSquares && sums[kFinite].value != tally.kept) return kNaN;
    return this->template moment<kField>(sums);
  }

  double correction;
  bool omits;
};

template <template <class> class Reducer, class Visit>
auto with_float_source(DType source, const Visit& visit) {
  const std::type_identity<Reducer<float>> narrow;
  if (source == DType::kFloat32) return visit(Plain<float>{}, narrow);
  if (source == DType::kFloat16) return visit(Float16{}, narrow);
  if (source == DType::kBFloat16) return visit(BFloat16{}, narrow);
  return visit(Plain<double>{}, std::type_identity<Reducer<double>>{});
}

template <class Visit>
auto with_reducer(FamilyTag<Family::kMoments> /*family*/, const Recipe& recipe,
                  const Visit& visit) {
  return with_float_source<Variance>(recipe.source, visit);
}

}  // namespace tenfold::TENFOLD_TARGET
