#include "gpu/session.h"

#include <algorithm>

namespace tenfold::gpu {
namespace {

Indexer::Level level_of(const Axis& axis) {
  return {axis.size, {axis.stride[kInput], axis.stride[kMask], axis.stride[kOutput]}};
}

}  // namespace

Indexer Session::indexer(AxisSpan axes) {
  Indexer indexer{level_of(axes.front()), static_cast<int>(axes.size()) - 1, {}, nullptr};
  const int beyond = indexer.count - Indexer::kInline;
  Indexer::Level* more = beyond > 0 ? scratch<Indexer::Level>(beyond) : nullptr;
  for (int i = 0; i < indexer.count; ++i) {
    const Indexer::Level level = level_of(axes.rbegin()[i]);
    if (i < Indexer::kInline) {
      indexer.inner[i] = level;
    } else {
      launch(kernels().put_level, {level, more + (i - Indexer::kInline)});
    }
  }
  indexer.more = more;
  return indexer;
}

bool is_aligned(const std::byte* data, AxisSpan axes, Role role, int64_t bytes) {
  return reinterpret_cast<uintptr_t>(data) % bytes == 0 &&
         std::ranges::all_of(axes,
                             [&](const Axis& axis) { return axis.stride[role] % bytes == 0; });
}

bool is_input_aligned(const Plan& plan, DType input) {
  const int alignment = std::min(size_of(input), 8);
  return is_aligned(plan.input, plan.kept.span(), kInput, alignment) &&
         is_aligned(plan.input, plan.reduced.span(), kInput, alignment);
}

}  // namespace tenfold::gpu
