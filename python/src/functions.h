// The reductions as Python functions, one for each line of the table of operations.
#pragma once

#include "array.h"

namespace tenfold::python {

// Each is a plain built-in: on a tiny array, any layer in between would cost more than the work.
// It adds explain() too.
void add_reductions(nb::module_& module);

// Sets the Python exception that stands for this error.
void raise_in_python(const Error& error);

}  // namespace tenfold::python
