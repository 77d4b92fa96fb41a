// fingerprint() and the state of a Fingerprint; _hashes.py has the public forms.
#pragma once

#include "array.h"

namespace tenfold::python {

void add_hashes(nb::module_& module);

}  // namespace tenfold::python
