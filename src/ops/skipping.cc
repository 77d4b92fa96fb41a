#include "ops/skipping.h"

#include <algorithm>
#include <string>

namespace tenfold {

void check_mask(const Operand& where, const Operand& x) {
  where.expect_beside(x, "where");
  if (where.dtype != DType::kBool) {
    throw Error(ErrorCode::kInvalidType,
                "where: expected dtype bool, got " + std::string(info(where.dtype).name));
  }
  const auto fits = [](int64_t size, int64_t wanted) { return size == 1 || size == wanted; };
  if (where.shape.size() > x.shape.size() ||
      !std::ranges::equal(where.shape, x.shape.last(where.shape.size()), fits)) {
    throw Error(ErrorCode::kInvalidValue, "where: expected a shape that broadcasts to " +
                                              describe(x.shape) + ", got " + describe(where.shape));
  }
}

void refuse_nan() {
  throw Error(ErrorCode::kInvalidValue, "x: expected no NaN, as nan_policy is 'raise'");
}

}  // namespace tenfold
