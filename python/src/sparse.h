// The one call behind tenfold.sparse, which knows the libraries' sparse types.
#pragma once

#include "array.h"

namespace tenfold::python {

void add_sparse(nb::module_& module);

}  // namespace tenfold::python
