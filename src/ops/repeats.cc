#include "ops/repeats.h"

#include "core/operations.h"

namespace tenfold {

AxisSet repeating_axes(Op op, const Operand& x, const Operand* where, AxisSet reduced) {
  const bool ignores_repeats = operation(op).ignores_repeats;
  // A search finds the first of the repeats, so dropping an axis changes no index. That ends once
  // an outer reduced axis stays, because its steps count the elements inside it.
  bool keeps_indices = operation(op).family == Family::kSearch;
  AxisSet axes;
  for (size_t i = 0; i < x.shape.size(); ++i) {
    if (x.shape[i] == 1) continue;
    const bool masked = where != nullptr && where->stride_along(i, x) != 0;
    axes[i] = x.strides[i] == 0 && !masked && (!reduced[i] || ignores_repeats || keeps_indices);
    keeps_indices &= axes[i] || !reduced[i];
  }
  return axes;
}

Dims without(AxisSet axes, size_t rank, std::span<const int64_t> shape) {
  Dims smaller;
  for (size_t i = 0; i < shape.size(); ++i) {
    smaller.push_back(axes[rank - shape.size() + i] ? 1 : shape[i]);
  }
  return smaller;
}

}  // namespace tenfold
