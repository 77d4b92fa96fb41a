// Products. Exponents are added apart from the significands, so that no partial product overflows.
#include <bit>
#include <limits>
#include <numbers>

#include "mlir/schema.h"

namespace tenfold::mlir {
namespace {

// A significand is within half a binade of 1, so a product of this many is a normal float64.
constexpr int64_t kLongestSafeProduct = 2000;

using Limits = std::numeric_limits<double>;

struct Scaled {
  Term significand;
  Term exponent;
};

// The numbers that are not `is_ordinary` become 1.
Scaled split_magnitudes(const Floats& x, const Term& is_ordinary) {
  constexpr int kShift = kFloat64Bits.fraction_bits;
  constexpr auto kLeast = std::bit_cast<int64_t>(std::numbers::sqrt2 / 2);
  const Term magnitude = where(is_ordinary, x.magnitude(), std::bit_cast<int64_t>(1.0));
  const Term exponent = (magnitude - kLeast) >> kShift;
  return {view(magnitude - (exponent << kShift), DType::kFloat64), exponent};
}

// In four steps, since a power of two may be out of range when the result is not.
Term value_of(const Scaled& x) {
  const Term exponent = clamp(x.exponent, -4000, 4000);
  const Term quarter = exponent >> 2;
  const Term step = power_of_two(quarter);
  const Term last_step = power_of_two(exponent - quarter * 3);
  return x.significand * step * step * step * last_step;
}

// IREE has no float64 logarithm or exponential on all targets, so these two are series.
// Of a significand: 2 atanh(z) / ln 2.
Term logarithm(const Term& x) {
  constexpr int kLastPower = 21;
  const Term above = x + 1;
  const Term z = (x - 1) / above;
  const Term square = z * z;
  Term series = square * (1.0 / kLastPower);
  for (int power = kLastPower - 2; power > 1; power -= 2) series = (series + 1.0 / power) * square;
  return (series + 1) * z * (2 / std::numbers::ln2);
}

// Two to a power between -1/2 and 1/2.
Term exponential(const Term& x) {
  constexpr int kLastPower = 13;
  const Term y = x * std::numbers::ln2;
  Term series = y * (1.0 / kLastPower) + 1;
  for (int power = kLastPower - 1; power > 0; --power) series = series * y * (1.0 / power) + 1;
  return series;
}

// Many significands can drift out of range and back. The sum of their logarithms cannot, but is
// never exact. So the plain product stands where the two agree.
Scaled mend(const Reduction& call, const Term& significands, const Term& plain) {
  constexpr double kRounder = 0x1.8p52;  // its neighbours are the integers
  const Term total = add_precisely(call, kSum, logarithm(significands));
  const Term whole = (total + kRounder) - kRounder;
  const Term estimate = exponential(total - whole);
  const Term exponent = cast(whole, DType::kInt64);
  const Term scaled = value_of({plain, exponent * -1});
  return {where(abs(scaled - estimate) < 0x1p-44, scaled, estimate), exponent};
}

}  // namespace

Results multiply(const Schema& schema, const Reduction& call) {
  if (!is_inexact(call.dtype)) return wrap_around(schema, call);
  const Floats x = with_bits(schema.before(call.skipping(call.wide(), 1)));
  const Term is_finite = x.magnitude() < kFloat64Bits.top;
  const Term is_normal = x.magnitude() > (int64_t{1} << kFloat64Bits.fraction_bits) - 1;
  const Term is_ordinary = is_finite & is_normal;

  const Scaled parts = split_magnitudes(x, is_ordinary);
  Scaled product{call.reduce(schema.reduction, parts.significand),
                 call.reduce(kSum, parts.exponent)};
  if (call.may_be_longer_than(kLongestSafeProduct)) {
    const Scaled mended = mend(call, parts.significand, product.significand);
    product = {mended.significand, mended.exponent + product.exponent};
  }

  // The signs, zeros, infinities and NaNs have a product of their own, which multiplies the rest
  // last.
  const Term sign = cast((x.bits >> 63) | 1, DType::kFloat64);
  const Term unbounded = where(x.is_nan(), Limits::quiet_NaN(), sign * Limits::infinity());
  const Term special = where(is_finite, sign * 0, unbounded);
  const Term rest = call.reduce(schema.reduction, where(is_ordinary, sign, special));
  const Term ordinary = rest * value_of(product);
  return {narrow(where(equal(abs(rest), 1), ordinary, rest), call.dtype)};
}

}  // namespace tenfold::mlir
