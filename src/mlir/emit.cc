// Checks a description of a reduction, and lays its schema out between the conversions it needs.
#include "core/layout.h"
#include "core/result.h"
#include "mlir/schema.h"

namespace tenfold::mlir {
namespace {

Dims axes_in(AxisSet set, size_t rank) {
  Dims axes;
  for (size_t i = 0; i < rank; ++i) {
    if (set[i]) axes.push_back(static_cast<int64_t>(i));
  }
  return axes;
}

// Dynamic if any size is.
int64_t count_of(const Dims& shape) {
  Dims known;
  for (const int64_t size : shape) known.push_back(size == kDynamic ? 1 : size);
  const int64_t count = element_count(known, "shape");
  return known == shape ? count : kDynamic;
}

Dims physical_order(const Input& x) {
  const Dims all = axes_in(AxisSet().set(), x.shape.size());
  if (x.permutation && !std::ranges::is_permutation(*x.permutation, all)) {
    throw Error(ErrorCode::kInvalidValue, "permutation: expected the axes " + describe(all) +
                                              " in any order, got " + describe(*x.permutation));
  }
  return x.permutation.value_or(all);
}

Dims inverse(const Dims& order) {
  Dims result = order;
  for (size_t i = 0; i < order.size(); ++i) result[order[i]] = static_cast<int64_t>(i);
  return result;
}

void check_options(const Options& options) {
  if (options.dtype || options.where || options.nan_policy != NanPolicy::kPropagate) {
    throw Error(ErrorCode::kInvalidValue, "options: emit takes no dtype, where or nan_policy");
  }
}

void check_length(const OpInfo& op, const Dims& shape, const Dims& axes) {
  const Dims sizes = permuted(shape, axes);
  if (op.results[0].of_nothing == OfNothing::kRefused && std::ranges::count(sizes, 0) > 0) {
    throw Error(ErrorCode::kInvalidValue,
                "shape: " + std::string(op.name) + " has no result for a reduced axis of size 0");
  }
}

// The dialect has no unsigned arithmetic, and narrow floats would stall.
DType arithmetic_for(DType dtype) {
  const Kind kind = is_inexact(dtype) ? Kind::kFloat : Kind::kSigned;
  return dtype_with(kind, std::max(size_of(dtype), 4)).value_or(dtype);
}

// Merges `count` axes into one.
TensorValue flatten(Function& f, const TensorValue& x, int64_t first, int64_t count) {
  if (count < 2) return x;
  const std::span<const int64_t> sizes = x.shape;
  Dims shape = sizes.first(first);
  shape.push_back(count_of(sizes.subspan(first, count)));
  for (const int64_t size : sizes.subspan(first + count)) shape.push_back(size);
  return f.apply("aten.flatten.using_ints", {x, f.integer(first), f.integer(first + count - 1)},
                 x.dtype, shape);
}

// A search takes one axis, so the reduced ones are merged. So are the kept ones: IREE holds a tile
// of extremes on the stack, and refuses one of several dimensions as too large.
TensorValue search(Function& f, const Schema& schema, const TensorValue& x, const Dims& axes,
                   const Dims& kept) {
  const DType dtype = result_dtype(schema.op, x.dtype);
  const Dims shape = permuted(x.shape, kept);
  if (x.shape.size() <= 2 && axes.size() == 1) {
    return f.apply(schema.reduction, {x, f.integer(axes[0]), f.no()}, dtype, shape);
  }
  if (std::ranges::count(shape, 0) > 0) {  // IREE crashes on merging an empty axis
    const Value none = f.none();
    return f.apply("aten.zeros", {f.sizes(x, kept), f.scalar_type(dtype), none, none, none}, dtype,
                   shape);
  }
  Dims order = kept;
  for (const int64_t axis : axes) order.push_back(axis);
  TensorValue rows = flatten(f, f.permute(x, order), std::ssize(kept), std::ssize(axes));
  rows = flatten(f, rows, 0, std::ssize(kept));
  if (kept.empty()) return search(f, schema, rows, {0}, {});
  TensorValue found = search(f, schema, rows, {1}, {0});
  if (kept.size() < 2) return found;
  return f.apply("aten.view", {found, f.sizes(x, kept)}, dtype, shape);
}

// For a result of dynamic size, which IREE's prims.prod cannot give.
TensorValue product_by_axis(Function& f, TensorValue x, const Dims& axes) {
  for (size_t i = axes.size(); i-- > 0;) {
    const int64_t axis = axes[i];
    const Dims shape = permuted(x.shape, axes_in(~AxisSet().set(axis), x.shape.size()));
    x = f.apply("aten.prod.dim_int", {x, f.integer(axis), f.no(), f.none()}, x.dtype, shape);
  }
  return x;
}

// Drops the reduced axes: not every operation can keep them.
TensorValue reduce(Function& f, const Schema& schema, TensorValue x, AxisSet reduced) {
  const size_t rank = x.shape.size();
  const Dims kept = axes_in(~reduced, rank);
  Dims axes = axes_in(reduced, rank);
  if (axes.empty()) {  // which the dialect would take for all
    x = f.unsqueeze(x, rank);
    axes.push_back(static_cast<int64_t>(rank));
  }
  if (schema.operands == Operands::kOneAxisKeepdim) return search(f, schema, x, axes, kept);
  const Dims shape = permuted(x.shape, kept);
  if (schema.reduction == "prims.prod" && count_of(shape) == kDynamic) {
    return product_by_axis(f, x, axes);
  }
  std::vector<Value> operands{x, f.list(axes)};
  if (schema.operands != Operands::kAxesDtype) operands.push_back(f.no());
  if (schema.operands != Operands::kAxesKeepdim) operands.push_back(f.none());
  return f.apply(schema.reduction, operands, x.dtype, shape);
}

}  // namespace

std::string emit(Op op, const Input& x, const Options& options) {
  const Schema& schema = schema_of(op);
  check_input_dtype(x.dtype);
  check_options(options);
  count_of(x.shape);  // refuses a negative or huge size
  const Dims order = physical_order(x);
  const AxisSet reduced = reduced_axes(x.shape, options);
  const Dims axes = axes_in(reduced, x.shape.size());
  check_length(info(op), x.shape, axes);
  const DType dtype = result_dtype(op, x.dtype);

  Function f(x.dtype, permuted(x.shape, order));
  TensorValue value = f.permute(f.argument(), inverse(order));
  if (info(op).results[0].field != Field::kIndex) value = f.convert(value, arithmetic_for(dtype));
  value = schema.after(f, reduce(f, schema, schema.before(f, value), reduced));
  value = f.convert(value, dtype);
  if (shape_after(x.shape, reduced, options) != value.shape) {
    for (const int64_t axis : axes) value = f.unsqueeze(value, axis);
  }
  return f.module_returning(value);
}

}  // namespace tenfold::mlir
