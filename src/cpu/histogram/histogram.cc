// Compiles the histogram's kernel for every target, and shares the elements out between threads.
#include "cpu/histogram/histogram.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/layout.h"
#include "cpu/convert.h"
#include "cpu/copy.h"
#include "reducers/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/histogram/histogram.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
#define TENFOLD_TARGET HWY_NAMESPACE
// clang-format off
#include "cpu/lanes-inl.h"
#include "cpu/transpose-inl.h"
#include "reducers/cast-inl.h"
#include "cpu/reduce/load/elements-inl.h"
#include "cpu/histogram/counters-inl.h"
#include "cpu/histogram/binning-inl.h"
// clang-format on
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"
#include "cpu/parallel.h"
#include "cpu/workers.h"

namespace tenfold::cpu {

Histogram histogram(const std::byte* data, DType dtype, int64_t count, BinRange range,
                    const Context& context) {
  Histogram total{};
  if (count == 0) return total;
  constexpr int64_t kTaskLength = 1 << 17;
  const auto kernel = TENFOLD_FOR_ISA(choose_isa(context), count_in_bins);
  const int threads = threads_for(static_cast<double>(count) / 4, context);
  const Scratch<Histogram> parts(threads, context);
  std::fill_n(parts.data(), threads, total);
  parallel_for(context, threads, divide_up(count, kTaskLength), [&](int id, int64_t task) {
    const auto [begin, length] = nth_stretch(task, kTaskLength, count);
    kernel(data + begin * size_of(dtype), dtype, length, range, parts[id]);
  });
  for (int id = 0; id < threads; ++id)
    std::ranges::transform(total, parts[id], total.begin(), std::plus());
  return total;
}

}  // namespace tenfold::cpu
#endif
