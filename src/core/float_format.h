// The bit patterns of each real float type.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "tenfold/dtype.h"

namespace tenfold {

// Each member is stated, because none follows from the others in every format that is in use.
struct FloatBits {
  int width = 0;
  int fraction_bits = 0;
  int bias = 0;
  bool has_infinity = false;
  uint64_t magnitude_mask = 0;  // all but the sign
  uint64_t top = 0;             // infinity, or else the largest number
  uint64_t quiet_nan = 0;       // the one that results have
};

// All zeros for the other kinds of dtype, and nothing for a number that is no dtype.
constexpr std::optional<FloatBits> float_bits(DType dtype) {
  switch (dtype) {
    case DType::kFloat8E4M3FN:
      return FloatBits{.width = 8,
                       .fraction_bits = 3,
                       .bias = 7,
                       .has_infinity = false,
                       .magnitude_mask = 0x7F,
                       .top = 0x7E,
                       .quiet_nan = 0x7F};
    case DType::kFloat8E5M2:
      return FloatBits{.width = 8,
                       .fraction_bits = 2,
                       .bias = 15,
                       .has_infinity = true,
                       .magnitude_mask = 0x7F,
                       .top = 0x7C,
                       .quiet_nan = 0x7E};
    case DType::kFloat16:
      return FloatBits{.width = 16,
                       .fraction_bits = 10,
                       .bias = 15,
                       .has_infinity = true,
                       .magnitude_mask = 0x7FFF,
                       .top = 0x7C00,
                       .quiet_nan = 0x7E00};
    case DType::kBFloat16:
      return FloatBits{.width = 16,
                       .fraction_bits = 7,
                       .bias = 127,
                       .has_infinity = true,
                       .magnitude_mask = 0x7FFF,
                       .top = 0x7F80,
                       .quiet_nan = 0x7FC0};
    case DType::kFloat32:
      return FloatBits{.width = 32,
                       .fraction_bits = 23,
                       .bias = 127,
                       .has_infinity = true,
                       .magnitude_mask = 0x7FFF'FFFF,
                       .top = 0x7F80'0000,
                       .quiet_nan = 0x7FC0'0000};
    case DType::kFloat64:
      return FloatBits{.width = 64,
                       .fraction_bits = 52,
                       .bias = 1023,
                       .has_infinity = true,
                       .magnitude_mask = 0x7FFF'FFFF'FFFF'FFFF,
                       .top = 0x7FF0'0000'0000'0000,
                       .quiet_nan = 0x7FF8'0000'0000'0000};
    case DType::kBool:
    case DType::kInt8:
    case DType::kInt16:
    case DType::kInt32:
    case DType::kInt64:
    case DType::kUInt8:
    case DType::kUInt16:
    case DType::kUInt32:
    case DType::kUInt64:
    case DType::kComplex64:
    case DType::kComplex128:
      return FloatBits{};
  }
  return std::nullopt;
}

static_assert(!float_bits(static_cast<DType>(kDTypes.size())),
              "give the last DType a row in kDTypes");

struct FloatFormat : FloatBits {
  constexpr explicit FloatFormat(DType dtype)
      : FloatBits(float_bits(dtype).value_or(FloatBits{})) {}
};

// The kernels take the highest bit as the sign, and every magnitude above `top` as a NaN. A format
// with other rules, such as a fnuz type or e8m0, must be taught to them before it passes this.
constexpr bool suits_the_kernels(const DTypeInfo& type) {
  const FloatFormat bits(type.dtype);
  if (type.kind != Kind::kFloat) return bits.width == 0;
  return bits.width == 8 * type.size && bits.magnitude_mask == ~uint64_t{0} >> (65 - bits.width) &&
         bits.top < bits.quiet_nan && bits.quiet_nan <= bits.magnitude_mask;
}

static_assert(std::all_of(kDTypes.begin(), kDTypes.end(), suits_the_kernels));

constexpr bool holds_float64(DType dtype) {
  return dtype == DType::kFloat64 || dtype == DType::kComplex128;
}

template <DType kDType>
inline constexpr FloatFormat kFormat{kDType};

}  // namespace tenfold
