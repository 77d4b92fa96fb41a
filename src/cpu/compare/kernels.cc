// Compiles the kernels of `compare` for every target.
#include "cpu/compare/kernels.h"

#include <algorithm>
#include <limits>

#include "core/layout.h"
#include "cpu/copy.h"
#include "reducers/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/compare/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
#define TENFOLD_TARGET HWY_NAMESPACE
// clang-format off
#include "cpu/lanes-inl.h"
#include "cpu/transpose-inl.h"
#include "reducers/cast-inl.h"
#include "cpu/reduce/load/elements-inl.h"
#include "cpu/compare/numbers-inl.h"
#include "cpu/compare/block-inl.h"
// clang-format on

namespace tenfold::HWY_NAMESPACE {
namespace {

// Every type's values are exact in one of these.
constexpr DType wide_type_of(DType dtype) {
  return size_of(dtype) < 8 ? DType::kFloat64 : widest_of(dtype);
}

constexpr bool has_kernel(DType a, DType b) {
  const auto are_floats_with_float32 = [](DType one, DType other) {
    return one == DType::kFloat32 && kind_of(other) == Kind::kFloat;
  };
  return a == b || are_floats_with_float32(a, b) || are_floats_with_float32(b, a) ||
         (a == wide_type_of(a) && b == wide_type_of(b));
}

template <size_t kPair>
constexpr cpu::PairKernel kernel_of() {
  constexpr auto kA = static_cast<DType>(kPair / kDTypes.size());
  constexpr auto kB = static_cast<DType>(kPair % kDTypes.size());
  if constexpr (has_kernel(kA, kB)) return compare_run<kA, kB>;
  return nullptr;
}

template <size_t... kPairs>
cpu::PairKernel find_kernel(DType a, DType b, std::index_sequence<kPairs...> /*all*/) {
  static constexpr cpu::PairKernel kKernels[] = {kernel_of<kPairs>()...};
  return kKernels[static_cast<size_t>(a) * kDTypes.size() + static_cast<size_t>(b)];
}

// The first pair that has a kernel, as one type and then the other is widened.
cpu::PairReading choose_reading(DType a, DType b) {
  const auto as_float32 = [](DType dtype) { return size_of(dtype) <= 2 ? DType::kFloat32 : dtype; };
  const std::array<std::array<DType, 2>, 4> choices{{{a, b},
                                                     {a, as_float32(b)},
                                                     {as_float32(a), as_float32(b)},
                                                     {wide_type_of(a), wide_type_of(b)}}};
  const auto dtypes = *std::ranges::find_if(
      choices, [](const std::array<DType, 2>& pair) { return has_kernel(pair[0], pair[1]); });
  return {find_kernel(dtypes[0], dtypes[1],
                      std::make_index_sequence<kDTypes.size() * kDTypes.size()>()),
          dtypes};
}

}  // namespace
}  // namespace tenfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace tenfold {

cpu::PairReading cpu::choose_pair_kernel(DType a, DType b, Isa isa) {
  return TENFOLD_FOR_ISA(isa, choose_reading)(a, b);
}

}  // namespace tenfold
#endif
