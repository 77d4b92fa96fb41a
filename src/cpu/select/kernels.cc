// Compiles the loops of selection for every target.
#include "cpu/select/kernels.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include "cpu/copy.h"
#include "reducers/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/select/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
// clang-format off
#include "cpu/lanes-inl.h"
#include "cpu/stream-inl.h"
#include "cpu/select/keys-inl.h"
#include "cpu/select/elements-inl.h"
#include "cpu/select/ranks-inl.h"
// clang-format on

namespace tenfold::HWY_NAMESPACE {
namespace {

template <class C>
constexpr cpu::ElementKernels<typename C::Key> kElementKernels{.to_keys = to_keys<C>,
                                                               .to_band = to_band<C>,
                                                               .collect = collect<C>,
                                                               .maxima = maxima<C>,
                                                               .sift = sift<C>};

template <class Key>
constexpr cpu::SelectKernels<Key> kSelectKernels{.band_width = BandRow<Key>::kCount,
                                                 .partition = partition<Key>,
                                                 .select = select_ranks<Key>,
                                                 .rank_by_counting = rank_by_counting<Key>,
                                                 .sort_band = sort_band<Key>,
                                                 .find_in_band = find_in_band<Key>};

template <class T>
const auto& of_width(DType dtype) {
  return is_inexact(dtype) ? kElementKernels<Coding<T, true>> : kElementKernels<Coding<T, false>>;
}

template <class Key>
const cpu::ElementKernels<Key>& element_kernels_of(DType dtype) {
  if constexpr (sizeof(Key) == 8) {
    return of_width<int64_t>(dtype);
  } else {
    if (size_of(dtype) == 1) return of_width<int8_t>(dtype);
    return size_of(dtype) == 2 ? of_width<int16_t>(dtype) : of_width<int32_t>(dtype);
  }
}

template <class Key>
const cpu::SelectKernels<Key>& select_kernels_of() {
  return kSelectKernels<Key>;
}

}  // namespace
}  // namespace tenfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace tenfold {

template <class Key>
const cpu::ElementKernels<Key>& cpu::element_kernels(DType dtype, Isa isa) {
  return TENFOLD_FOR_ISA(isa, element_kernels_of<Key>)(dtype);
}

template <class Key>
const cpu::SelectKernels<Key>& cpu::select_kernels(Isa isa) {
  return TENFOLD_FOR_ISA(isa, select_kernels_of<Key>)();
}

template const cpu::ElementKernels<int32_t>& cpu::element_kernels(DType, Isa);
template const cpu::ElementKernels<int64_t>& cpu::element_kernels(DType, Isa);
template const cpu::SelectKernels<int32_t>& cpu::select_kernels(Isa);
template const cpu::SelectKernels<int64_t>& cpu::select_kernels(Isa);

}  // namespace tenfold
#endif
