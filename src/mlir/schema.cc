#include "mlir/schema.h"

#include "core/operations.h"

namespace tenfold::mlir {
namespace {

Term square(const Term& x) { return x * x; }
Term zeros_to_ones(const Term& x) { return where(unequal(x, 0), x, 1); }

// A search has none of its own: it is its extreme's, with find_index as the method.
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
});

std::optional<Schema> find_schema(Op op) {
  const std::optional<Op> extreme = operation(op).seeks;
  const auto* found = std::ranges::find(kSchemas, extreme.value_or(op), &Schema::op);
  if (found == kSchemas.end()) return std::nullopt;
  if (!extreme) return *found;
  return Schema{op, find_index, found->before, found->reduction == kMin ? kArgMin : kArgMax, same};
}

[[noreturn]] void refuse_op(std::string_view got) {
  std::string message = "op: expected one of ";
  for (const OpInfo& op : operations()) {
    if (!find_schema(op.op)) continue;
    message.append(op.name);
    if (!op.cudnn_mode.empty()) message.append(" (").append(op.cudnn_mode).append(")");
    message.append(", ");
  }
  throw Error(ErrorCode::kInvalidValue, message.append("got '").append(got).append("'"));
}

}  // namespace

Schema schema_of(Op op) {
  const std::string_view name = info(op).name;
  if (const std::optional<Schema> found = find_schema(op)) return *found;
  refuse_op(name);
}

Op op_named(std::string_view name) {
  for (const OpInfo& op : operations()) {
    if (op.name == name && find_schema(op.op)) return op.op;
  }
  try {
    return cudnn_mode(name);
  } catch (const Error&) {
    refuse_op(name);  // with the functions' names too
  }
}

}  // namespace tenfold::mlir
