#include "mlir/reduction.h"

#include "core/result.h"

namespace tenfold::mlir {
namespace {

// A search takes one axis, so the reduced ones are merged. So are the kept ones: IREE holds a tile
// of extremes on the stack, and refuses one of several dimensions as too large.
Term search(std::string_view op, const Term& x, const Dims& axes, const Dims& kept) {
  Function& f = *x.function;
  const Dims shape = permuted(x.shape, kept);
  if (x.shape.size() <= 2 && axes.size() == 1) {
    return f.apply(op, {x, f.integer(axes[0]), f.no()}, DType::kInt64, shape);
  }
  Dims order = kept;
  for (const int64_t axis : axes) order.push_back(axis);
  Term rows = flatten(permute(x, order), std::ssize(kept), std::ssize(axes));
  rows = flatten(rows, 0, std::ssize(kept));
  if (kept.empty()) return search(op, rows, {0}, {});
  Term found = search(op, rows, {1}, {0});
  if (kept.size() < 2) return found;
  return f.apply("aten.view", {found, f.sizes(x, kept)}, DType::kInt64, shape);
}

// For a result of dynamic size, which IREE's prims.prod cannot give.
Term product_by_axis(Term x, const Dims& axes) {
  Function& f = *x.function;
  for (size_t i = axes.size(); i-- > 0;) {
    const int64_t axis = axes[i];
    const Dims shape = permuted(x.shape, list_of(~AxisSet().set(axis), x.shape.size()));
    x = f.apply("aten.prod.dim_int", {x, f.integer(axis), f.no(), f.none()}, x.dtype, shape);
  }
  return x;
}

}  // namespace

Term Reduction::skipping(const Term& y, const Operand& filler) const {
  return floats && omits_nans ? where(floats->is_nan(), filler, y) : y;
}

Term Reduction::reduce(std::string_view op, const Term& y) const {
  if (op == kArgMin || op == kArgMax) return search(op, y, axes, kept);
  const Dims shape = permuted(y.shape, kept);
  if (op == kProduct && count_of(shape) == kDynamic) return product_by_axis(y, axes);
  Function& f = *y.function;
  std::vector<Value> operands{y, f.list(axes)};
  if (op != kProduct) operands.push_back(f.no());              // keepdim
  if (op != kMin && op != kMax) operands.push_back(f.none());  // dtype
  return f.apply(op, operands, y.dtype, shape);
}

Term Reduction::spread(Term y) const {
  for (const int64_t axis : axes) y = unsqueeze(y, axis);
  return y;
}

}  // namespace tenfold::mlir
