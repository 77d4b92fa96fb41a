// Maps files for the readers of checkpoints. Python's own mmap holds a descriptor for each file,
// and ends the process with SIGBUS if a file is shortened while it is read.
#pragma once

#include <nanobind/nanobind.h>

namespace tenfold::python {

void add_mapping(nanobind::module_& module);

}  // namespace tenfold::python
