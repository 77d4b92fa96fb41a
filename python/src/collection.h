// Calls on many arrays. `objects` is a _members.Members.
#pragma once

#include "parameters.h"

namespace tenfold::python {

nb::object total_of(const OpInfo& op, nb::handle objects, const Arguments& arguments);

// The members are the argument x. It gives a list, with a tuple for each member if the operation
// has several results.
nb::object each_of(const OpInfo& op, const Arguments& arguments);

void add_collection(nb::module_& module);

}  // namespace tenfold::python
