// The bit patterns of a real float type.
#pragma once

#include <cstdint>

#include "tenfold/dtype.h"

namespace tenfold {

struct FloatFormat {
  constexpr explicit FloatFormat(DType dtype)
      : width(8 * size_of(dtype)),
        fraction_bits(info(dtype).fraction_bits),
        bias((1 << (width - fraction_bits - 2)) - 1),
        has_infinity(info(dtype).has_infinity),
        magnitude_mask(~uint64_t{0} >> (65 - width)),
        top(has_infinity ? magnitude_mask >> fraction_bits << fraction_bits : magnitude_mask - 1),
        quiet_nan(has_infinity ? top | uint64_t{1} << (fraction_bits - 1) : magnitude_mask) {}

  int width;
  int fraction_bits;
  int bias;
  bool has_infinity;
  uint64_t magnitude_mask;  // all but the sign
  uint64_t top;             // infinity, or the largest number; every greater magnitude is a NaN
  uint64_t quiet_nan;
};

constexpr bool holds_float64(DType dtype) {
  return dtype == DType::kFloat64 || dtype == DType::kComplex128;
}

template <DType kDType>
inline constexpr FloatFormat kFormat{kDType};

}  // namespace tenfold
