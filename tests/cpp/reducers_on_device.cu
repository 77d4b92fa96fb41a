// Compiles every reducer into a GPU kernel. Nothing here runs.
#include "reducers/prelude.h"

#define TENFOLD_TARGET device
#include "reducers/all-inl.h"

namespace tenfold::device {

template <class Reducer, class V, class Value>
__global__ void use_every_member(Reducer reducer, const Leaf<V, Reducer::kParts>* leaves, int count,
                                 Value* value) {
  auto last = leaves[1];
  pad_leaf<Reducer, V>(reducer, last, count);
  *value = reducer.finish(reducer.merge(reducer.leaf(leaves[0]), reducer.leaf(last)));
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
    using Value = decltype(std::declval<Reducer>().finish(typename Reducer::template State<V>{}));
    return reinterpret_cast<const void*>(&use_every_member<Reducer, V, Value>);
  }
};

const void* find_kernel(const Recipe& recipe) {
  return with_family(recipe.family,
                     [&](auto family) { return with_reducer(family, recipe, FindKernel{}); });
}

}  // namespace tenfold::device
