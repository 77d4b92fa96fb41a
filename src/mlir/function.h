// Writes one function in the torch dialect, an operation at a time.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tenfold/mlir.h"

namespace tenfold::mlir {

struct Value {
  std::string name;
  std::string type;
};

struct TensorValue : Value {
  DType dtype;
  Dims shape;
};

// Throws unless a module can take this dtype.
void check_input_dtype(DType dtype);

class Function {
 public:
  Function(DType dtype, const Dims& shape);

  const TensorValue& argument() const { return argument_; }

  Value none() { return constant("none", "none", ""); }
  Value no() { return constant("false", "bool", " false"); }
  Value integer(int64_t value);
  Value scalar_type(DType dtype);
  Value list(const Dims& values);
  Value sizes(const TensorValue& x, const Dims& axes);  // as a list

  // `op` is the name without the dialect's, such as "aten.abs".
  TensorValue apply(std::string_view op, const std::vector<Value>& operands, DType dtype,
                    const Dims& shape);
  // For an operation whose result has the type of `x`, its first operand.
  TensorValue map(std::string_view op, const TensorValue& x, std::vector<Value> others = {});

  // These two write nothing if they would change nothing.
  TensorValue convert(const TensorValue& x, DType dtype);
  TensorValue permute(const TensorValue& x, const Dims& order);

  TensorValue unsqueeze(const TensorValue& x, size_t axis);

  std::string module_returning(const Value& result) const;

 private:
  Value list(const std::vector<Value>& integers);
  Value constant(const std::string& name, const std::string& kind, const std::string& literal);
  Value define(std::string_view op, const std::vector<Value>& operands, const std::string& type);

  TensorValue argument_;
  std::map<std::string, std::string> constants_;  // by name, so that each is defined once
  std::string body_;
  int defined_ = 0;
};

// Size i of the result is size order[i] of `shape`.
Dims permuted(const Dims& shape, const Dims& order);

}  // namespace tenfold::mlir
