// One call of a reduction, from Python objects to Python objects.
#pragma once

#include <string>

#include "array.h"
#include "parameters.h"

namespace tenfold::python {

// Several results come as a tuple.
nb::object call(const OpInfo& op, const Arguments& arguments);

// Checks the arguments as call() does, and says how it would run.
std::string explain_call(const OpInfo& op, const Arguments& arguments);

// The rest of a call that has no `out`, once its arguments have been read.
nb::object new_results(const OpInfo& op, const Array& x, const Options& options);

}  // namespace tenfold::python
