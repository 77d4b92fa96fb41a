// The histograms of `tenfold report`. For the Python extension; not part of the API.
#pragma once

#include <array>

#include "tenfold/context.h"
#include "tenfold/view.h"

namespace tenfold::detail {

using Histogram = std::array<int64_t, 64>;

// Counts the finite elements of a dense real vector in equal bins. `low` and `high` are at or
// beyond the extremes of those; if they are equal, all count in the first bin. Elements are placed
// in float32 if that holds them, so one within rounding of an edge may fall on either side, though
// alike on every machine.
Histogram histogram(const View& x, double low, double high, const Context& context = {});

}  // namespace tenfold::detail
