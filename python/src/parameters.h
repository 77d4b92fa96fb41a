// The parameters that reductions have in Python, and how a call's arguments are matched to them.
#pragma once

#include <bitset>
#include <string>
#include <string_view>

#include "array.h"

namespace tenfold::python {

// In the order of a signature. The table's options after `dtype` follow kOut.
enum Parameter : uint8_t { kX, kMode, kAxis, kOutShape, kKeepdims, kDtype, kOut };

constexpr size_t parameter_of(Option option) {
  return option == Option::kDtype ? size_t{kDtype} : kOut + static_cast<size_t>(option);
}

inline constexpr size_t kOptions = static_cast<size_t>(Option::kFillValue) + 1;
inline constexpr size_t kParameters = kOut + kOptions;

// A handle is unset if the caller left that argument out.
using Arguments = std::array<nb::handle, kParameters>;

inline bool is_given(nb::handle argument) { return argument.is_valid() && !argument.is_none(); }

struct Signature {
  // Both throw TypeError, as Python would, if the arguments do not fit.
  Arguments bind(PyObject* const* values, Py_ssize_t count, PyObject* keywords) const;
  Arguments bind(const nb::dict& named) const;

  std::string docstring(std::string_view body) const;

  std::string name;
  std::bitset<kParameters> takes;
};

Signature signature_of(const OpInfo& op);

// Call it once, before any of the above.
void initialise_parameters();

// The reverse of binding a dict.
nb::dict by_name(const Arguments& arguments);

// Reads all the arguments that are not arrays. `options` may then point into `out_shape`.
void read_options(const Arguments& arguments, Options& options, Dims& out_shape);

}  // namespace tenfold::python
