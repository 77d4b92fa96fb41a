// The sheet of norm2, for the batches that its try_batch declines.

namespace tenfold::HWY_NAMESPACE {

template <class Reducer, class V>
class SquareSheet : public StateSheet<Reducer, V> {
  using T = typename V::Lane;

 public:
  static constexpr std::array kWays{Way::kZeros, Way::kGaps, Way::kTiny, Way::kAny};
  static constexpr size_t kLightWays = 3;

  TENFOLD_INLINE static Way way_for(const Leaf<V>& x) {
    const V largest = pairwise(Greater{}, Magnitude{}, x);
    if (!in_no_lane(is_tiny(largest, Range::kTiny))) return Way::kTiny;
    return in_no_lane(largest == V::splat(kInfinity)) ? Way::kZeros : Way::kGaps;
  }

  template <Way kWay, class Held>
  TENFOLD_INLINE bool try_add(const Reducer& reducer, int64_t line, const Held& leaf) {
    Leaf<V> x = leaf.get();
    if constexpr (kWay == Way::kZeros || kWay == Way::kGaps) {
      V total = pairwise(Add{}, Square{}, x);
      this->states_[line].put(Reducer::of_ordinary(total));
      return kWay == Way::kGaps ? Range::holds(total, pairwise(Greater{}, Magnitude{}, x))
                                : in_no_lane(either(unless(is_all_zeros(x), Range::is_low(total)),
                                                    Range::is_high(total)));
    } else if constexpr (kWay == Way::kTiny) {
      return try_tiny(line, x);
    } else {
      return StateSheet<Reducer, V>::template try_add<kWay>(reducer, line, leaf);
    }
  }

 private:
  using Range = SquareRange<T>;

  // The total in float64 shows afterwards that the plain one would have been too small.
  TENFOLD_INLINE bool try_tiny(int64_t line, const Leaf<V>& elements) {
    Stash<Leaf<V>> leaf;
    leaf.put(elements);
    if (sizeof(T) == 4) leaf.flush();
    using W = As<double, V>;
    if constexpr (sizeof(T) == 4) {
      W total = (squares(leaf, 0) + squares(leaf, 2)) + (squares(leaf, 4) + squares(leaf, 6));
      this->states_[line].put({total});
      return in_all_lanes(total < W::splat(Range::kLeast / 2));
    } else {
      W total = pairwise(Add{}, Scaled<Square>{Reducer::kScale}, leaf.get());
      this->states_[line].put({W::splat(0), W::splat(0), total});
      return in_all_lanes(total < W::splat(Range::kLeast / 2 * Reducer::kScale * Reducer::kScale));
    }
  }

  // float64 holds the square of a float32 exactly.
  TENFOLD_INLINE static auto squares(const Stash<Leaf<V>>& leaf, int first) {
    auto a = leaf.widened(first);
    auto b = leaf.widened(first + 1);
    return exact_product_plus(a, a, b * b);
  }
};

template <class V>
class Sheet<Sum32<Square>, V> : public SquareSheet<Sum32<Square>, V> {};
template <class V>
class Sheet<Norm64, V> : public SquareSheet<Norm64, V> {};

}  // namespace tenfold::HWY_NAMESPACE
