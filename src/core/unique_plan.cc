#include "core/unique_plan.h"

namespace tenfold {

UniquePlan::UniquePlan(const Operand& x, const UniqueOptions& options)
    : data(x.data),
      dtype(x.dtype),
      device(x.device),
      shape(x.shape),
      strides(x.strides),
      inverse_shape(x.shape),
      count(x.count),
      format(x.dtype, 1, options.equal_nan) {
  if (options.order > UniqueOrder::kFirst) {
    throw Error(ErrorCode::kInvalidValue, "order: expected sorted or first");
  }
  if (!options.axis) return;
  if (x.shape.empty()) {
    throw Error(ErrorCode::kInvalidAxis, "axis: expected none, as x has no dimensions");
  }
  axis = checked_axis(x.shape, *options.axis);
  if (shape.size() == 1) return;

  for (size_t i = axis; i > 0; --i) {
    std::swap(shape[i], shape[i - 1]);
    std::swap(strides[i], strides[i - 1]);
  }
  count = shape[0];
  slice_shape = std::span<const int64_t>(shape).subspan(1);
  inverse_shape = {count};
  format = KeyFormat(dtype, element_count(slice_shape, "x"), false);
}

bool UniquePlan::is_packed() const {
  if (count == 0 || format.item_bytes == 0) return true;
  const Dims packed = row_major_strides(shape, size_of(dtype));
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] > 1 && strides[i] != packed[i]) return false;
  }
  return true;
}

Dims UniquePlan::values_shape(int64_t groups) const {
  Dims result = slice_shape;
  result.push_back(groups);
  for (size_t i = result.size() - 1; i > axis; --i) std::swap(result[i], result[i - 1]);
  return result;
}

}  // namespace tenfold
