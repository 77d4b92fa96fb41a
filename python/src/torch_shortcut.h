// Kernels for accelerate() that serve the plainest calls without running any Python code.
#pragma once

#include <nanobind/nanobind.h>

namespace tenfold::python {

void add_torch_shortcut(nanobind::module_& module);

}  // namespace tenfold::python
