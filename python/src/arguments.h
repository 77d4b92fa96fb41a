// Reads the options of a call from Python objects.
#pragma once

#include "array.h"

namespace tenfold::python {

inline bool is_sequence(nb::handle object) {
  return PyTuple_Check(object.ptr()) || PyList_Check(object.ptr());
}

// `expected` completes the error "NAME: expected ...". A bool is no integer here.
int64_t parse_integer(nb::handle object, const char* name, const char* expected);

// The reverse of parse_shape().
nb::tuple as_tuple(const Dims& values);

Op parse_mode(nb::handle mode);
Dims parse_axes(nb::handle axis);
Dims parse_shape(nb::handle shape, const char* name);
DType parse_dtype(nb::handle dtype, const char* name = "dtype");
bool parse_flag(nb::handle flag);
// Its place among the names, which must be views of literals.
size_t parse_choice(nb::handle choice, const char* name, std::span<const std::string_view> names);
NanPolicy parse_nan_policy(nb::handle policy);
double parse_number(nb::handle number, const char* name);

}  // namespace tenfold::python
