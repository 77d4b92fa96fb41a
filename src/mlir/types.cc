#include "mlir/types.h"

#include <limits>

#include "core/float_format.h"
#include "core/layout.h"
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

// The bits of the integers that it holds exactly, without their sign.
int digits_of(DType dtype) {
  if (is_inexact(dtype)) return float_bits(dtype)->fraction_bits + 1;
  return 8 * size_of(dtype) - (kind_of(dtype) == Kind::kSigned ? 1 : 0);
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
  const bool is_unsigned = kind_of(result) == Kind::kUnsigned;
  if (field == Field::kIndex && omits_nans && is_unsigned) refuse(result, "the index -1");

  const DType natural = result_dtype(op, input);
  const bool is_extreme = field == Field::kMin || field == Field::kMax || field == Field::kAbsMax ||
                          field == Field::kFound;
  if (!is_extreme || is_inexact(natural)) return;
  if (digits_of(result) < digits_of(natural) ||
      (is_unsigned && kind_of(natural) == Kind::kSigned)) {
    refuse(result, "every " + std::string(info(natural).name) + " that " +
                       std::string(info(op).name) + " could find");
  }
}

int64_t largest_count(DType dtype) {
  return std::numeric_limits<int64_t>::max() >> std::max(63 - digits_of(dtype), 0);
}

}  // namespace tenfold::mlir
