// compare.
#pragma once

#include <nanobind/nanobind.h>

namespace tenfold::python {

void add_compare(nanobind::module_& module);

}  // namespace tenfold::python
