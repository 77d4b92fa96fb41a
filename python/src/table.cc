#include "table.h"

#include <nanobind/stl/string_view.h>

#include "arguments.h"

namespace tenfold::python {
namespace {

// The keys are the fields of _table.Operation.
nb::dict describe(const OpInfo& op) {
  nb::list results;
  nb::list filled;
  for (size_t i = 0; i < op.results.size(); ++i) {
    results.append(op.results[i].name);
    if (op.takes_fill(i)) filled.append(op.results[i].name);
  }
  nb::list taken;
  for (const OptionInfo& entry : options()) {
    if (op.takes(entry.option)) taken.append(entry.name);
  }
  nb::dict row;
  row["number"] = static_cast<int>(op.op);
  row["name"] = op.name;
  row["results"] = nb::tuple(results);
  row["filled"] = nb::tuple(filled);
  row["options"] = nb::tuple(taken);
  row["differentiable"] = op.differentiable();
  row["needs_elements"] = op.needs_elements();
  return row;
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
