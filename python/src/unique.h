// The functions behind tenfold.unique and tenfold.get_unique_indices.
#pragma once

#include "array.h"

namespace tenfold::python {

void add_unique(nb::module_& module);

}  // namespace tenfold::python
