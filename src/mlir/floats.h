// Floats by way of their bits, since IREE's own conversions and comparisons flush subnormals.
#pragma once

#include "core/float_format.h"
#include "mlir/terms.h"

namespace tenfold::mlir {

inline constexpr FloatBits kFloat64Bits = *float_bits(DType::kFloat64);

// A tensor of floats, and their bits in signed integers of the same width.
struct Floats {
  Term values;
  Term bits;

  FloatBits format() const { return *float_bits(values.dtype); }
  Term magnitude() const { return bits & format().magnitude_mask; }
  // Ordered as the numbers are, with the two zeros equal.
  Term signed_magnitude() const;
  Term is_nan() const { return magnitude() > format().top; }
};

Floats with_bits(const Term& values);
// Any NaN becomes the one that results have.
Floats from_bits(const Term& bits, DType dtype);

// As float64, exactly.
Term widen(const Floats& x);
// From float64, with one rounding.
Term narrow(const Term& x, DType dtype);
Term convert(const Floats& x, DType dtype);

// As float64, for exponents from -1022 to 1023.
Term power_of_two(const Term& exponent);

}  // namespace tenfold::mlir
