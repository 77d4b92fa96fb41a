// The emitter, and the arrays of a compiled function; tenfold.mlir has the public forms.
#pragma once

#include "array.h"

namespace tenfold::python {

void add_mlir(nb::module_& module);

}  // namespace tenfold::python
