// From a leaf as it lies in memory to its state, in one lane.

namespace tenfold::TENFOLD_TARGET {

template <class T>
TENFOLD_INLINE Scalar<T> decode_one(Plain<T> /*format*/, T stored) {
  return {stored};
}

template <DType kDType>
TENFOLD_INLINE Scalar<float> decode_one(Minifloat<kDType> /*format*/, Stored<kDType> stored) {
#ifdef __CUDA_ARCH__
  if constexpr (kDType == DType::kFloat16) {  // one instruction, and as exact
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(stored));
    return {value};
  }
#endif
  return decode_minifloat<kDType>(Scalar<int32_t>{stored});
}

// A search takes the bits of the floats.
template <class Format, class Reducer>
TENFOLD_INLINE auto decoded(const Leaf<typename Format::Stored, Reducer::kParts>& stored) {
  Leaf<Scalar<typename Reducer::Input>, Reducer::kParts> x;
  TENFOLD_UNROLL
  for (int i = 0; i < x.kSize; ++i)
    x[i] = bits_as<typename Reducer::Input>(decode_one(Format{}, stored[i]));
  return x;
}

// Elements past the place's count may hold anything.
template <class Format, class Reducer>
TENFOLD_INLINE OneState<Reducer> state_of_stored(
    const Reducer& reducer, const Leaf<typename Format::Stored, Reducer::kParts>& stored,
    Place place) {
  using V = Scalar<typename Reducer::Input>;
  auto x = decoded<Format, Reducer>(stored);
  if (place.count < kLeaf) pad_leaf<Reducer, V>(reducer, x, place.count);
  return leaf_state(reducer, x, place);
}

}  // namespace tenfold::TENFOLD_TARGET
