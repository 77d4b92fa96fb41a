// Compiles the element-wise functions for every target.
#include "cpu/model/functions/kernels.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "cpu/model/functions/generated/coefficients.h"
#include "reducers/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/model/functions/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
// clang-format off
#include "cpu/model/all-inl.h"
#include "cpu/model/functions/pair-inl.h"
#include "cpu/model/functions/exponentials-inl.h"
#include "cpu/model/functions/gates-inl.h"
#include "cpu/model/functions/sines-inl.h"
// clang-format on

namespace tenfold::HWY_NAMESPACE {
namespace {

template <class V>
TENFOLD_INLINE V sqrt_of(V x) {
  return root(x);
}

template <class V>
TENFOLD_INLINE V rsqrt_of(V x) {
  return V::splat(1) / root(x);
}

template <class V, V (*kFunction)(V)>
void map_one(double* x, const double* /*y*/, int64_t count) {
  for (int64_t i = 0; i < count; i += V::kCount) {
    auto* at = reinterpret_cast<std::byte*>(x + i);
    kFunction(V::load(at)).store(at);
  }
}

template <class N, class V = PartOf<N>>
void map_pow(double* x, const double* y, int64_t count) {
  for (int64_t i = 0; i < count; i += V::kCount) {
    auto* at = reinterpret_cast<std::byte*>(x + i);
    pow_of<N>(V::load(at), V::load(reinterpret_cast<const std::byte*>(y + i))).store(at);
  }
}

template <class N, class V = PartOf<N>>
cpu::FunctionKernel kernel_in(std::optional<Function> function) {
  if (!function) return map_pow<N>;
  using enum Function;
  // clang-format off
  switch (*function) {
    case kExp: return map_one<V, exp_of<N>>;
    case kExpm1: return map_one<V, expm1_of<N>>;
    case kLog: return map_one<V, log_of<N>>;
    case kLog1p: return map_one<V, log1p_of<N>>;
    case kLog2: return map_one<V, log2_of<N>>;
    case kSqrt: return map_one<V, sqrt_of<V>>;
    case kRsqrt: return map_one<V, rsqrt_of<V>>;
    case kSin: return map_one<V, sin_of<N>>;
    case kCos: return map_one<V, cos_of<N>>;
    case kTanh: return map_one<V, tanh_of<N>>;
    case kErf: return map_one<V, erf_of<N>>;
    case kSigmoid: return map_one<V, sigmoid_of<N>>;
    case kSilu: return map_one<V, silu_of<N>>;
    case kGelu: return map_one<V, gelu_of<N>>;
    case kGeluTanh: return map_one<V, gelu_tanh_of<N>>;
  }
  // clang-format on
  __builtin_unreachable();
}

cpu::FunctionKernel function_kernel_of(std::optional<Function> function, DType result) {
  static_assert(cpu::kFunctionStep % Reals::kCount == 0);
  return result == DType::kFloat64 ? kernel_in<Pair>(function) : kernel_in<Reals>(function);
}

}  // namespace
}  // namespace tenfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace tenfold {

cpu::FunctionKernel cpu::function_kernel(std::optional<Function> function, DType result, Isa isa) {
  return TENFOLD_FOR_ISA(isa, function_kernel_of)(function, result);
}

}  // namespace tenfold
#endif
