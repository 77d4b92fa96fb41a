#include "ops/fit.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "core/float_format.h"
#include "core/integer_range.h"
#include "core/rehearsal.h"
#include "core/result.h"
#include "cpu/float_mode.h"
#include "ops/results.h"

namespace tenfold {
namespace {

[[noreturn]] void refuse(const OpInfo& op, DType dtype, WideInteger number) {
  const std::string digits = number < 0 ? std::to_string(static_cast<int64_t>(number))
                                        : std::to_string(static_cast<uint64_t>(number));
  throw Error(ErrorCode::kInvalidType, "dtype: expected a type that can hold " + digits +
                                           ", which " + std::string(op.name) + " gave, got " +
                                           std::string(info(dtype).name));
}

}  // namespace

bool may_not_fit(const OpInfo& op, DType input, DType dtype, int64_t length, bool skips,
                 size_t result) {
  IntegerRange found{0, length};
  if (op.results[result].field == Field::kIndex) {
    found = {skips ? -1 : 0, length - 1};
  } else if (is_extreme(op) && !is_inexact(input)) {
    // A float type with float32's exponent reaches past every integer.
    if (is_inexact(dtype) && FloatFormat(real_of(dtype)).bias >= 64) return false;
    found = integers_of(result_dtype(op.op, input));
  } else if (op.results[result].type_rule != TypeRule::kInt64) {
    return false;
  }
  return !integers_of(dtype).contains(found);
}

Tensor fitted(const OpInfo& op, const Tensor& result, DType dtype, const IsEmpty& is_empty,
              const Context& context) {
  const cpu::DefaultFloatMode mode;
  Tensor wide = cast_on_host(result, widest_of(result.dtype()), context);
  auto* words = static_cast<uint64_t*>(wide.data());
  const auto number_at = [words, is_signed = wide.dtype() == DType::kInt64](int64_t i) {
    return is_signed ? WideInteger{static_cast<int64_t>(words[i])} : WideInteger{words[i]};
  };
  const IntegerRange own = integers_of(result.dtype());
  const IntegerRange room = integers_of(dtype);
  std::optional<Tensor> rounded;  // for a float type, the results as they would read back
  if (is_inexact(dtype)) {
    rounded = cast_on_host(cast_on_host(wide, real_of(dtype), context), DType::kFloat64, context);
  }
  const int64_t known = is_rehearsal(context) ? 0 : wide.size();
  for (int64_t i = 0; i < known; ++i) {
    const WideInteger number = number_at(i);
    if (room.contains(number)) continue;
    if (rounded) {
      const double value = static_cast<const double*>(rounded->data())[i];
      if (std::isfinite(value) && (is_extreme(op) || static_cast<WideInteger>(value) == number)) {
        continue;
      }
    }
    const bool is_far_end = is_extreme(op) && (number == own.least || number == own.greatest);
    if (!is_far_end || !is_empty(i)) refuse(op, dtype, number);
    if (!rounded) words[i] = static_cast<uint64_t>(std::clamp(number, room.least, room.greatest));
  }
  return cast_on_host(wide, dtype, context);
}

}  // namespace tenfold
