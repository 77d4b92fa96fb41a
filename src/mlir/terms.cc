#include "mlir/terms.h"

#include <bit>

#include "core/layout.h"

namespace tenfold::mlir {
namespace {

Dims broadcast(const Dims& a, const Dims& b) {
  if (a.size() < b.size()) return broadcast(b, a);
  Dims shape = a;
  const size_t first = a.size() - b.size();
  for (size_t i = 0; i < b.size(); ++i) {
    if (b[i] != 1) shape[first + i] = b[i];
  }
  return shape;
}

Term binary(std::string_view op, const Term& a, const Operand& operand, DType dtype) {
  const Term b = operand.beside(a);
  std::vector<Value> operands{a, b};
  // These two take a factor for `b`.
  if (op == "add" || op == "sub") operands.push_back(a.function->integer(1));
  return a.function->apply("aten." + std::string(op) + ".Tensor", operands, dtype,
                           broadcast(a.shape, b.shape));
}

Term binary(std::string_view op, const Term& a, const Operand& b) {
  return binary(op, a, b, a.dtype);
}

}  // namespace

Term Operand::beside(const Term& other) const {
  if (term() != nullptr) return *term();
  const auto* integer = std::get_if<int64_t>(&value_);
  if (!is_inexact(other.dtype)) return other.function->literal(other.dtype, *integer);
  const double real = integer != nullptr ? static_cast<double>(*integer) : std::get<double>(value_);
  return other.function->literal(other.dtype, std::bit_cast<int64_t>(real));
}

Term operator+(const Term& a, const Operand& b) { return binary("add", a, b); }
Term operator-(const Term& a, const Operand& b) { return binary("sub", a, b); }
Term operator*(const Term& a, const Operand& b) { return binary("mul", a, b); }
Term operator/(const Term& a, const Operand& b) { return binary("div", a, b); }
Term operator&(const Term& a, const Operand& b) { return binary("bitwise_and", a, b); }
Term operator|(const Term& a, const Operand& b) { return binary("bitwise_or", a, b); }
Term operator^(const Term& a, const Operand& b) { return binary("bitwise_xor", a, b); }
Term operator<<(const Term& a, const Operand& b) { return binary("bitwise_left_shift", a, b); }
Term operator>>(const Term& a, const Operand& b) { return binary("bitwise_right_shift", a, b); }
Term operator<(const Term& a, const Operand& b) { return binary("lt", a, b, DType::kBool); }
Term operator>(const Term& a, const Operand& b) { return binary("gt", a, b, DType::kBool); }
Term equal(const Term& a, const Operand& b) { return binary("eq", a, b, DType::kBool); }
Term unequal(const Term& a, const Operand& b) { return binary("ne", a, b, DType::kBool); }
Term abs(const Term& x) { return x.function->apply("aten.abs", {x}, x.dtype, x.shape); }
Term sqrt(const Term& x) { return x.function->apply("aten.sqrt", {x}, x.dtype, x.shape); }

Term clamp(const Term& x, int64_t low, int64_t high) {
  const Term raised = where(x < low, low, x);
  return where(raised > high, high, raised);
}

Term where(const Term& condition, const Operand& yes, const Operand& no) {
  const Term& model = yes.term() != nullptr ? *yes.term() : *no.term();
  const Term a = yes.beside(model);
  const Term b = no.beside(model);
  return condition.function->apply("aten.where.self", {condition, a, b}, model.dtype,
                                   broadcast(condition.shape, broadcast(a.shape, b.shape)));
}

Term cast(const Term& x, DType dtype) {
  if (dtype == x.dtype) return x;
  Function& f = *x.function;
  const auto to = [&f](const Term& from, DType type) {
    if (type == from.dtype) return from;
    return f.apply("aten.to.dtype", {from, f.scalar_type(type), f.no(), f.no(), f.none()}, type,
                   from.shape);
  };
  // The dialect has no unsigned arithmetic, so such a type only labels the bits of a signed one.
  if (kind_of(x.dtype) == Kind::kUnsigned) {
    const Term bits = to(x, signed_like(x.dtype));
    if (size_of(dtype) <= size_of(x.dtype) && !is_inexact(dtype)) return cast(bits, dtype);
    const DType wider = size_of(x.dtype) < 4 ? DType::kInt32 : DType::kInt64;
    return cast(to(bits, wider) & ((int64_t{1} << 8 * size_of(x.dtype)) - 1), dtype);
  }
  return to(kind_of(dtype) == Kind::kUnsigned ? to(x, signed_like(dtype)) : x, dtype);
}

Term view(const Term& x, DType dtype) {
  Function& f = *x.function;
  if (!x.shape.empty())
    return f.apply("aten.view.dtype", {x, f.scalar_type(dtype)}, dtype, x.shape);
  // IREE crashes on a view of a tensor with no axes.
  return f.apply("aten.squeeze.dim", {view(unsqueeze(x, 0), dtype), f.integer(0)}, dtype, {});
}

Term permute(const Term& x, const Dims& order) {
  if (std::ranges::is_sorted(order)) return x;
  Function& f = *x.function;
  return f.apply("aten.permute", {x, f.list(order)}, x.dtype, permuted(x.shape, order));
}

Term unsqueeze(const Term& x, size_t axis) {
  Dims shape = x.shape;
  shape.push_back(1);
  for (size_t i = x.shape.size(); i > axis; --i) std::swap(shape[i], shape[i - 1]);
  Function& f = *x.function;
  return f.apply("aten.unsqueeze", {x, f.integer(static_cast<int64_t>(axis))}, x.dtype, shape);
}

Term flatten(const Term& x, int64_t first, int64_t count) {
  if (count < 2) return x;
  const std::span<const int64_t> sizes = x.shape;
  Dims shape = sizes.first(first);
  shape.push_back(count_of(sizes.subspan(first, count)));
  for (const int64_t size : sizes.subspan(first + count)) shape.push_back(size);
  Function& f = *x.function;
  return f.apply("aten.flatten.using_ints", {x, f.integer(first), f.integer(first + count - 1)},
                 x.dtype, shape);
}

Dims permuted(const Dims& shape, const Dims& order) {
  Dims result;
  for (const int64_t axis : order) result.push_back(shape[axis]);
  return result;
}

int64_t count_of(const Dims& shape) {
  Dims known;
  for (const int64_t size : shape) known.push_back(size == kDynamic ? 1 : size);
  const int64_t count = element_count(known, "shape");
  return known == shape ? count : kDynamic;
}

}  // namespace tenfold::mlir
