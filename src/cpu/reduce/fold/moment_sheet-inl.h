// The sheets of var, std and stats. Each way gives the sums that Moments::defined_sums does, and
// does only the work that its kind of leaf needs.

namespace tenfold::HWY_NAMESPACE {

// Stands in for the Counter of stats. A variance that omits NaNs has to know how many there were.
template <class V>
struct NanCounter {
  struct OfNonzero {
    TENFOLD_INLINE explicit OfNonzero(const Leaf<V>& /*x*/) {}
  };
  using OfFinite = OfNonzero;

  TENFOLD_INLINE void clear() { nans = BitsOf<V>::splat(0); }
  void add(const OfNonzero& /*leaf*/) {}
  TENFOLD_INLINE void add_if(auto /*fits*/, const OfNonzero& /*leaf*/) {}

  BitsOf<V> nans;
};

// Positive floats have the order of their bits, and processors compare 32-bit integers at a higher
// rate than floats.
struct LesserPositive {
  template <class V>
  TENFOLD_INLINE V operator()(V a, V b) const {
    if constexpr (sizeof(typename V::Lane) == 4) {
      return bits_as<float>(lesser(bits_as<int32_t>(a), bits_as<int32_t>(b)));
    } else {
      return lesser(a, b);
    }
  }
};

template <class Reducer, class V, int kLines>
class MomentSheet {
  using T = typename V::Lane;
  using W = As<double, V>;
  using Base = Moments<T>;
  using Plain = PlainSums<V>;
  using Sums = typename Base::template Sums<V>;
  static constexpr bool kCounts = std::is_same_v<Reducer, Statistics<T>>;
  using Counts = std::conditional_t<kCounts, Counter<V>, NanCounter<V>>;
  using OfNonzero = typename Counts::OfNonzero;
  using OfFinite = typename Counts::OfFinite;

 public:
  static constexpr std::array kWays{Way::kPlain, Way::kZeros, Way::kGaps,   Way::kDistant,
                                    Way::kTiny,  Way::kMixed, Way::kPatchy, Way::kAny};

  TENFOLD_INLINE void clear() {
    has_sums_ = has_count_ = 0;
    missing_ = V::splat(0);
    counter_.clear();
  }

  TENFOLD_INLINE static Way way_for(const Leaf<V>& x) {
    Leaf<V> finite = x;
    const V found = Plain::keep_finite(finite, kLeaf);
    const V largest = pairwise(Greater{}, Magnitude{}, finite);
    if (!in_no_lane(is_tiny(largest, Plain::kTiny))) return Way::kTiny;
    Plain plain = Plain::of_all(finite, found);
    const bool is_whole = in_all_lanes(found == V::splat(kLeaf));
    if (in_all_lanes(either(plain.stable(), largest == V::splat(0)))) {
      return is_whole ? Way::kZeros : Way::kGaps;
    }
    if (in_all_lanes(either(is_distant(x, about_first(x)), found == V::splat(0))))
      return Way::kDistant;
    return is_whole ? Way::kMixed : Way::kPatchy;
  }

  template <Way kWay>
  TENFOLD_INLINE bool try_add(const Reducer& reducer, int64_t line, const Leaf<V>& x,
                              auto&& judge) {
    if constexpr (kWay == Way::kPlain) return try_plain(line, x, judge);
    if constexpr (kWay == Way::kZeros) return try_zeros(line, x, judge);
    if constexpr (kWay == Way::kGaps) {
      V gap = absolute(x[1] - x[0]) * V::splat(8);
      if (in_no_lane(absolute(x[0]) < gap) && !in_no_lane(gap < absolute(x[0]))) return false;
      add_with_gaps(reducer, line, x);
    }
    if constexpr (kWay == Way::kDistant) return try_distant(reducer, line, x, judge);
    if constexpr (kWay == Way::kTiny) return try_tiny(line, stashed(x), judge);
    if constexpr (kWay == Way::kMixed) return try_mixed(line, x);
    if constexpr (kWay == Way::kPatchy) return try_patchy(reducer, line, x);
    if constexpr (kWay == Way::kAny) add_any(reducer, line, x);
    return true;
  }

  // Computes the sums in float64, and checks from those that the plain sums would have been too
  // small to use. It takes one register of lanes at a time, since all of them would spill.
  TENFOLD_INLINE bool try_tiny(int64_t line, const Stash<Leaf<V>>& leaf, auto&& judge) {
    OfFinite counts(leaf.get());
    using Part = typename Stash<Leaf<V>>::WidePart;
    // The loop is limited by additions, so it subtracts with multiply-adds, which use other units.
    Part unit = opaque(Part::splat(Base::kScales ? 0x1p600 : 1));
    Part half_of_plain;  // at most, and of all parts together
    TENFOLD_UNROLL
    for (int part = 0; part < leaf.kWideParts; ++part) {
      Leaf<Part> x;
      Part pivot = leaf.widened(0, part);
      if constexpr (Base::kScales) pivot = pivot * unit;
      TENFOLD_UNROLL
      for (int i = 1; i < kLeaf; ++i)
        x[i] = exact_product_plus(leaf.widened(i, part), unit, Part::splat(0) - pivot);
      Part squared = all_but_first(Square{}, x);
      sums_[line].put_part(part, Base::sums_of(Part::splat(kLeaf), pivot,
                                               all_but_first(Itself{}, x), squared, unit));
      half_of_plain = exact_product_plus(pivot * pivot, Part::splat(kLeaf),
                                         part == 0 ? squared : squared + half_of_plain);
    }
    if (!judge.below(half_of_plain, Base::kScales ? 0x1p398 : 0x1p-112)) return false;
    has_sums_ |= uint64_t{1} << line;
    counter_.add(counts);
    return true;
  }

  TENFOLD_INLINE auto join(const Reducer& /*reducer*/, int lines, int64_t position) {
    Sums sums = has_sums_ == 0 ? add_plain(lines) : merge_sums(lines);
    if constexpr (kCounts) {
      return joined(sums, counter_.census(position));
    } else {
      return sums;
    }
  }

  TENFOLD_INLINE BitsOf<V> nans() const { return counter_.nans; }

 private:
  struct Merger {
    template <class S>
    TENFOLD_INLINE S merge(const S& a, const S& b) const {
      return Base::merge_sums(a, b);
    }
  };

  TENFOLD_INLINE bool try_plain(int64_t line, const Leaf<V>& x, auto& judge) {
    OfNonzero counts(x);
    Plain plain = Plain::of_all(x);
    // Refusing a leaf with a small square rules zeros out, so they need not be counted.
    const V least = kCounts ? pairwise(LesserPositive{}, Square{}, x) : plain.squared;
    const auto fits =
        both(plain.stable(), both(plain.in_range(), V::splat(Plain::kLeastSquare) < least));
    set(line, plain);
    // If a deferred judge fails, the whole sheet is cleared, so every lane may be added.
    constexpr bool kDefers = std::is_same_v<decltype(judge), DeferredJudge<V>&>;
    kDefers ? counter_.add(counts) : counter_.add_if(fits, counts);
    return judge(fits);
  }

  TENFOLD_INLINE bool try_zeros(int64_t line, const Leaf<V>& x, auto&& judge) {
    OfFinite counts(x);
    const auto only_zeros = is_all_zeros(x);
    Plain plain = Plain::of_all(x);
    if (!judge(either(plain.usable(), only_zeros))) return false;
    set(line, plain);
    counter_.add(counts);
    return true;
  }

  // Counting first frees registers, but means that the leaf can no longer be refused. So the caller
  // guesses from two elements whether the mean is distant, and any leaf must be handled here.
  TENFOLD_INLINE void add_with_gaps(const Reducer& reducer, int64_t line, const Leaf<V>& x) {
    Leaf<V> finite = x;
    V found = count_any(reducer, line, finite);
    Plain plain = Plain::of_all(finite, found);
    if (!in_all_lanes(plain.usable()) &&
        !in_all_lanes(either(plain.usable(), is_all_zeros(finite)))) [[unlikely]] {
      return set(line, Base::careful_sums(x, kLeaf));
    }
    set(line, plain);
    counts_[line].put({found});
    has_count_ |= uint64_t{1} << line;
    missing_ = missing_ + (V::splat(kLeaf) - found);
  }

  // If the squared distances are below a quarter of the pivot's square, over 95% of the plain
  // squares would cancel. So the plain sums are surely not stable, and need not be worked out.
  TENFOLD_INLINE static auto is_distant(const Leaf<V>& x, const Plain& centred) {
    const V bound = x[0] * x[0] * V::splat(0.25);
    return both(centred.squared < bound, both(V::splat(Base::kScales ? 0x1p-600 : 0x1p-50) < bound,
                                              bound < V::splat(Base::kScales ? 0x1p780 : 0x1p110)));
  }

  // It also accepts lanes with no finite element, such as the land in maps of the sea.
  TENFOLD_INLINE bool try_distant(const Reducer& reducer, int64_t line, const Leaf<V>& x,
                                  auto&& judge) {
    OfNonzero counts(x);
    Plain centred = about_first(x);
    const auto fits = is_distant(x, centred);
    if (judge(fits)) [[likely]] {
      set(line, Base::widened(centred, x[0]));
      counter_.add(counts);
      return true;
    }
    if (!in_no_lane(unless(fits, is_finite(combined_bits(BitAnd{}, x))))) return false;
    Plain kept{centred.count & fits, centred.linear & fits, centred.squared & fits};
    set(line,
        Base::with_unit_of_zeros(Base::widened(kept, x[0] & fits), kept.count == V::splat(0)));
    Leaf<V> finite = x;
    count_any(reducer, line, finite);
    return true;
  }

  // The same as Moments::sums_about(x, x[0]) for finite numbers, less the terms that are 0.
  TENFOLD_INLINE static Plain about_first(Leaf<V> x) {
    TENFOLD_UNROLL
    for (int i = 1; i < kLeaf; ++i) x[i] = x[i] - x[0];
    return {V::splat(kLeaf), all_but_first(Itself{}, x), all_but_first(Square{}, x)};
  }

  template <class Term, class U>
  TENFOLD_INLINE static U all_but_first(Term term, const Leaf<U>& x) {
    return (term(x[1]) + (term(x[2]) + term(x[3]))) +
           ((term(x[4]) + term(x[5])) + (term(x[6]) + term(x[7])));
  }

  TENFOLD_INLINE bool try_mixed(int64_t line, const Leaf<V>& x) {
    OfFinite counts(x);
    Plain plain = Plain::of_all(x);
    Sums sums;
    if (in_all_lanes(plain.usable())) {
      set(line, plain);
    } else if (Base::try_centring(x, plain, sums)) {
      set(line, sums);
    } else {
      return false;
    }
    counter_.add(counts);
    return true;
  }

  // Gaps come at random, so it takes no branch for them. The pivot stands in for each.
  TENFOLD_INLINE bool try_patchy(const Reducer& reducer, int64_t line, const Leaf<V>& x) {
    Leaf<V> filled = x;
    const V found = Plain::keep_finite(filled, kLeaf);
    const Plain plain = Plain::of_all(filled, found);
    const auto only_zeros = is_all_zeros(filled);
    if (!in_all_lanes(either(either(plain.usable(), Base::can_centre(plain)), only_zeros)))
      return false;
    V pivot = V::splat(0);
    TENFOLD_UNROLL
    for (int i = kLeaf - 1; i >= 0; --i) pivot = select(is_finite(x[i]), x[i], pivot);
    pivot = unless(plain.stable(), pivot);
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) filled[i] = select(is_finite(x[i]), x[i], pivot);
    Plain centred = Base::sums_about(filled, pivot);
    centred.count = found;
    if constexpr (Base::kScales) {
      set(line, Base::with_unit_of_zeros(Base::widened(centred, pivot), only_zeros));
    } else {
      const V needs_float64 = unless(plain.stable(), found < V::splat(kLeaf));
      set_in_float64_if(needs_float64, line, filled, pivot, centred);
    }
    Leaf<V> counted = x;
    count_any(reducer, line, counted);
    return true;
  }

  // Computes the `needed` lanes in float64, and takes `given` for the others. In the needed lanes,
  // the first element equals the pivot.
  TENFOLD_INLINE void set_in_float64_if(V needed, int64_t line, Leaf<V> x, V pivot,
                                        const Plain& given) {
    x[0] = pivot;
    Stash<Leaf<V>> leaf;
    leaf.put(x);
    leaf.flush();
    Stash<Array<V, 4>> rest;
    rest.put({given.count, given.linear, given.squared, if_else_zero(needed, V::splat(1))});
    rest.flush();
    using Part = typename Stash<Leaf<V>>::WidePart;
    // As in try_tiny(), it subtracts with multiply-adds.
    const Part one = opaque(Part::splat(1));
    const Part minus_one = opaque(Part::splat(-1));
    TENFOLD_UNROLL
    for (int part = 0; part < leaf.kWideParts; ++part) {
      const Part centre = leaf.widened(0, part);
      Leaf<Part> distances;
      TENFOLD_UNROLL
      for (int i = 1; i < kLeaf; ++i)
        distances[i] = exact_product_plus(centre, minus_one, leaf.widened(i, part));
      const auto is_needed = rest.widened(3, part) == one;
      sums_[line].put_part(
          part,
          Base::sums_of(
              rest.widened(0, part), centre,
              select(is_needed, all_but_first(Itself{}, distances), rest.widened(1, part)),
              select(is_needed, all_but_first(Square{}, distances), rest.widened(2, part)), one));
    }
    has_sums_ |= uint64_t{1} << line;
  }

  TENFOLD_OUT_OF_LINE void add_any(const Reducer reducer, int64_t line, Leaf<V> x) {
    if (in_no_lane(is_tiny(absolute(x[0]), Plain::kTiny))) return add_with_gaps(reducer, line, x);
    set(line, Base::careful_sums(x, kLeaf));
    count_any(reducer, line, x);
  }

  // Returns how many elements are finite, and makes the others 0.
  TENFOLD_INLINE V count_any(const Reducer& reducer, int64_t line, Leaf<V>& x) {
    if constexpr (kCounts) {
      return counter_.add(x, kLeaf, line * kLeaf, reducer.masked);
    } else {
      if (reducer.omits) {
        BitsOf<V> nans = counter_.nans;
        TENFOLD_UNROLL
        for (int i = 0; i < kLeaf; ++i) nans = count_in(is_nan(x[i]), nans);
        counter_.nans = nans;
      }
      return Plain::keep_finite(x, kLeaf);
    }
  }

  TENFOLD_INLINE void set(int64_t line, const Plain& plain) {
    plain_[line].put({plain.linear, plain.squared});
  }
  TENFOLD_INLINE void set(int64_t line, const Sums& sums) {
    sums_[line].put(sums);
    has_sums_ |= uint64_t{1} << line;
  }

  // Plain sums all have a pivot of 0, so they merge by adding.
  TENFOLD_INLINE Sums add_plain(int lines) const {
    W one = opaque(W::splat(1));
    Array<W, 2> total = add_lines<2>(0, one);
    if (lines > 2) total = add_each(total, add_lines<2>(2, one));
    if (lines > 4) total = add_each(total, add_lines<4>(4, one));
    if (lines > 8) total = add_each(total, add_lines<8>(8, one));
    if (kLines > 16 && lines > 16) total = add_each(total, add_lines<16>(16, one));
    if (kLines > 32 && lines > 32) total = add_each(total, add_lines<32>(32, one));
    return about_zero(widen<double>(V::splat(static_cast<T>(lines * kLeaf)) - missing_), total);
  }

  TENFOLD_INLINE Array<W, 2> plain_sums(int64_t line) const {
    return {plain_[line].widened(0), plain_[line].widened(1)};
  }

  // The conversions keep the adders busy, so it adds on the multipliers.
  template <int kCount>
  TENFOLD_INLINE Array<W, 2> add_lines(int first, W one) const {
    if constexpr (kCount == 1) {
      return plain_sums(first);
    } else {
      Array<W, 2> a = add_lines<kCount / 2>(first, one);
      Array<W, 2> b = add_lines<kCount / 2>(first + kCount / 2, one);
      return {exact_product_plus(a[0], one, b[0]), exact_product_plus(a[1], one, b[1])};
    }
  }

  TENFOLD_INLINE static Sums about_zero(W count, const Array<W, 2>& sums) {
    return Base::with_unit_of_zeros(
        Base::sums_of(count, W::splat(0), sums[0], sums[1], W::splat(1)), sums[1] == W::splat(0));
  }

  TENFOLD_INLINE Sums merge_sums(int lines) {
    for (uint64_t left = ~has_sums_ & (UINT64_MAX >> (64 - lines)); left != 0; left &= left - 1) {
      const int64_t line = std::countr_zero(left);
      W count = (has_count_ >> line & 1) != 0 ? counts_[line].widened(0) : W::splat(kLeaf);
      sums_[line].put(about_zero(count, plain_sums(line)));
    }
    return merge_by_level<4>(Merger{}, sums_, lines);
  }

  // A bit for each line. While it is clear, the line's linear and squared sums are those in plain_,
  // and its count is eight.
  uint64_t has_sums_;
  uint64_t has_count_;
  alignas(kVectorBytes) V missing_;  // from the lines in plain_
  Counts counter_;
  alignas(cpu::kCacheLine) Stash<Array<V, 2>> plain_[kLines];
  Stash<Sums> sums_[kLines];
  Stash<Array<V, 1>> counts_[kLines];
};

template <class T, class V, int kLines>
class Sheet<Variance<T>, V, kLines> : public MomentSheet<Variance<T>, V, kLines> {};
template <class T, class V, int kLines>
class Sheet<Statistics<T>, V, kLines> : public MomentSheet<Statistics<T>, V, kLines> {};

}  // namespace tenfold::HWY_NAMESPACE
