#include "ops/partial/subject.h"

#include <string>

#include "ops/blanks.h"
#include "ops/call.h"
#include "ops/groups.h"

namespace tenfold::partial {
namespace {

// As bits, since a NaN equals nothing.
std::optional<Element> fill_of(const Subject& subject) {
  if (!subject.options.fill_value) return std::nullopt;
  const size_t last = info(subject.op).results.size() - 1;
  const size_t filled = info(subject.op).takes_fill(0) ? 0 : last;
  if (!info(subject.op).takes_fill(filled)) return Element();
  return fill_as(subject.result(filled), *subject.options.fill_value);
}

}  // namespace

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
  if (given.is_grouped()) {
    throw Error(ErrorCode::kInvalidValue,
                std::string(grouping_name(given)) +
                    ": expected it with each block, in update(), and only `groups` here");
  }
  if (narrows_indices(given))
    throw Error(ErrorCode::kInvalidValue, "index_dtype: a Partial does not take this option");
  if (given.groups && op == Op::kHashOrdered) {
    throw Error(ErrorCode::kInvalidValue,
                "groups: expected none for an ordered hash, as a block does not know where its "
                "elements come in their groups");
  }
  const Box all = Box::all_of(shape);
  const AxisSet named = reduced_axes(shape, given);
  for (size_t i = 0; i < shape.size(); ++i) reduced[i] = named[i];
  slice = all.along(reduced);

  // A call with arrays that stand in for the blocks' own checks the rest. It reads no element.
  const std::vector<int64_t> no_strides(shape.size());
  Options posed = given;
  if (given.weights) posed.weights = {this, given.weights->dtype};
  if (given.groups)
    posed.by = {this, DType::kInt64, slice.sizes, std::span(no_strides).first(slice.sizes.size())};
  Call::check(op, {this, input, shape, no_strides}, posed);

  options.axes = list_of(reduced, shape.size());
  options.groups = given.groups;
  options.fill_value = given.fill_value;
  outputs = outputs_of(all, 0, given.groups.value_or(0));
  outputs.count();  // refuses too many
  options.keepdims = given.keepdims || given.out_shape.has_value();
  if (info(op).takes(Option::kDtype)) options.dtype = result_dtype(op, input, given);
  if (given.weights) options.weights = View{.dtype = DType::kFloat64};
  options.nan_policy = given.nan_policy;
  options.correction = given.correction;
  // Sums and means are exact anyway, and so are integer results.
  options.exact = given.exact && addend_of(op) != Addend::kItself && is_inexact(result());
}

Box Subject::outputs_of(const Box& part, int64_t first_group, int64_t groups) const {
  Box box = part.along(~reduced);
  if (!options.groups) return box;
  box.corner.insert(box.corner.begin() + options.axes.list()[0], first_group);
  box.sizes.insert(box.sizes.begin() + options.axes.list()[0], groups);
  return box;
}

Dims Subject::result_shape() const {
  Options grouped = options;
  if (options.groups) grouped.by = View();
  return shape_after(shape, reduced, grouped, options.groups.value_or(0));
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
  expect(options.groups == other.options.groups, "groups");
  expect(options.weights.has_value() == other.options.weights.has_value(), "use of weights");
  expect(fill_of(*this) == fill_of(other), "fill_value");
}

}  // namespace tenfold::partial
