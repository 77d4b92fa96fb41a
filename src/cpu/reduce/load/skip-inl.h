// The rule for skipping, on the bits of elements in signed lanes. It serves vectors and scalars, so
// the loaders that skip in registers and in scratch share it.

namespace tenfold::HWY_NAMESPACE {

// `top` is the greatest magnitude that is not a NaN's.
template <class V>
TENFOLD_INLINE auto is_nan(V bits, typename V::Lane top) {
  using Lane = typename V::Lane;
  using Float = std::conditional_t<sizeof(Lane) == 8, double, float>;
  if constexpr (sizeof(Lane) >= 4 && !std::is_same_v<V, Scalar<Lane>>) {  // one instruction
    return bits_as<Lane>(is_nan(bits_as<Float>(bits)));
  } else {
    return V::splat(top) < (bits & V::splat(std::numeric_limits<Lane>::max()));
  }
}

template <class V>
TENFOLD_INLINE auto is_masked_out(V flag) {
  return flag == V::splat(0);
}

}  // namespace tenfold::HWY_NAMESPACE
