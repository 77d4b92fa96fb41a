// tenfold._core: a thin layer over the C++ API. _core.pyi has its types.
#include <nanobind/stl/string_view.h>

#include "arguments.h"
#include "collection.h"
#include "compare.h"
#include "devices.h"
#include "functions.h"
#include "hashes.h"
#include "histogram.h"
#include "mapping.h"
#include "mlir.h"
#include "model.h"
#include "model_shortcuts.h"
#include "numpy.h"
#include "parameters.h"
#include "partial.h"
#include "select.h"
#include "sparse.h"
#include "table.h"
#include "torch.h"
#include "torch_shortcut.h"
#include "unique.h"

namespace tenfold::python {
namespace {

void set_threads(nb::handle threads) {
  const int64_t count = parse_integer(threads, "threads", "an int");
  set_num_threads(static_cast<int>(std::clamp<int64_t>(count, INT32_MIN, INT32_MAX)));
}

void define(nb::module_& module) {
  // Python never frees what a daemon thread holds at exit, and nanobind would report it as leaked.
  nb::set_leak_warnings(false);
  initialise_numpy();
  initialise_parameters();
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      raise_in_python(error);
    }
  });
  module.attr("version") = TENFOLD_VERSION;
  module.attr("max_rank") = kMaxRank;
  module.def("set_hooks", set_hooks);
  add_reductions(module);
  add_collection(module);
  add_compare(module);
  add_histogram(module);
  add_hashes(module);
  add_partial(module);
  add_devices(module);
  add_mapping(module);
  add_mlir(module);
  add_model(module);
  add_model_shortcuts(module);
  add_select(module);
  add_table(module);
  add_torch_shortcut(module);
  nb::list names;
  for (const DTypeInfo& entry : kDTypes) names.append(entry.name);
  module.attr("dtype_names") = nb::tuple(names);
  module.def("set_num_threads", set_threads, nb::arg().none());
  module.def("get_num_threads", get_num_threads);
  module.def("active_isa", [] { return active_isa(); });
  module.def("register_torch", register_torch);
  add_unique(module);
  add_sparse(module);
}

}  // namespace
}  // namespace tenfold::python

NB_MODULE(_core, module) { tenfold::python::define(module); }
