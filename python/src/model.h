// The parts of a whole model, on any kind of array.
#pragma once

#include "array.h"

namespace tenfold::python {

// These call the library, and give the results as arrays of the first argument's kind. With
// `for_op` they are in torch's own memory, so that they can be resized.
nb::object product_of(const Array& a, const Array& b, const MatmulOptions& options, bool for_op);
nb::object attention_of(const Array& q, const Array& k, const Array& v,
                        const AttentionOptions& options, bool from_first, bool for_op);
nb::object mapped_rows(detail::RowOp op, const Array& x, const detail::RowOptions& options,
                       bool for_op);
nb::object mapped_elements(Function function, const Array& x, bool for_op);
nb::object power_of(const Array& like, const View& x, const View& y, bool for_op);

// The library refuses what this gives for an unknown name.
Function function_named(std::string_view name);

void add_model(nb::module_& module);

}  // namespace tenfold::python
