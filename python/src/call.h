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

// Several results come as a tuple. Unset if x is a Dask array, which is left to the caller.
nb::object call(const OpInfo& op, const Arguments& arguments);

// The rest of a call that has no `out`, once its arguments have been read.
nb::object new_results(const OpInfo& op, const Array& x, const Options& options);

}  // namespace tenfold::python
