// The shortcuts of reproducible(): the ops that a model runs for every token.
#pragma once

#include "array.h"

namespace tenfold::python {

void add_model_shortcuts(nb::module_& module);

}  // namespace tenfold::python
