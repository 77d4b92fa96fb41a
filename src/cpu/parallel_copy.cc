#include "cpu/parallel_copy.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/layout.h"
#include "cpu/parallel.h"

namespace tenfold::cpu {

int copy_threads(int64_t count, const Context& context) {
  constexpr int64_t kElementsPerTask = 1 << 15;
  if (count < 2 * kElementsPerTask) return 1;
  return static_cast<int>(std::min<int64_t>(count / kElementsPerTask, thread_limit(context)));
}

void copy_in_parallel(std::span<const Extent> extents, int element_bytes, const Context& context,
                      std::byte* to, const std::byte* from) {
  int64_t count = 1;
  for (const Extent& extent : extents) count *= extent.size;
  const int tasks = copy_threads(count, context);
  // The destination's slowest dimension that is long enough, so that threads share no cache lines.
  const auto cut = std::ranges::max_element(extents, {}, [tasks](const Extent& extent) {
    return std::pair(std::min<int64_t>(extent.size, tasks),
                     extent.size > 1 ? std::abs(extent.to_stride) : 0);
  });
  const Isa isa = choose_isa(context);
  parallel_for(context, tasks, tasks, [&](int /*worker*/, int64_t task) {
    Extent first{0, 0, 0};
    Box box;
    for (auto extent = extents.begin(); extent != extents.end(); ++extent) {
      Extent part = *extent;
      if (extent == cut) {
        const int64_t share = divide_up(part.size, tasks);
        first = {task * share, part.to_stride, part.from_stride};
        part.size = std::min(share, part.size - first.size);
        if (part.size <= 0) return;
      }
      box.add(part);
    }
    box.copy(element_bytes, isa, to + first.size * first.to_stride,
             from + first.size * first.from_stride);
  });
}

}  // namespace tenfold::cpu
