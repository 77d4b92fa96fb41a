// One call of a reduction, from Python objects to Python objects.
#pragma once

#include "array.h"

namespace tenfold::python {

enum Parameter : uint8_t {
  kX,
  kMode,
  kAxis,
  kOutShape,
  kKeepdims,
  kDtype,
  kOut,
  kWhere,
  kNanPolicy,
  kCorrection,
  kExact,
  kParameters,
};

// Unset for those that were left out.
using Arguments = std::array<nb::handle, kParameters>;

// Several results come as a tuple.
nb::object call(const OpInfo& op, const Arguments& arguments);

}  // namespace tenfold::python
