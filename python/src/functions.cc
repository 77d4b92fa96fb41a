#include "functions.h"

#include <string>
#include <utility>

#include "arguments.h"
#include "call.h"

namespace tenfold::python {
namespace {

struct ParameterInfo {
  const char* name;
  const char* default_value;
  const char* help;
};

constexpr std::array<ParameterInfo, kParameters> kParameterTable{{
    {"x", nullptr, "a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists"},
    {"mode", nullptr, "ADD, MUL, MIN, MAX, AMAX, AVG, NORM1, NORM2 or MUL_NO_ZEROS, or 0 to 8"},
    {"axis", "None", "None for all axes, an int or a tuple; () reduces nothing"},
    {"out_shape", "None", "names the axes in place of axis: x's rank, each size x's or 1"},
    {"keepdims", "False", "keep the reduced axes, with size 1"},
    {"dtype", "None", "the result's type; a wider one widens the arithmetic"},
    {"out", "None", "an array (for two results, a tuple) of exactly the result's shape and dtype"},
    {"where", "None", "bools, broadcast to x; elements where it is false are skipped"},
    {"nan_policy", "'propagate'", "'omit' skips NaNs, and 'raise' raises ValueError on one"},
    {"correction", "0", "1 for the sample variance"},
    {"exact", "False", "round the exact result once, so that it does not depend on the order"},
}};

// Functions are numbered as their operations are, and `reduce` comes after them.
constexpr size_t kReduce = kOpCount;

std::array<PyObject*, kParameters> interned_names;
nb::handle axis_error;

bool takes(size_t function, size_t parameter) {
  const auto op = static_cast<Op>(function);
  if (parameter == kMode || parameter == kOutShape) return function == kReduce;
  if (parameter == kCorrection) return op == Op::kVar || op == Op::kStd;
  if (parameter == kExact) return op == Op::kSum || op == Op::kMean || function == kReduce;
  return parameter <= kKeepdims || function == kReduce || info(op).takes(Option::kDtype);
}

std::string name_of(size_t function) {
  return function == kReduce ? "reduce" : std::string(operations()[function].name);
}

[[noreturn]] void refuse(size_t function, const char* problem, nb::handle name) {
  throw Error(ErrorCode::kInvalidType,
              name_of(function) + "() " + problem + " " + nb::repr(name).c_str());
}

size_t find_parameter(PyObject* name) {
  const auto same = std::ranges::find(interned_names, name);
  const auto equal = [name](PyObject* known) { return PyUnicode_Compare(known, name) == 0; };
  return (same != interned_names.end() ? same : std::ranges::find_if(interned_names, equal)) -
         interned_names.begin();
}

Arguments bind(size_t function, PyObject* const* values, Py_ssize_t count, PyObject* keywords) {
  Arguments arguments;
  for (size_t parameter = 0; count > 0; ++parameter) {
    if (parameter > kAxis) refuse(function, "takes keywords only after", interned_names[kAxis]);
    if (!takes(function, parameter)) continue;
    arguments[parameter] = *values++;
    --count;
  }
  for (Py_ssize_t i = 0; keywords != nullptr && i < PyTuple_GET_SIZE(keywords); ++i) {
    PyObject* name = PyTuple_GET_ITEM(keywords, i);
    const size_t parameter = find_parameter(name);
    if (parameter == kParameters || !takes(function, parameter)) {
      refuse(function, "got an unexpected keyword argument", name);
    }
    if (arguments[parameter].is_valid()) refuse(function, "got multiple values for argument", name);
    arguments[parameter] = values[i];
  }
  for (const size_t required : {kX, kMode}) {
    if (takes(function, required) && !arguments[required].is_valid()) {
      refuse(function, "is missing the argument", interned_names[required]);
    }
  }
  return arguments;
}

[[gnu::cold]] nb::object call_lazily(const OpInfo& op, const Arguments& arguments) {
  nb::dict named;
  for (size_t i = 0; i < kParameters; ++i) {
    if (i != kMode && arguments[i].is_valid()) named[kParameterTable[i].name] = arguments[i];
  }
  const nb::str name(op.name.data(), op.name.size());
  return hook("reduce_lazily")(name, **named);
}

[[gnu::noinline]] PyObject* invoke(size_t function, PyObject* const* values, Py_ssize_t count,
                                   PyObject* keywords) {
  try {
    const Arguments arguments = bind(function, values, count, keywords);
    const Op op = function == kReduce ? parse_mode(arguments[kMode]) : static_cast<Op>(function);
    nb::object results = call(info(op), arguments);
    if (!results.is_valid()) results = call_lazily(info(op), arguments);
    return results.release().ptr();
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

// Its first lines are the form in which inspect.signature() finds a built-in's parameters.
std::string docstring(size_t function) {
  std::string signature = name_of(function) + "($module, /";
  std::string help;
  for (size_t parameter = 0; parameter < kParameters; ++parameter) {
    if (!takes(function, parameter)) continue;
    const ParameterInfo& entry = kParameterTable[parameter];
    signature.append(", ").append(entry.name);
    if (entry.default_value != nullptr) signature.append("=").append(entry.default_value);
    if (parameter == kAxis) signature += ", *";
    help.append("\n").append(entry.name).append(": ").append(entry.help).append(".");
  }
  const std::string_view summary =
      function == kReduce ? "Reduce by a cuDNN mode, given by name (in any case) or number."
                          : operations()[function].summary;
  return signature.append(")\n--\n\n").append(summary).append("\n").append(help);
}

template <size_t... kFunctions>
void add_functions(nb::module_& module, std::index_sequence<kFunctions...> /*all*/) {
  static const std::array names{name_of(kFunctions)...};
  static const std::array docs{docstring(kFunctions)...};
  static std::array<PyMethodDef, sizeof...(kFunctions) + 1> methods{
      PyMethodDef{names[kFunctions].c_str(),
                  reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(&entry<kFunctions>)),
                  METH_FASTCALL | METH_KEYWORDS, docs[kFunctions].c_str()}...};
  if (PyModule_AddFunctions(module.ptr(), methods.data()) != 0) throw nb::python_error();
}

}  // namespace

void add_reductions(nb::module_& module) {
  if (operations().size() != kReduce) throw std::logic_error("kReduce must follow the last Op");
  for (size_t i = 0; i < kParameters; ++i) {
    interned_names[i] = PyUnicode_InternFromString(kParameterTable[i].name);
  }
  axis_error = nb::object(nb::module_::import_("numpy.exceptions").attr("AxisError")).release();
  add_functions(module, std::make_index_sequence<kReduce + 1>());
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
