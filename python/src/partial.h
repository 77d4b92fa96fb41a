// tenfold._core.Partial, which _partial.py wraps.
#pragma once

#include "array.h"

namespace tenfold::python {

void add_partial(nb::module_& module);

}  // namespace tenfold::python
