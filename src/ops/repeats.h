// Finds the broadcast axes along which a reduction would only repeat itself.
#pragma once

#include "core/layout.h"
#include "core/result.h"

namespace tenfold {

// Kept axes, whose results are all the same, and reduced ones whose repeats change no result.
AxisSet repeating_axes(Op op, const Operand& x, const Operand* where, AxisSet reduced);

// The shape with size 1 along these axes of an array of rank `rank`, to which it broadcasts.
Dims without(AxisSet axes, size_t rank, std::span<const int64_t> shape);

}  // namespace tenfold
