// Compiles the matrix product for every target.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/layout.h"
#include "cpu/copy.h"
#include "cpu/model/product/product.h"
#include "reducers/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/model/product/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
// clang-format off
#include "cpu/model/all-inl.h"
#include "cpu/model/product/pack-inl.h"
#include "cpu/model/product/tile-inl.h"
#include "cpu/model/product/pairs-inl.h"
#include "cpu/model/product/blocks-inl.h"
// clang-format on

namespace tenfold::HWY_NAMESPACE {
namespace {

cpu::Multiply multiplier_of(DType out) {
  return out == DType::kFloat64 ? multiply<double> : multiply<float>;
}

}  // namespace
}  // namespace tenfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace tenfold {

cpu::Multiply cpu::multiplier(DType out, Isa isa) {
  return TENFOLD_FOR_ISA(isa, multiplier_of)(out);
}

}  // namespace tenfold
#endif
