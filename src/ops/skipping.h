// The refusals that go with `where` and `nan_policy`.
#pragma once

#include "core/layout.h"

namespace tenfold {

void check_mask(const Operand& where, const Operand& x);

[[noreturn]] void refuse_nan();

}  // namespace tenfold
