// The rules for a result's dtype and shape. result_dtype() and result_shape() are public.
#pragma once

#include <bitset>

#include "tenfold/reduce.h"

namespace tenfold {

using AxisSet = std::bitset<kMaxRank>;

AxisSet reduced_axes(std::span<const int64_t> shape, const Options& options);

Dims shape_after(std::span<const int64_t> shape, AxisSet reduced, const Options& options);

}  // namespace tenfold
