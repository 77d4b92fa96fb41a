// The sheets of sums and norms, for the batches that their try_batch declines.

namespace tenfold::HWY_NAMESPACE {

// NaNs and infinities come at random, so it takes no branch for them.
template <class Reducer, class Term, class V, int kLines>
class SumSheet : public StateSheet<Reducer, V, kLines> {
 public:
  static constexpr std::array kWays{Way::kGaps, Way::kAny};

  TENFOLD_INLINE static Way way_for(const Leaf<V>& /*x*/) { return Way::kGaps; }

  template <Way kWay>
  TENFOLD_INLINE bool try_add(const Reducer& reducer, int64_t line, const Leaf<V>& x,
                              auto&& judge) {
    V total = pairwise(Add{}, Term{}, x);
    if constexpr (sizeof(typename V::Lane) == 8) {
      this->states_[line].put(Reducer::of_any_size(total, x));
    } else if constexpr (kWay == Way::kGaps) {
      // A sum of sixteenths cannot overflow. If even that is not finite, the leaf has a NaN or an
      // infinity, and float64 would give the same total.
      V safe = pairwise(Add{}, Scaled<Term>{1.0 / 16}, x);
      this->states_[line].put(Reducer::of_ordinary(select(is_finite(total), total, safe)));
      return judge(inverted(unless(is_finite(total), is_finite(safe))));
    } else {
      this->states_[line].put(reducer.leaf(x));
    }
    return true;
  }
};

template <class Term, class V, int kLines>
class Sheet<Sum32<Term>, V, kLines> : public SumSheet<Sum32<Term>, Term, V, kLines> {};
template <class Term, class V, int kLines>
class Sheet<Sum64<Term>, V, kLines> : public SumSheet<Sum64<Term>, Term, V, kLines> {};

template <class Reducer, class V, int kLines>
class SquareSheet : public StateSheet<Reducer, V, kLines> {
  using T = typename V::Lane;
  using Range = SquareRange<T>;

 public:
  static constexpr std::array kWays{Way::kZeros, Way::kGaps, Way::kTiny, Way::kAny};

  TENFOLD_INLINE static Way way_for(const Leaf<V>& x) {
    const V largest = pairwise(Greater{}, Magnitude{}, x);
    if (!in_no_lane(is_tiny(largest, Range::kTiny))) return Way::kTiny;
    return in_no_lane(largest == V::splat(kInfinity)) ? Way::kZeros : Way::kGaps;
  }

  template <Way kWay>
  TENFOLD_INLINE bool try_add(const Reducer& reducer, int64_t line, const Leaf<V>& x,
                              auto&& judge) {
    if constexpr (kWay == Way::kZeros || kWay == Way::kGaps) {
      V total = pairwise(Add{}, Square{}, x);
      this->states_[line].put(Reducer::of_ordinary(total));
      if constexpr (kWay == Way::kGaps)
        return Range::holds(total, pairwise(Greater{}, Magnitude{}, x));
      // A leaf of zeros is accepted although its total is low. A NaN total fails both tests, and so
      // is accepted too.
      const auto refused =
          either(unless(is_all_zeros(x), Range::is_low(total)), Range::is_high(total));
      return judge(inverted(refused));
    } else if constexpr (kWay == Way::kTiny) {
      return try_tiny(line, stashed(x), judge);
    } else {
      return StateSheet<Reducer, V, kLines>::template try_add<kWay>(reducer, line, x, judge);
    }
  }

  // The total in float64 shows afterwards that the plain one would have been too small.
  TENFOLD_INLINE bool try_tiny(int64_t line, const Stash<Leaf<V>>& leaf, auto&& judge) {
    using W = As<double, V>;
    if constexpr (sizeof(T) == 4) {
      W total = (squares(leaf, 0) + squares(leaf, 2)) + (squares(leaf, 4) + squares(leaf, 6));
      this->states_[line].put({total});
      return judge.below(total, Range::kLeast / 2);
    } else {
      W total = pairwise(Add{}, Scaled<Square>{Reducer::kScale}, leaf.get());
      this->states_[line].put({W::splat(0), W::splat(0), total});
      return judge.below(total, Range::kLeast / 2 * Reducer::kScale * Reducer::kScale);
    }
  }

 private:
  // float64 holds the square of a float32 exactly.
  TENFOLD_INLINE static auto squares(const Stash<Leaf<V>>& leaf, int first) {
    auto a = leaf.widened(first);
    auto b = leaf.widened(first + 1);
    return exact_product_plus(a, a, b * b);
  }
};

template <class V, int kLines>
class Sheet<Sum32<Square>, V, kLines> : public SquareSheet<Sum32<Square>, V, kLines> {};
template <class V, int kLines>
class Sheet<Norm64, V, kLines> : public SquareSheet<Norm64, V, kLines> {};

}  // namespace tenfold::HWY_NAMESPACE
