// The dtypes that a module can take and give.
#pragma once

#include "tenfold/mlir.h"

namespace tenfold::mlir {

void check_input_dtype(DType dtype);

// A native call refuses a result dtype when it finds a value that does not fit. A module is not
// given one that might not fit, as far as its types show.
void check_result_dtype(Op op, DType input, DType result, bool omits_nans);

}  // namespace tenfold::mlir
