// Compiles the row kernels for every target.
#include "cpu/model/rows/kernels.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "cpu/model/functions/generated/coefficients.h"
#include "reducers/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/model/rows/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
// clang-format off
#include "cpu/model/all-inl.h"
#include "cpu/model/rows/softmax-inl.h"
#include "cpu/model/rows/scores-inl.h"
#include "cpu/model/rows/norms-inl.h"
// clang-format on

namespace tenfold::HWY_NAMESPACE {
namespace {

template <class Format>
void map_row(const cpu::RowsCall& call, const Row& row) {
  if (call.op == detail::RowOp::kRmsNorm) return normalise<Format, false>(call, row);
  if (call.op == detail::RowOp::kLayerNorm) return normalise<Format, true>(call, row);
  map_logits<Format>(call, row);
}

template <class Format>
constexpr cpu::RowKernels kRowKernels{map_row<Format>, weigh_scores<Computed<Format>>,
                                      place_scaled<Format>};

const cpu::RowKernels& row_kernels_of(DType dtype) {
  if (dtype == DType::kFloat16) return kRowKernels<Float16>;
  if (dtype == DType::kBFloat16) return kRowKernels<BFloat16>;
  return dtype == DType::kFloat32 ? kRowKernels<Plain<float>> : kRowKernels<Plain<double>>;
}

}  // namespace
}  // namespace tenfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace tenfold {

const cpu::RowKernels& cpu::row_kernels(DType dtype, Isa isa) {
  return TENFOLD_FOR_ISA(isa, row_kernels_of)(dtype);
}

}  // namespace tenfold
#endif
