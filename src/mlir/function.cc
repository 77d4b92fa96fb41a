#include "mlir/function.h"

#include "core/layout.h"

namespace tenfold::mlir {
namespace {

struct ElementType {
  std::string_view name;  // empty if no module has this type
  int scalar_type = 0;    // torch's number for it
  bool is_input = false;
};

ElementType element_type(DType dtype) {
  switch (dtype) {
    case DType::kFloat16:
      return {.name = "f16", .scalar_type = 5, .is_input = true};
    case DType::kBFloat16:
      return {.name = "bf16", .scalar_type = 15, .is_input = true};
    case DType::kFloat32:
      return {.name = "f32", .scalar_type = 6, .is_input = true};
    case DType::kFloat64:
      return {.name = "f64", .scalar_type = 7, .is_input = true};
    case DType::kInt32:
      return {.name = "si32", .scalar_type = 3, .is_input = true};
    case DType::kInt64:
      return {.name = "si64", .scalar_type = 4, .is_input = true};
    case DType::kBool:
      return {.name = "i1", .scalar_type = 11};
    // These two have the signed types' numbers, since IREE aborts on uint64's. It takes the sign
    // from the result's type.
    case DType::kUInt32:
      return {.name = "ui32", .scalar_type = 3};
    case DType::kUInt64:
      return {.name = "ui64", .scalar_type = 4};
    case DType::kInt8:
    case DType::kInt16:
    case DType::kUInt8:
    case DType::kUInt16:
    case DType::kFloat8E4M3FN:
    case DType::kFloat8E5M2:
    case DType::kComplex64:
    case DType::kComplex128:
      break;
  }
  return {.name = ""};
}

std::string tensor_type(DType dtype, const Dims& shape) {
  std::string text = "!torch.vtensor<[";
  for (size_t i = 0; i < shape.size(); ++i) {
    text.append(i > 0 ? "," : "").append(shape[i] == kDynamic ? "?" : std::to_string(shape[i]));
  }
  return text.append("],").append(element_type(dtype).name).append(">");
}

std::string joined(const std::vector<Value>& values, std::string Value::*part) {
  std::string text;
  for (const Value& value : values) text.append(text.empty() ? "" : ", ").append(value.*part);
  return text;
}

}  // namespace

void check_input_dtype(DType dtype) {
  check_dtype(dtype, "dtype");
  if (element_type(dtype).is_input) return;
  std::string message = "dtype: expected one of ";
  for (const DTypeInfo& entry : kDTypes) {
    if (element_type(entry.dtype).is_input) message.append(entry.name).append(", ");
  }
  throw Error(ErrorCode::kInvalidType, message.append("got ").append(info(dtype).name));
}

Dims permuted(const Dims& shape, const Dims& order) {
  Dims result;
  for (const int64_t axis : order) result.push_back(shape[axis]);
  return result;
}

Function::Function(DType dtype, const Dims& shape)
    : argument_{{"%x", tensor_type(dtype, shape)}, dtype, shape} {}

Value Function::integer(int64_t value) {
  const std::string digits = std::to_string(value);
  return constant("int" + digits, "int", " " + digits);
}

Value Function::scalar_type(DType dtype) { return integer(element_type(dtype).scalar_type); }

Value Function::sizes(const TensorValue& x, const Dims& axes) {
  std::vector<Value> items;
  for (const int64_t axis : axes) {
    items.push_back(x.shape[axis] == kDynamic
                        ? define("aten.size.int", {x, integer(axis)}, "!torch.int")
                        : integer(x.shape[axis]));
  }
  return list(items);
}

Value Function::list(const Dims& values) {
  std::vector<Value> items;
  for (const int64_t value : values) items.push_back(integer(value));
  return list(items);
}

Value Function::list(const std::vector<Value>& integers) {
  return define("prim.ListConstruct", integers, "!torch.list<int>");
}

TensorValue Function::apply(std::string_view op, const std::vector<Value>& operands, DType dtype,
                            const Dims& shape) {
  return {define(op, operands, tensor_type(dtype, shape)), dtype, shape};
}

TensorValue Function::map(std::string_view op, const TensorValue& x, std::vector<Value> others) {
  others.insert(others.begin(), x);
  return apply(op, others, x.dtype, x.shape);
}

TensorValue Function::convert(const TensorValue& x, DType dtype) {
  if (dtype == x.dtype) return x;
  return apply("aten.to.dtype", {x, scalar_type(dtype), no(), no(), none()}, dtype, x.shape);
}

TensorValue Function::permute(const TensorValue& x, const Dims& order) {
  if (std::ranges::is_sorted(order)) return x;
  return apply("aten.permute", {x, list(order)}, x.dtype, permuted(x.shape, order));
}

TensorValue Function::unsqueeze(const TensorValue& x, size_t axis) {
  Dims shape = x.shape;
  shape.push_back(1);
  for (size_t i = x.shape.size(); i > axis; --i) std::swap(shape[i], shape[i - 1]);
  return apply("aten.unsqueeze", {x, integer(static_cast<int64_t>(axis))}, x.dtype, shape);
}

std::string Function::module_returning(const Value& result) const {
  std::string text = "module {\n  func.func @main(" + argument_.name + ": " + argument_.type +
                     ") -> " + result.type + " {\n";
  for (const auto& [name, line] : constants_) text += line;
  return text + body_ + "    return " + result.name + " : " + result.type + "\n  }\n}\n";
}

Value Function::constant(const std::string& name, const std::string& kind,
                         const std::string& literal) {
  constants_[name] = "    %" + name + " = torch.constant." + kind + literal + "\n";
  return {"%" + name, "!torch." + kind};
}

Value Function::define(std::string_view op, const std::vector<Value>& operands,
                       const std::string& type) {
  const std::string name = std::string("%").append(std::to_string(defined_++));
  std::string types = joined(operands, &Value::type);
  if (op.starts_with("prim.")) types = "(" + types + ")";  // these are written as function types
  body_ += "    " + name + " = torch." + std::string(op) + " " + joined(operands, &Value::name) +
           " : " + types + " -> " + type + "\n";
  return {name, type};
}

}  // namespace tenfold::mlir
