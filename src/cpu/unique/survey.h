// Measures the first words of keys.
#pragma once

#include "cpu/unique/team.h"

namespace tenfold::cpu {

Bounds find_bounds(const ItemKeys& keys, const Team& team);

// The exact window of the bounds, or a much narrower one if only the two extremes lie far out, as
// an id that stands for padding or a NaN does. A sample decides whether that is worth a pass.
Window narrowest_window(const ItemKeys& keys, const Bounds& bounds, const Team& team);

}  // namespace tenfold::cpu
