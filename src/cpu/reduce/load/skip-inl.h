// The rule for skipping, on the bits of elements in signed lanes. It serves vectors and scalars, so
// the loaders that skip in registers and in scratch share it.

namespace tenfold::HWY_NAMESPACE {

// `top` is the greatest magnitude that is not a NaN's.
template <class V>
TENFOLD_INLINE auto is_nan(V bits, typename V::Lane top) {
  return V::splat(top) < (bits & V::splat(std::numeric_limits<typename V::Lane>::max()));
}

template <class V>
TENFOLD_INLINE auto is_masked_out(V flag) {
  return flag == V::splat(0);
}

}  // namespace tenfold::HWY_NAMESPACE
