#include "mlir/schema.h"

namespace tenfold::mlir {
namespace {

Term same(const Term& x) { return x; }
Term square(const Term& x) { return x * x; }
Term zeros_to_ones(const Term& x) { return where(unequal(x, 0), x, 1); }

constexpr auto kSchemas = std::to_array<Schema>({
    {Op::kSum, add_up, same, kSum, same},
    {Op::kProd, multiply, same, kProduct, same},
    {Op::kMin, find_extreme, same, kMin, same},
    {Op::kMax, find_extreme, same, kMax, same},
    {Op::kAbsMax, find_magnitude, abs, kMax, same},
    {Op::kMean, add_up, same, kMean, same},
    {Op::kNorm1, add_up, abs, kSum, same},
    {Op::kNorm2, add_up, square, kSum, sqrt},
    {Op::kProdNonzero, multiply, zeros_to_ones, kProduct, same},
    {Op::kArgMin, find_index, same, kArgMin, same},
    {Op::kArgMax, find_index, same, kArgMax, same},
    {Op::kMinWithIndex, find_index, same, kArgMin, same},
    {Op::kMaxWithIndex, find_index, same, kArgMax, same},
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
