#include "ops/partial/subject.h"

#include <string>

#include "ops/call.h"
#include "ops/groups.h"

namespace tenfold::partial {

Box Box::all_of(std::span<const int64_t> shape) {
  return {std::vector<int64_t>(shape.size()), {shape.begin(), shape.end()}};
}

bool Box::fits_in(std::span<const int64_t> shape) const {
  for (size_t i = 0; i < shape.size(); ++i) {
    if (sizes[i] < 0 || corner[i] < 0 || corner[i] > shape[i] - sizes[i]) return false;
  }
  return true;
}

Box Box::along(AxisSet axes) const {
  Box part;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (!axes[i]) continue;
    part.corner.push_back(corner[i]);
    part.sizes.push_back(sizes[i]);
  }
  return part;
}

Embedding::Embedding(const Box& box, std::span<const int64_t> shape) {
  const Dims strides = row_major_strides(shape, 1);
  for (size_t i = 0; i < shape.size(); ++i) {
    origin_ += box.corner[i] * strides[i];
    if (box.sizes[i] > 1) axes_.add(box.sizes[i], 0, 0, strides[i]);
  }
  axes_.fold();
}

Subject::Subject(Op operation, const Dims& whole, DType dtype, const Options& given)
    : op(operation), shape(whole), input(dtype) {
  element_count(shape, "shape");
  check_dtype(input, "dtype");
  if (given.where || given.invert_where) {
    throw Error(ErrorCode::kInvalidValue, "where: expected a mask with each block, in update()");
  }
  const char* extra = given.weights            ? "weights"
                      : given.is_grouped()     ? grouping_name(given)
                      : narrows_indices(given) ? "index_dtype"
                                               : nullptr;
  if (extra != nullptr) {
    throw Error(ErrorCode::kInvalidValue,
                std::string(extra) + ": a Partial does not take this option");
  }
  const Box all = Box::all_of(shape);
  const std::vector<int64_t> no_strides(shape.size());
  Call::check(op, {this, input, shape, no_strides}, given);  // which reads no element

  const AxisSet named = reduced_axes(shape, given);
  for (size_t i = 0; i < shape.size(); ++i) reduced[i] = named[i];
  outputs = all.along(~reduced);
  slice = all.along(reduced);
  options.axes = list_of(reduced, shape.size());
  options.keepdims = given.keepdims || given.out_shape.has_value();
  if (info(op).takes(Option::kDtype)) options.dtype = result_dtype(op, input, given);
  options.nan_policy = given.nan_policy;
  options.correction = given.correction;
  // Sums and means are exact anyway, and so are integer results.
  options.exact = given.exact && addend_of(op) != Addend::kItself && is_inexact(result());
}

void Subject::expect_same(const Subject& other) const {
  const auto expect = [](bool same, const char* what) {
    if (same) return;
    throw Error(ErrorCode::kInvalidValue,
                std::string("other: expected a Partial with the same ") + what);
  };
  expect(op == other.op, "operation");
  expect(shape == other.shape, "shape");
  expect(input == other.input, "dtype");
  expect(reduced == other.reduced, "axes");
  expect(options.keepdims == other.options.keepdims, "keepdims");
  expect(options.dtype == other.options.dtype, "result dtype");
  expect(options.nan_policy == other.options.nan_policy, "nan_policy");
  expect(options.correction == other.options.correction, "correction");
  expect(options.exact == other.options.exact, "exact");
}

}  // namespace tenfold::partial
