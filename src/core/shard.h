// Where a block lies in the tensor that a fingerprint describes.
#pragma once

#include "core/layout.h"
#include "core/plan.h"

namespace tenfold {

struct Shard {
  // A rectangular block of a tensor of this shape and dtype. They throw unless the block fits.
  static Shard at_corner(const Operand& block, std::span<const int64_t> corner,
                         std::span<const int64_t> shape, DType dtype);
  // The block's elements, flattened, as a run of the flattened tensor.
  static Shard at_index(const Operand& block, int64_t first, std::span<const int64_t> shape,
                        DType dtype);

  // The sum of r^position over the elements, modulo kPrime, for a fixed r. It adds up over shards.
  uint64_t position_checksum() const;

  const std::byte* data;
  Device device;
  DType from;
  DType to;
  int64_t count;
  int64_t origin;  // in the tensor's row-major bytes, which the axes' kOutput strides step through
  AxisList axes;
};

// Throws unless shards with these totals hold each of a tensor's `count` elements once.
void expect_each_once(int64_t count, DType dtype, uint64_t elements, uint64_t position_checksum);

}  // namespace tenfold
