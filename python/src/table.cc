#include "table.h"

#include <nanobind/stl/string_view.h>

#include "arguments.h"

namespace tenfold::python {
namespace {

nb::tuple describe(const OpInfo& op) {
  nb::list results;
  for (const ResultInfo& result : op.results) results.append(result.name);
  const bool needs_elements = op.results[0].of_nothing == OfNothing::kRefused;
  return nb::make_tuple(op.name, op.summary, nb::tuple(results), op.differentiable(),
                        op.takes(Option::kDtype), needs_elements);
}

nb::list result_dtype_names(uint8_t number, nb::handle input, nb::handle requested) {
  const OpInfo& op = info(static_cast<Op>(number));
  const DType dtype = parse_dtype(input, "x");
  Options options;
  if (!requested.is_none()) options.dtype = parse_dtype(requested);
  nb::list names;
  for (size_t i = 0; i < op.results.size(); ++i) {
    names.append(info(result_dtype(op.op, dtype, options, i)).name);
  }
  return names;
}

}  // namespace

void add_table(nb::module_& module) {
  nb::list rows;
  for (const OpInfo& op : operations()) rows.append(describe(op));
  module.attr("operation_table") = nb::tuple(rows);
  module.def("result_dtype_names", result_dtype_names, nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace tenfold::python
