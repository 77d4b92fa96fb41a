// Puts sorted groups in the order of their first items.
#pragma once

#include "cpu/unique/groups.h"

namespace tenfold::cpu {

// Takes groups that have `first` and no values, and gives them values.
void order_by_first(const ItemKeys& items, DType dtype, Groups& groups, const Team& team);

}  // namespace tenfold::cpu
