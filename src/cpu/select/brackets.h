// Quantiles of slices that are too long to copy.
#pragma once

#include "cpu/select/picks.h"

namespace tenfold::cpu {

template <class Key>
void bracket_quantiles(const QuantileCall<Key>& call);

}  // namespace tenfold::cpu
