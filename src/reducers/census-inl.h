// The counts and extremes of stats. They need no order, so any number of leaves can add to one
// Counter, in the input's own width.

namespace tenfold::TENFOLD_TARGET {

// The extremes are the bits of keyed().
enum CensusPlane : uint8_t { kLeast, kGreatest, kZeros, kNans, kFirstNonfinite, kCensusPlanes };

// From a float to its key, or back.
template <class V>
TENFOLD_INLINE V keyed(V x) {
  return bits_as<typename V::Lane>(float_key(bits_as<typename BitsOf<V>::Lane>(x)));
}

template <class V>
class Counter {
 public:
  TENFOLD_INLINE void clear() {
    least_ = first_ = V::splat(kInfinity);
    greatest_ = V::splat(-kInfinity);
    zeros_ = nans_ = any_bits_ = Bits::splat(0);
    common_bits_ = Bits::splat(-1);
  }

  // The extremes of a leaf of finite numbers. A kernel computes them before it has checked that the
  // leaf is finite, which frees the leaf's registers early.
  struct OfNonzero {
    TENFOLD_INLINE explicit OfNonzero(const Leaf<V>& x)
        : least(pairwise(Lesser{}, Itself{}, x)), greatest(pairwise(Greater{}, Itself{}, x)) {
      settle(least, greatest);
    }
    V least;
    V greatest;
  };

  struct OfFinite : OfNonzero {
    TENFOLD_INLINE explicit OfFinite(const Leaf<V>& x)
        : OfNonzero(x),
          any_bits(combined_bits(BitOr{}, x)),
          common_bits(combined_bits(BitAnd{}, x)),
          zeros(BitsOf<V>::splat(0)) {
      TENFOLD_UNROLL
      for (int i = 0; i < kLeaf; ++i) zeros = count_in(x[i] == V::splat(0), zeros);
      settle(common_bits, zeros);
    }
    V any_bits;
    V common_bits;
    BitsOf<V> zeros;
  };

  TENFOLD_INLINE void add(const OfNonzero& leaf) {
    least_ = lesser(least_, leaf.least);
    greatest_ = greater(greatest_, leaf.greatest);
  }

  // Adds the extremes of the lanes in `fits`. Extremes ignore repeats, so a caller that falls back
  // to a slower way may add the same leaf again.
  template <class Mask>
  TENFOLD_INLINE void add_if(Mask fits, const OfNonzero& leaf) {
    least_ = lesser(least_, select(fits, leaf.least, V::splat(kInfinity)));
    greatest_ = greater(greatest_, select(fits, leaf.greatest, V::splat(-kInfinity)));
  }

  TENFOLD_INLINE void add(const OfFinite& leaf) {
    add(static_cast<const OfNonzero&>(leaf));
    zeros_ = zeros_ + leaf.zeros;
    any_bits_ = any_bits_ | bits_as<Lane>(leaf.any_bits);
    common_bits_ = common_bits_ & bits_as<Lane>(leaf.common_bits);
  }

  // For the first `count` elements, of any kind. The first has this index. With a mask, negative
  // NaNs are elements that were skipped. Returns how many are finite, and makes all others 0.
  TENFOLD_INLINE V add(Leaf<V>& x, int count, int64_t index, bool has_mask) {
    const Leaf<V> given = x;
    Bits finite = Bits::splat(0);
    Bits numbers = Bits::splat(0);
    Bits zeros = zeros_;
    Bits leading = Bits::splat(0);  // the finite ones before any other
    V least = least_;
    V greatest = greatest_;
    TENFOLD_UNROLL
    for (int i = kLeaf - 1; i >= 0; --i) {
      x[i] = V::splat(0);
      if (i >= count) continue;
      const V finite_or_nan = exact_product_plus(given[i], V::splat(0), given[i]);
      const auto kept = finite_or_nan == finite_or_nan;
      least = lesser_unless_nan(least, finite_or_nan);
      greatest = greater_unless_nan(greatest, finite_or_nan);
      finite = count_in(kept, finite);
      leading = if_else_zero(kept, leading + Bits::splat(1));
      numbers = count_in(given[i] == given[i], numbers);
      zeros = count_in(given[i] == V::splat(0), zeros);
      x[i] = if_else_zero(kept, given[i]);
      settle(finite, numbers);
      settle(zeros, leading);
    }
    V found = select(leading == Bits::splat(count), V::splat(kInfinity), as_float(leading));
    if (has_mask) found = first_kept_nonfinite(given, count);
    first_ = lesser(first_, found + V::splat(static_cast<T>(index)));
    nans_ = nans_ + (Bits::splat(count) - numbers);
    zeros_ = zeros;
    least_ = least;
    greatest_ = greatest;
    if (!in_no_lane(either(least == V::splat(0), greatest == V::splat(0)))) add_signs(given, count);
    return as_float(finite);
  }

  TENFOLD_INLINE Array<As<double, V>, kCensusPlanes> census(int64_t position) const {
    // -0 and +0 compare equal, so a zero extreme may have either sign. Take the right one from the
    // sign bits that were collected.
    const Bits sign = Bits::splat(kSignBit<Lane>);
    const V low = select(least_ == V::splat(0), bits_as<T>(any_bits_ & sign), least_);
    const V high = select(greatest_ == V::splat(0), bits_as<T>(common_bits_ & sign), greatest_);
    return {keyed(widen<double>(low)), keyed(widen<double>(high)), widen<double>(as_float(zeros_)),
            widen<double>(as_float(nans_)),
            widen<double>(first_) + As<double, V>::splat(static_cast<double>(position))};
  }

 private:
  using T = typename V::Lane;
  using Bits = BitsOf<V>;
  using Lane = typename Bits::Lane;

  TENFOLD_INLINE void add_signs(const Leaf<V>& x, int count) {
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) {
      if (i >= count) break;
      const Bits bits = bits_as<Lane>(x[i]);
      const auto is_zero = bits + bits == Bits::splat(0);  // whatever its sign
      any_bits_ = select(is_zero, any_bits_ | bits, any_bits_);
      common_bits_ = select(is_zero, common_bits_ & bits, common_bits_);
    }
  }

  // The place of the first infinity or positive NaN, or infinity if there is none.
  TENFOLD_INLINE static V first_kept_nonfinite(const Leaf<V>& x, int count) {
    const Bits skipped = Bits::splat(kSignBit<Lane>) | bits_as<Lane>(V::splat(kNaN));
    V found = V::splat(kInfinity);
    TENFOLD_UNROLL
    for (int i = kLeaf - 1; i >= 0; --i) {
      if (i >= count) continue;
      const Bits bits = bits_as<Lane>(x[i]);
      const V kept = bits_as<T>(select(bits == skipped, Bits::splat(0), bits));
      found = select(is_finite(kept), found, V::splat(static_cast<T>(i)));
    }
    return found;
  }

  V least_;
  V greatest_;
  Bits zeros_;
  // The OR and the AND of the elements' bits, over every leaf in which an extreme may be a zero.
  Bits any_bits_;
  Bits common_bits_;
  Bits nans_;
  V first_;
};

}  // namespace tenfold::TENFOLD_TARGET
