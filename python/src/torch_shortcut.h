// Kernels for torch's dispatcher that serve the plainest calls without running any Python code.
#pragma once

#include <functional>
#include <span>

#include "array.h"

namespace tenfold::python {

// A call of an ATen op. The dispatcher leaves out the last arguments if they have their defaults.
struct OpCall {
  // None if it was left out.
  nb::handle operator[](size_t i) const { return i < arguments.size() ? arguments[i] : Py_None; }
  // Null if it was left out.
  nb::handle keyword(const char* name) const;
  size_t keyword_count() const { return names == nullptr ? 0 : Py_SIZE(names); }

  std::span<PyObject* const> arguments;  // the keywords' values follow these
  PyObject* names;
  Use use;  // kDifferentiate if autograd has yet to see the call
};

// Returns nothing, or throws, if the call is not a plain one.
using Serve = std::function<nb::object(const OpCall& call)>;

// `name` is what a test that watches the shortcuts is told. `kernel` is the Python function that
// gets the calls which are not served. `keys` is a tenfold.torch._keys.KeyFilter.
nb::object make_shortcut(std::string_view name, Serve serve, nb::object kernel, nb::handle keys);

void add_torch_shortcut(nb::module_& module);

}  // namespace tenfold::python
