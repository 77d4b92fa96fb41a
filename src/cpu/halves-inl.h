// Rounds vectors of float32 to the 16-bit floats. Included once per target.

namespace tenfold::HWY_NAMESPACE {

// As encode_minifloat does, but in 32-bit lanes.
template <DType kTo>
TENFOLD_INLINE As<uint16_t, Along<float>> encode_halves(Along<float> x) {
  using V = Along<int32_t>;
  using Halves = As<uint16_t, V>;
  static_assert(kTo == DType::kFloat16 || kTo == DType::kBFloat16);
  constexpr FloatFormat kHalf = kFormat<kTo>;
  constexpr int kShift = 23 - kHalf.fraction_bits;
  constexpr int32_t kRounding = (1 << (kShift - 1)) - 1 - ((127 - kHalf.bias) << 23);
  V bits = bits_as<int32_t>(x);
  V size = bits & V::splat(INT32_MAX);
  V narrow =
      shift_right<kShift>(size + V::splat(kRounding) + (shift_right<kShift>(size) & V::splat(1)));
  if constexpr (kTo == DType::kFloat16) {  // adding 0.5 rounds to the subnormals' spacing
    const auto rounder = As<float, V>::splat(0.5);
    V subnormal = bits_as<int32_t>(bits_as<float>(size) + rounder) - bits_as<int32_t>(rounder);
    narrow =
        select(size < V::splat((127 - 14) << 23), subnormal, lesser(narrow, V::splat(kHalf.top)));
  }
  narrow = select(V::splat(kFormat<DType::kFloat32>.top) < size, V::splat(kHalf.quiet_nan),
                  narrow | (shift_right<16>(bits) & V::splat(0x8000)));
  return {hn::DemoteTo(typename Halves::Tag(), narrow.raw)};
}

}  // namespace tenfold::HWY_NAMESPACE
