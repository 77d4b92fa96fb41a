#include "mlir/schema.h"

namespace tenfold::mlir {
namespace {

using enum Operands;

TensorValue same(Function& /*f*/, const TensorValue& x) { return x; }
TensorValue magnitude(Function& f, const TensorValue& x) { return f.map("aten.abs", x); }
TensorValue square(Function& f, const TensorValue& x) { return f.map("aten.mul.Tensor", x, {x}); }
TensorValue root(Function& f, const TensorValue& x) { return f.map("aten.sqrt", x); }

// `x` where it compares so with `bound`, and `other` elsewhere.
TensorValue keep_if(Function& f, const TensorValue& x, std::string_view comparison, int64_t bound,
                    int64_t other) {
  const TensorValue mask = f.apply(comparison, {x, f.integer(bound)}, DType::kBool, x.shape);
  return f.apply("aten.where.ScalarOther", {mask, x, f.integer(other)}, x.dtype, x.shape);
}

TensorValue zeros_to_ones(Function& f, const TensorValue& x) {
  return keep_if(f, x, "aten.ne.Scalar", 0, 1);
}

TensorValue shift_integers(Function& f, const TensorValue& x, int64_t by) {
  return is_inexact(x.dtype) ? x : f.map("aten.add.Scalar", x, {f.integer(by), f.integer(1)});
}

// The least integer's magnitude wraps to a negative number. One less wraps back, to the greatest.
TensorValue ordered_magnitude(Function& f, const TensorValue& x) {
  return shift_integers(f, magnitude(f, x), -1);
}

// The greatest of nothing is the type's far end, where absmax gives 0.
TensorValue greatest_magnitude(Function& f, const TensorValue& x) {
  if (is_inexact(x.dtype)) return f.map("aten.relu", x);
  return shift_integers(f, keep_if(f, x, "aten.ge.Scalar", 0, -1), 1);
}

constexpr auto kSchemas = std::to_array<Schema>({
    {Op::kSum, same, "aten.sum.dim_IntList", kAxesKeepdimDtype, same},
    {Op::kProd, same, "prims.prod", kAxesDtype, same},
    {Op::kMin, same, "aten.amin", kAxesKeepdim, same},
    {Op::kMax, same, "aten.amax", kAxesKeepdim, same},
    {Op::kAbsMax, ordered_magnitude, "aten.amax", kAxesKeepdim, greatest_magnitude},
    {Op::kMean, same, "aten.mean.dim", kAxesKeepdimDtype, same},
    {Op::kNorm1, magnitude, "aten.sum.dim_IntList", kAxesKeepdimDtype, same},
    {Op::kNorm2, square, "aten.sum.dim_IntList", kAxesKeepdimDtype, root},
    {Op::kProdNonzero, zeros_to_ones, "prims.prod", kAxesDtype, same},
    {Op::kArgMin, same, "aten.argmin", kOneAxisKeepdim, same},
    {Op::kArgMax, same, "aten.argmax", kOneAxisKeepdim, same},
});

[[noreturn]] void refuse_op(std::string_view got) {
  std::string message = "op: expected one of ";
  for (const Schema& schema : kSchemas) {
    const OpInfo& op = info(schema.op);
    message.append(op.name);
    if (!op.cudnn_mode.empty()) message.append(" (").append(op.cudnn_mode).append(")");
    message.append(", ");
  }
  throw Error(ErrorCode::kInvalidValue, message.append("got '").append(got).append("'"));
}

}  // namespace

const Schema& schema_of(Op op) {
  const auto* found = std::ranges::find(kSchemas, op, &Schema::op);
  if (found == kSchemas.end()) refuse_op(info(op).name);
  return *found;
}

Op op_named(std::string_view name) {
  for (const Schema& schema : kSchemas) {
    if (info(schema.op).name == name) return schema.op;
  }
  try {
    return cudnn_mode(name);
  } catch (const Error&) {
    refuse_op(name);  // with the functions' names too
  }
}

}  // namespace tenfold::mlir
