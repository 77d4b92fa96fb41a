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

// The same checksum of the first `count` elements of a tensor.
uint64_t checksum_of_first(int64_t count, DType dtype);

}  // namespace tenfold
