#include "functions.h"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <string>
#include <utility>

#include "arguments.h"
#include "call.h"
#include "collection.h"
#include "generated/docstrings.h"
#include "numpy.h"

namespace tenfold::python {
namespace {

// Functions are numbered as their operations are, and `reduce` comes after them.
constexpr size_t kReduce = kOpCount;
static_assert(kDocstrings.size() == kReduce + 1, "run `make generate`");

std::array<Signature, kReduce + 1> signatures;
nb::handle axis_error;

// It takes whatever any of cuDNN's modes takes.
Signature signature_of_reduce() {
  Signature signature{.name = "reduce", .takes = {}};
  signature.takes.set(kMode).set(kOutShape);
  for (const OpInfo& op : operations()) {
    if (!op.cudnn_mode.empty()) signature.takes |= signature_of(op).takes;
  }
  return signature;
}

const OpInfo& operation_of(size_t function, const Arguments& arguments) {
  return info(function == kReduce ? parse_mode(arguments[kMode]) : static_cast<Op>(function));
}

// Calls use(op, arguments) for the function of this name.
template <class Use>
auto with_named(const std::string& name, const nb::dict& named, const Use& use) {
  const size_t function =
      std::ranges::find(signatures, name, &Signature::name) - signatures.begin();
  const Arguments arguments = signatures.at(function).bind(named);
  return use(operation_of(function, arguments), arguments);
}

[[gnu::noinline]] PyObject* invoke(size_t function, PyObject* const* values, Py_ssize_t count,
                                   PyObject* keywords) {
  try {
    if (function != kReduce && keywords == nullptr && (count == 1 || count == 2)) {
      nb::object result = try_small_numpy(info(static_cast<Op>(function)), values[0],
                                          count == 2 ? values[1] : nullptr);
      if (result.is_valid()) return result.release().ptr();
    }
    const Arguments arguments = signatures[function].bind(values, count, keywords);
    return call(operation_of(function, arguments), arguments).release().ptr();
  } catch (const Error& error) {
    raise_in_python(error);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

template <size_t kFunction>
PyObject* entry(PyObject* /*module*/, PyObject* const* values, Py_ssize_t count,
                PyObject* keywords) {
  return invoke(kFunction, values, count, keywords);
}

template <size_t... kFunctions>
void add_functions(nb::module_& module, std::index_sequence<kFunctions...> /*all*/) {
  static const std::array docs{signatures[kFunctions].docstring(kDocstrings[kFunctions])...};
  static std::array<PyMethodDef, sizeof...(kFunctions) + 1> methods{
      PyMethodDef{signatures[kFunctions].name.c_str(),
                  reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(&entry<kFunctions>)),
                  METH_FASTCALL | METH_KEYWORDS, docs[kFunctions].c_str()}...};
  if (PyModule_AddFunctions(module.ptr(), methods.data()) != 0) throw nb::python_error();
}

}  // namespace

void add_reductions(nb::module_& module) {
  std::ranges::transform(operations(), signatures.begin(), signature_of);
  signatures[kReduce] = signature_of_reduce();
  axis_error = nb::object(nb::module_::import_("numpy.exceptions").attr("AxisError")).release();
  add_functions(module, std::make_index_sequence<kReduce + 1>());
  module.def("explain", [](const std::string& name, const nb::dict& named) {
    return with_named(name, named, explain_call);
  });
  module.def("each", [](const std::string& name, const nb::dict& named) {
    return with_named(name, named, each_of);
  });
}

void raise_in_python(const Error& error) {
  nb::object type = nb::borrow(PyExc_ValueError);
  if (error.code() == ErrorCode::kInvalidType) type = nb::borrow(PyExc_TypeError);
  if (error.code() == ErrorCode::kOutOfMemory) type = nb::borrow(PyExc_MemoryError);
  if (error.code() == ErrorCode::kDeviceFailure) type = nb::borrow(PyExc_RuntimeError);
  if (error.code() == ErrorCode::kInvalidAxis) type = nb::borrow(axis_error);
  PyErr_SetString(type.ptr(), error.what());
}

}  // namespace tenfold::python
