// histogram.
#pragma once

#include <nanobind/nanobind.h>

namespace tenfold::python {

void add_histogram(nanobind::module_& module);

}  // namespace tenfold::python
