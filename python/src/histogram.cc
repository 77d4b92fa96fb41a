#include "histogram.h"

#include <nanobind/stl/array.h>

#include "array.h"
#include "tenfold/detail/histogram.h"

namespace tenfold::python {
namespace {

detail::Histogram call_histogram(nb::handle object, double low, double high) {
  Array x;
  import_array(x, object, "x", Use::kRead);
  const GilReleaseIfLarge released(x);
  return detail::histogram(x.view(), low, high, x.context());
}

}  // namespace

void add_histogram(nb::module_& module) { module.def("histogram", call_histogram); }

}  // namespace tenfold::python
