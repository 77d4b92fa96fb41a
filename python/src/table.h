// The table of operations and its type rules, for Python code that has no data to run them on.
#pragma once

#include <nanobind/nanobind.h>

namespace tenfold::python {

void add_table(nanobind::module_& module);

}  // namespace tenfold::python
