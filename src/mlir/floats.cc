#include "mlir/floats.h"

#include <bit>
#include <cmath>

namespace tenfold::mlir {
namespace {

// The least subnormal is two to this.
int least_exponent(const FloatBits& format) { return 1 - format.bias - format.fraction_bits; }

int64_t bits_of_power(int exponent) { return std::bit_cast<int64_t>(std::ldexp(1.0, exponent)); }

}  // namespace

Term Floats::signed_magnitude() const {
  const Term sign = bits >> (8 * size_of(bits.dtype) - 1);
  return (magnitude() ^ sign) - sign;
}

Floats with_bits(const Term& values) { return {values, view(values, signed_like(values.dtype))}; }

Floats from_bits(const Term& bits, DType dtype) {
  const FloatBits format = *float_bits(dtype);
  const Term plain = where((bits & format.magnitude_mask) > format.top, format.quiet_nan, bits);
  return {view(plain, dtype), plain};
}

Term widen(const Floats& x) {
  if (x.values.dtype == DType::kFloat64) return x.values;
  // Every float16 is a normal float32.
  Term wide = cast(cast(x.values, DType::kFloat32), DType::kFloat64);
  if (x.values.dtype == DType::kFloat16) return wide;
  const FloatBits format = x.format();
  const Term magnitude = x.magnitude();
  const Term is_subnormal = (magnitude > 0) & (magnitude < int64_t{1} << format.fraction_bits);
  const Term steps = cast(x.signed_magnitude(), DType::kFloat64);
  return where(is_subnormal, steps * std::ldexp(1.0, least_exponent(format)), wide);
}

Term narrow(const Term& x, DType dtype) {
  const Floats from = with_bits(x);
  if (dtype == DType::kFloat64) return from_bits(from.bits, dtype).values;
  const FloatBits to = *float_bits(dtype);
  const int dropped = kFloat64Bits.fraction_bits - to.fraction_bits;
  const Term magnitude = from.magnitude();

  // Adding just under a half, and the last bit that is kept, rounds to nearest even.
  const Term rebiased = magnitude - bits_of_power(-to.bias);
  const Term last_bit = (magnitude >> dropped) & 1;
  const Term normal = (rebiased + last_bit + ((int64_t{1} << (dropped - 1)) - 1)) >> dropped;
  // A float64 this large moves in steps of the least subnormal, so the sum rounds to those.
  const int coarse = least_exponent(to) + kFloat64Bits.fraction_bits;
  const Term subnormal = with_bits(abs(x) + std::ldexp(1.0, coarse)).bits - bits_of_power(coarse);

  const Term finite = where(magnitude < bits_of_power(1 - to.bias), subnormal, normal);
  const Term rounded = where(finite > to.top, to.top, finite);
  const Term with_sign = rounded | ((from.bits >> 63) << (to.width - 1));
  const Term bits = where(from.is_nan(), to.quiet_nan, with_sign);
  return view(cast(bits, signed_like(dtype)), dtype);
}

Term convert(const Floats& x, DType dtype) {
  return dtype == x.values.dtype ? x.values : narrow(widen(x), dtype);
}

Term power_of_two(const Term& exponent) {
  return view((exponent + kFloat64Bits.bias) << kFloat64Bits.fraction_bits, DType::kFloat64);
}

}  // namespace tenfold::mlir
