// Writes one function in the torch dialect, an operation at a time.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tenfold/mlir.h"

namespace tenfold::mlir {

class Function;

struct Value {
  std::string name;
  std::string type;
};

// A tensor in a function.
struct Term : Value {
  Function* function;
  DType dtype;
  Dims shape;
};

class Function {
 public:
  Term argument(DType dtype, const Dims& shape);

  Value none() { return constant("none", "none", ""); }
  Value no() { return constant("false", "bool", " false"); }
  Value integer(int64_t value);
  Value scalar_type(DType dtype);
  Value list(const Dims& values);
  Value size(const Term& x, int64_t axis);
  Value sizes(const Term& x, const Dims& axes);  // as a list
  Value count(const Term& x, const Dims& axes);  // their product

  // A tensor with no axes. `bits` are those of a float, or else the integer itself.
  Term literal(DType dtype, int64_t bits);

  // `op` is the name without the dialect's, such as "aten.abs". A repeated call writes nothing.
  Term apply(std::string_view op, const std::vector<Value>& operands, DType dtype,
             const Dims& shape);

  // Makes a run fail, unless `a` compares so with `b`.
  void require(const Value& a, std::string_view comparison, int64_t b, const std::string& message);

  std::string module_returning(const std::vector<Term>& results) const;

 private:
  Value list(const std::vector<Value>& integers);
  Value constant(const std::string& name, const std::string& kind, const std::string& literal);
  Value define(std::string_view op, const std::vector<Value>& operands, const std::string& type);
  Value define(const std::string& text, const std::string& type);

  Term argument_{};
  std::map<std::string, std::string> constants_;  // by name, so that each is defined once
  std::map<std::string, std::string> names_;      // of the other values, by their definitions
  std::string body_;
};

// Whether the dialect, as IREE takes it, has this type.
bool has_element_type(DType dtype);

}  // namespace tenfold::mlir
