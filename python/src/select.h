// top_k and quantiles, on any kind of array.
#pragma once

#include "array.h"

namespace tenfold::python {

void add_select(nb::module_& module);

}  // namespace tenfold::python
