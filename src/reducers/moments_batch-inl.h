// The moments of four leaves in which elements may be missing, with the bits that the leaves give
// one by one. Four independent leaves keep the processor busy where one would leave it waiting.
// Only vector kernels use this.

namespace tenfold::TENFOLD_TARGET {

template <class T, class Leaves>
class GappyBatch {
 public:
  using V = LanesOf<Leaves>;
  using W = As<double, V>;
  using Base = Moments<T>;
  using Sums = typename Base::template Sums<V>;

  TENFOLD_INLINE explicit GappyBatch(const Leaves& leaves)
      : leaves_(leaves), fits_(all_ones()), common_(all_ones()) {}

  // Returns false if the leaves must be taken one at a time.
  TENFOLD_INLINE bool try_four(Sums& sums) {
    Leaf<V> x = leaves_(0);
    // Two elements are enough to guess whether the mean is distant. A NaN has no say.
    V gap = absolute(x[1] - x[0]);
    return in_no_lane(absolute(x[0]) < gap + gap) ? try_centred(x, sums) : try_plain(x, sums);
  }

 private:
  TENFOLD_INLINE static V all_ones() { return bits_as<T>(As<Signed<sizeof(T)>, V>::splat(-1)); }

  // For leaves whose plain sums are usable, or that are empty. Their states merge by adding.
  TENFOLD_INLINE bool try_plain(const Leaf<V>& first, Sums& sums) {
    V count = V::splat(0);
    Array<W, 2> left = plain_leaf(first, count);
    left = add_each(left, plain_leaf(leaves_(1), count));
    Array<W, 2> right = plain_leaf(leaves_(2), count);
    Array<W, 2> total = add_each(left, add_each(right, plain_leaf(leaves_(3), count)));
    sums = Base::with_unit_of_nothing(Base::about_zero(widen<double>(count), total[0], total[1]));
    return in_all_lanes(fits_);
  }

  TENFOLD_INLINE Array<W, 2> plain_leaf(Leaf<V> x, V& count) {
    auto plain = PlainSums<V>::of_finite(x, kLeaf);
    fits_ = both(fits_, either(plain.usable(), plain.count == V::splat(0)));
    count = count + plain.count;
    return {widen<double>(plain.linear), widen<double>(plain.squared)};
  }

  // For lanes that are close to a distant mean throughout, or have no finite element at all, as in
  // maps with a land mask. The latter come out as NaNs, and are emptied at the end.
  TENFOLD_INLINE bool try_centred(const Leaf<V>& first, Sums& sums) {
    Sums a = centred_leaf(first);
    Sums b = centred_leaf(leaves_(1));
    Sums c = centred_leaf(leaves_(2));
    Sums d = centred_leaf(leaves_(3));
    if (!in_no_lane(unless(fits_, is_finite(common_)))) return false;
    sums = merged<2 * kLeaf>(merged<kLeaf>(a, b), merged<kLeaf>(c, d));
    W is_full = widen<double>(if_else_zero(fits_, V::splat(1))) == W::splat(1);
    TENFOLD_UNROLL
    for (int plane = kFinite; plane <= kSquared; ++plane)
      sums[plane] = if_else_zero(is_full, sums[plane]);
    sums = Base::with_unit_of_nothing(sums);
    return true;
  }

  TENFOLD_INLINE Sums centred_leaf(const Leaf<V>& x) {
    auto centred = Base::sums_about(x, x[0]);
    // If the squared distances are below a quarter of the pivot's square, over 95% of the plain
    // squares would cancel. So the plain sums are surely not stable, and need not be worked out.
    V bound = x[0] * x[0] * V::splat(0.25);
    V in_range = both(V::splat(Base::kScales ? 0x1p-600 : 0x1p-50) < bound,
                      bound < V::splat(Base::kScales ? 0x1p780 : 0x1p110));
    fits_ = both(fits_, both(centred.squared < bound, in_range));
    common_ = common_ & pairwise(BitAnd{}, Itself{}, x);
    return Base::widened(centred, x[0]);
  }

  // For two sides of kCount elements each, whose units are 1.
  template <int kCount>
  TENFOLD_INLINE static Sums merged(Sums a, Sums b) {
    a[kFinite] = b[kFinite] = W::splat(kCount);
    return Base::merge_in_unit(a, b, W::splat(1));
  }

  const Leaves& leaves_;
  V fits_;    // a mask of the lanes in which every leaf so far is of the kind that is being tried
  V common_;  // the bits that all elements have, whose exponent is all ones if none is finite
};

}  // namespace tenfold::TENFOLD_TARGET
