#include "mlir/function.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace tenfold::mlir {
namespace {

struct ElementType {
  std::string_view name;  // empty if no module has this type
  int scalar_type = 0;    // torch's number for it
};

ElementType element_type(DType dtype) {
  switch (dtype) {
    case DType::kFloat16:
      return {"f16", 5};
    case DType::kBFloat16:
      return {"bf16", 15};
    case DType::kFloat32:
      return {"f32", 6};
    case DType::kFloat64:
      return {"f64", 7};
    case DType::kBool:
      return {"i1", 11};
    case DType::kInt8:
      return {"si8", 1};
    case DType::kInt16:
      return {"si16", 2};
    case DType::kInt32:
      return {"si32", 3};
    case DType::kInt64:
      return {"si64", 4};
    // These have the signed types' numbers, since IREE aborts on their own. It takes the sign from
    // the result's type.
    case DType::kUInt8:
      return {"ui8", 1};
    case DType::kUInt16:
      return {"ui16", 2};
    case DType::kUInt32:
      return {"ui32", 3};
    case DType::kUInt64:
      return {"ui64", 4};
    case DType::kFloat8E4M3FN:
    case DType::kFloat8E5M2:
    case DType::kComplex64:
    case DType::kComplex128:
      break;
  }
  return {""};
}

std::string tensor_type(DType dtype, const Dims& shape) {
  std::string text = "!torch.vtensor<[";
  for (size_t i = 0; i < shape.size(); ++i) {
    text.append(i > 0 ? "," : "").append(shape[i] == kDynamic ? "?" : std::to_string(shape[i]));
  }
  return text.append("],").append(element_type(dtype).name).append(">");
}

template <class Values>
std::string joined(const Values& values, std::string Value::*part) {
  std::string text;
  for (const Value& value : values) text.append(text.empty() ? "" : ", ").append(value.*part);
  return text;
}

// MLIR reads this as a float's bits, so it is exact and needs no word for NaN.
std::string hexadecimal(int64_t bits) {
  std::array<char, 16> digits{};
  char* const first = digits.data();
  char* const end =
      std::to_chars(first, first + digits.size(), static_cast<uint64_t>(bits), 16).ptr;
  return std::string("0x").append(first, end);
}

// Unless it is told not to, IREE turns float64 into float32, and views of the bits then overrun.
// With static sizes that does not compile. With a dynamic one, this stops the run. It uses that
// size, since a test of constants would be folded before their type changed.
std::string float64_guard(const Term& x) {
  const auto* dynamic = std::ranges::find(x.shape, kDynamic);
  if (dynamic == x.shape.end()) return "";
  return "    %axis = torch.constant.int " + std::to_string(dynamic - x.shape.begin()) +
         "\n    %size = torch.aten.size.int %x, %axis : " + x.type + R"(, !torch.int -> !torch.int
    %factor = torch.constant.float 1.000000000001
    %some = torch.aten.add.float_int %factor, %size : !torch.float, !torch.int -> !torch.float
    %more = torch.aten.mul.float %some, %factor : !torch.float, !torch.float -> !torch.float
    %is_float64 = torch.aten.gt.float %more, %some : !torch.float, !torch.float -> !torch.bool
    torch.runtime.assert %is_float64, "compile this module with the flags in its first line"
)";
}

}  // namespace

bool has_element_type(DType dtype) { return !element_type(dtype).name.empty(); }

Term Function::argument(DType dtype, const Dims& shape) {
  argument_ = {{"%x", tensor_type(dtype, shape)}, this, dtype, shape};
  return argument_;
}

Value Function::integer(int64_t value) {
  const std::string digits = std::to_string(value);
  return constant("int" + digits, "int", " " + digits);
}

Value Function::scalar_type(DType dtype) { return integer(element_type(dtype).scalar_type); }

Value Function::size(const Term& x, int64_t axis) {
  if (x.shape[axis] != kDynamic) return integer(x.shape[axis]);
  return define("aten.size.int", {x, integer(axis)}, "!torch.int");
}

Value Function::sizes(const Term& x, const Dims& axes) {
  std::vector<Value> items;
  for (const int64_t axis : axes) items.push_back(size(x, axis));
  return list(items);
}

Value Function::count(const Term& x, const Dims& axes) {
  Value product = size(x, axes[0]);
  for (size_t i = 1; i < axes.size(); ++i) {
    product = define("aten.mul.int", {product, size(x, axes[i])}, "!torch.int");
  }
  return product;
}

Value Function::list(const Dims& values) {
  std::vector<Value> items;
  for (const int64_t value : values) items.push_back(integer(value));
  return list(items);
}

Value Function::list(const std::vector<Value>& integers) {
  return define("prim.ListConstruct", integers, "!torch.list<int>");
}

Term Function::literal(DType dtype, int64_t bits) {
  const std::string number = is_inexact(dtype) ? hexadecimal(bits) : std::to_string(bits);
  const std::string type = tensor_type(dtype, {});
  const std::string text = "vtensor.literal(dense<" + number + "> : tensor<" +
                           std::string(element_type(dtype).name) + ">) : " + type;
  return {define(text, type), this, dtype, {}};
}

Term Function::apply(std::string_view op, const std::vector<Value>& operands, DType dtype,
                     const Dims& shape) {
  return {define(op, operands, tensor_type(dtype, shape)), this, dtype, shape};
}

void Function::require(const Value& a, std::string_view comparison, int64_t b,
                       const std::string& message) {
  const Value holds = define(comparison, {a, integer(b)}, "!torch.bool");
  body_ += "    torch.runtime.assert " + holds.name + ", \"" + message + "\"\n";
}

std::string Function::module_returning(const std::vector<Term>& results) const {
  const std::string types = joined(results, &Value::type);
  std::string text = "module {\n  func.func @main(" + argument_.name + ": " + argument_.type +
                     ") -> " + (results.size() > 1 ? "(" + types + ")" : types) + "\n" +
                     // A dynamic size is never broadcast here, so it needs no test for being 1.
                     "      attributes {torch.assume_strict_symbolic_shapes} {\n";
  for (const auto& [name, line] : constants_) text += line;
  if (body_.find("f64") != std::string::npos) text += float64_guard(argument_);
  return text + body_ + "    return " + joined(results, &Value::name) + " : " + types +
         "\n  }\n}\n";
}

Value Function::constant(const std::string& name, const std::string& kind,
                         const std::string& literal) {
  constants_[name] = "    %" + name + " = torch.constant." + kind + literal + "\n";
  return {"%" + name, "!torch." + kind};
}

Value Function::define(std::string_view op, const std::vector<Value>& operands,
                       const std::string& type) {
  std::string types = joined(operands, &Value::type);
  if (op == "prim.ListConstruct") types = "(" + types + ")";  // written as a function type
  return define(
      std::string(op) + " " + joined(operands, &Value::name) + " : " + types + " -> " + type, type);
}

Value Function::define(const std::string& text, const std::string& type) {
  const auto [entry, is_new] =
      names_.try_emplace(text, std::string("%").append(std::to_string(names_.size())));
  if (is_new) body_ += "    " + entry->second + " = torch." + text + "\n";
  return {entry->second, type};
}

}  // namespace tenfold::mlir
