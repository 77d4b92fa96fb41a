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
#include "cpu/model/product/sums-inl.h"
#include "cpu/model/product/many_rows-inl.h"
#include "cpu/model/product/few_rows-inl.h"
// clang-format on

namespace tenfold::HWY_NAMESPACE {
namespace {

template <class T>
void multiply_with_no_depth(const cpu::Product& product, const Workspace<T>& space) {
  std::fill_n(space.sums, space.kColumns, 0);
  for (int64_t column = 0; column < product.columns; column += space.kColumns) {
    cpu::Product block =
        product.part(0, product.rows, column, std::min(space.kColumns, product.columns - column));
    block.into_scratch = false;
    finish(block, space.sums, 0);
  }
}

template <class T>
void multiply(const cpu::Product& product, std::byte* scratch) {
  const Workspace<T> space(scratch);
  if (product.depth == 0 || product.columns == 0) return multiply_with_no_depth(product, space);
  const int64_t done = product.rows <= cpu::kFewRows ? multiply_few_rows(product, space) : 0;
  if (done == product.columns) return;
  multiply_many_rows(product.part(0, product.rows, done, product.columns - done), space);
}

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
