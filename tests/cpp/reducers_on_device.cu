// Compiles every reducer into a GPU kernel. Nothing here runs.
#include "reducers/prelude.h"

#define TENFOLD_TARGET device
#include "reducers/all-inl.h"

namespace tenfold::device {

template <int kNumber, class Reducer>
__device__ void finish_all(const Reducer& reducer, const OneState<Reducer>& state, Tally tally,
                           void** values) {
  constexpr auto kField = static_cast<Field>(kNumber);
  if constexpr (Gives<Reducer, kField>) {
    const auto value = reducer.finish(FieldTag<kField>{}, state, tally);
    memcpy(values[kNumber], &value, sizeof(value));
  }
  if constexpr (kNumber + 1 < kFields) finish_all<kNumber + 1>(reducer, state, tally, values);
}

template <class Reducer, class V>
__global__ void use_every_member(Reducer reducer, const Leaf<V, Reducer::kParts>* leaves, int count,
                                 Tally tally, void** values) {
  auto last = leaves[1];
  pad_leaf<Reducer, V>(reducer, last, count);
  const auto state = reducer.merge(leaf_state(reducer, leaves[0], {0, kLeaf}),
                                   leaf_state(reducer, last, {kLeaf, count}));
  finish_all<0>(reducer, state, tally, values);
}

__global__ void use_casts(const uint16_t* half, const Array<double, 2>* z, uint8_t* narrow) {
  narrow[0] = cast<DType::kFloat8E4M3FN, DType::kFloat16>(*half);
  narrow[1] = cast<DType::kFloat8E5M2, DType::kFloat64>(magnitude_of(*z));
}

struct FindKernel {
  template <class Format, class Reducer>
  const void* operator()(Format /*format*/, std::type_identity<Reducer> /*type*/) const {
    static_assert(std::is_trivially_copyable_v<Reducer>);
    using V = Scalar<typename Reducer::Input>;
    return reinterpret_cast<const void*>(&use_every_member<Reducer, V>);
  }
};

const void* find_kernel(const Recipe& recipe) {
  return with_family(recipe.family,
                     [&](auto family) { return with_reducer(family, recipe, FindKernel{}); });
}

}  // namespace tenfold::device
