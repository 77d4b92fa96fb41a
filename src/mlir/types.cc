#include "mlir/types.h"

#include "core/integer_range.h"
#include "core/layout.h"
#include "core/result.h"
#include "mlir/function.h"

namespace tenfold::mlir {
namespace {

bool is_result(DType dtype) { return has_element_type(dtype) && dtype != DType::kBool; }

bool is_input(DType dtype) {
  return is_result(dtype) && (kind_of(dtype) != Kind::kUnsigned || size_of(dtype) < 4);
}

void check_among(bool (*is_allowed)(DType), DType dtype, const std::string& name) {
  check_dtype(dtype, name);
  if (is_allowed(dtype)) return;
  std::string message = name + ": expected one of ";
  for (const DTypeInfo& entry : kDTypes) {
    if (is_allowed(entry.dtype)) message.append(entry.name).append(", ");
  }
  throw Error(ErrorCode::kInvalidType, message.append("got ").append(info(dtype).name));
}

[[noreturn]] void refuse(DType result, const std::string& value) {
  throw Error(ErrorCode::kInvalidType,
              "result_dtype: " + std::string(info(result).name) + " cannot hold " + value);
}

}  // namespace

void check_input_dtype(DType dtype) { check_among(is_input, dtype, "dtype"); }

void check_result_dtype(Op op, DType input, DType result, bool omits_nans) {
  check_among(is_result, result, "result_dtype");
  const Field field = info(op).results[0].field;
  const IntegerRange room = integers_of(result);
  if (field == Field::kIndex && omits_nans && !room.contains(-1)) refuse(result, "the index -1");

  const DType natural = result_dtype(op, input);
  if (is_extreme(info(op)) && !is_inexact(natural) && !room.contains(integers_of(natural))) {
    refuse(result, "every " + std::string(info(natural).name) + " that " +
                       std::string(info(op).name) + " could find");
  }
}

}  // namespace tenfold::mlir
