#include "core/shard.h"

#include <bit>
#include <string>

#include "core/fingerprint.h"

namespace tenfold {
namespace {

// Generates the whole multiplicative group, so no two positions have the same power.
constexpr uint64_t kBase = 0x9E3779B97F4A7C18;

uint64_t power(int64_t exponent) {
  uint64_t result = 1;
  for (uint64_t square = kBase; exponent > 0;
       exponent /= 2, square = times_modulo(square, square)) {
    if (exponent % 2 != 0) result = times_modulo(result, square);
  }
  return result;
}

// The sum of kBase^(i * step) for i below count, by doubling.
uint64_t geometric_sum(int64_t count, int64_t step) {
  const uint64_t ratio = power(step);
  uint64_t sum = 0;
  uint64_t next = 1;
  for (auto bit = std::bit_floor(static_cast<uint64_t>(count)); bit != 0; bit /= 2) {
    sum = plus_modulo(sum, times_modulo(sum, next));
    next = times_modulo(next, next);
    if ((count & bit) != 0) {
      sum = plus_modulo(sum, next);
      next = times_modulo(next, ratio);
    }
  }
  return sum;
}

Shard place(const Operand& block, DType dtype, int64_t origin, const Dims& strides) {
  Shard shard{block.data, block.device, block.dtype, dtype, block.count, origin, {}};
  for (size_t i = 0; i < strides.size(); ++i) {
    if (block.shape[i] > 1) shard.axes.add(block.shape[i], block.strides[i], 0, strides[i]);
  }
  shard.axes.fold();
  return shard;
}

}  // namespace

Shard Shard::at_corner(const Operand& block, std::span<const int64_t> corner,
                       std::span<const int64_t> shape, DType dtype) {
  const Dims strides = row_major_strides(shape, size_of(dtype));
  bool fits = corner.size() == shape.size() && block.shape.size() == shape.size();
  int64_t origin = 0;
  for (size_t i = 0; fits && i < shape.size(); ++i) {
    fits = corner[i] >= 0 && corner[i] <= shape[i] - block.shape[i];
    if (fits && block.count > 0) origin += corner[i] * strides[i];
  }
  if (!fits) {
    throw Error(ErrorCode::kInvalidValue, "offset: a block of shape " + describe(block.shape) +
                                              " at " + describe(corner) +
                                              " does not fit in shape " + describe(shape));
  }
  return place(block, dtype, origin, strides);
}

Shard Shard::at_index(const Operand& block, int64_t first, std::span<const int64_t> shape,
                      DType dtype) {
  if (first < 0 || first > element_count(shape, "shape") - block.count) {
    throw Error(ErrorCode::kInvalidValue, "offset: a run of " + std::to_string(block.count) +
                                              " elements at " + std::to_string(first) +
                                              " does not fit in shape " + describe(shape));
  }
  return place(block, dtype, first * size_of(dtype),
               row_major_strides(block.shape, size_of(dtype)));
}

uint64_t Shard::position_checksum() const {
  uint64_t product = count > 0 ? power(origin) : 0;
  for (const Axis& axis : axes.span()) {
    product = times_modulo(product, geometric_sum(axis.size, axis.stride[kOutput]));
  }
  return product;
}

void expect_each_once(int64_t count, DType dtype, uint64_t elements, uint64_t position_checksum) {
  const std::string expected = "expected each of " + std::to_string(count) + " elements once, but ";
  if (elements != static_cast<uint64_t>(count)) {
    throw Error(ErrorCode::kInvalidValue, expected + "the blocks held " + std::to_string(elements));
  }
  if (position_checksum != geometric_sum(count, size_of(dtype))) {
    throw Error(ErrorCode::kInvalidValue, expected + "some blocks overlap and leave a gap");
  }
}

}  // namespace tenfold
