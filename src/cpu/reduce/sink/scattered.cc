#include "cpu/reduce/sink/scattered.h"

#include <cstdlib>

#include "cpu/parallel_copy.h"

namespace tenfold::cpu {

bool ScatteredResults::are_worthwhile(const Plan& plan, const Tuning& tuning) {
  if (plan.outputs < 32 * tuning.scattered_outputs || plan.groups != nullptr) return false;
  const AxisSpan kept = plan.kept.span();
  const auto nearest = std::ranges::min_element(
      kept, {}, [](const Axis& axis) { return std::abs(axis.stride[kOutput]); });
  int64_t apart = 1;
  for (const Axis& axis : std::span(nearest + 1, kept.end())) apart *= axis.size;
  return apart >= tuning.scattered_outputs;
}

ScatteredResults::ScatteredResults(const Plan& plan, const Recipe& recipe, const Context& context)
    : plan_(plan), recipe_(recipe), context_(context), dense_(plan) {
  dense_.make_outputs_dense();
  for (size_t i = 0; i < recipe.result_count; ++i) {
    const int bytes = size_of(recipe.result_list[i].dtype);
    results_[i] = Buffer(plan.outputs * bytes, context.allocator);
    dense_.targets[i] = {.data = results_[i].data(), .scale = bytes};
  }
}

void ScatteredResults::place() const {
  const AxisSpan kept = plan_.kept.span();
  for (size_t i = 0; i < recipe_.result_count; ++i) {
    const auto bytes = static_cast<int>(dense_.targets[i].scale);
    std::array<Extent, kMaxRank> extents;
    int64_t stride = plan_.outputs * bytes;
    for (size_t k = 0; k < kept.size(); ++k) {
      stride /= kept[k].size;
      extents[k] = {.size = kept[k].size,
                    .to_stride = kept[k].stride[kOutput] * plan_.targets[i].scale,
                    .from_stride = stride};
    }
    copy_in_parallel(std::span(extents).first(kept.size()), bytes, context_, plan_.targets[i].data,
                     results_[i].data());
  }
}

}  // namespace tenfold::cpu
