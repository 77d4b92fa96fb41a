#include "arguments.h"

#include <string>

#include "numpy.h"

namespace tenfold::python {
namespace {

[[noreturn]] void refuse(nb::handle object, const char* name, const char* expected) {
  throw Error(ErrorCode::kInvalidType, std::string(name) + ": expected " + expected + ", got " +
                                           nb::inst_name(object).c_str());
}

// Python's own TypeError would not name the argument.
[[noreturn]] void refuse_after_error(nb::handle object, const char* name, const char* expected) {
  if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
  PyErr_Clear();
  refuse(object, name, expected);
}

Dims parse_integers(nb::handle given, const char* name, const char* expected) {
  const nb::tuple sequence(given);  // an item's __index__ could let another thread change a list
  if (nb::len(sequence) > kMaxRank) {
    throw Error(ErrorCode::kInvalidValue, std::string(name) +
                                              ": expected at most 64 entries, got " +
                                              std::to_string(nb::len(sequence)));
  }
  Dims values;
  for (const nb::handle item : sequence) values.push_back(parse_integer(item, name, expected));
  return values;
}

}  // namespace

int64_t parse_integer(nb::handle object, const char* name, const char* expected) {
  if (PyBool_Check(object.ptr())) refuse(object, name, expected);
  if (PyLong_CheckExact(object.ptr())) {
    int overflow = 0;
    const int64_t value = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
    if (overflow == 0) return value;
  }
  if (is_numpy_bool(object)) refuse(object, name, expected);  // an index until NumPy 2.3
  // A huge value is clamped, and then fails its range check.
  const Py_ssize_t value = PyNumber_AsSsize_t(object.ptr(), nullptr);
  if (value == -1 && PyErr_Occurred() != nullptr) refuse_after_error(object, name, expected);
  return value;
}

Op parse_mode(nb::handle mode) {
  if (!nb::isinstance<nb::str>(mode)) {
    return cudnn_mode(parse_integer(mode, "mode", "a cuDNN mode's name or number"));
  }
  Py_ssize_t size = 0;
  const char* name = PyUnicode_AsUTF8AndSize(mode.ptr(), &size);
  if (name == nullptr) throw nb::python_error();
  return cudnn_mode(std::string_view(name, size));
}

Dims parse_axes(nb::handle axis) {
  constexpr const char* kExpected = "None, an int or a tuple of ints";
  if (is_sequence(axis)) return parse_integers(axis, "axis", kExpected);
  return {parse_integer(axis, "axis", kExpected)};
}

Dims parse_shape(nb::handle shape, const char* name) {
  constexpr const char* kExpected = "a tuple of ints";
  if (!is_sequence(shape)) refuse(shape, name, kExpected);
  const Dims sizes = parse_integers(shape, name, kExpected);
  // A sparse or MLIR shape has no range check that a clamped size would fail.
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] != INT64_MAX && sizes[i] != INT64_MIN) continue;
    const nb::object given = nb::steal(PyNumber_Index(nb::object(shape[i]).ptr()));
    if (!given.is_valid()) throw nb::python_error();
    if (given.equal(nb::int_(sizes[i]))) continue;
    throw Error(ErrorCode::kInvalidValue, std::string(name) + "[" + std::to_string(i) +
                                              "]: expected an int from -2**63 to 2**63 - 1");
  }
  return sizes;
}

nb::tuple as_tuple(const Dims& values) {
  nb::list list;
  for (const int64_t value : values) list.append(value);
  return nb::tuple(list);
}

DType parse_dtype(nb::handle dtype, const char* name) {
  const nb::str given(call_python(hook("dtype_name"), dtype));
  const std::optional<DType> found = dtype_named(given.c_str());
  if (!found) refuse_dtype(name, given.c_str());
  return *found;
}

size_t parse_choice(nb::handle choice, const char* name, std::span<const std::string_view> names) {
  for (size_t i = 0; i < names.size() && PyUnicode_Check(choice.ptr()); ++i) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): each is a whole literal
    if (PyUnicode_CompareWithASCIIString(choice.ptr(), names[i].data()) == 0) return i;
  }
  std::string message = std::string(name) + ": expected ";
  for (size_t i = 0; i < names.size(); ++i) {
    message += i == 0 ? "'" : i + 1 < names.size() ? ", '" : " or '";
    message.append(names[i]).append("'");
  }
  throw Error(ErrorCode::kInvalidValue, message + ", got " + nb::repr(choice).c_str());
}

NanPolicy parse_nan_policy(nb::handle policy) {
  static constexpr auto kNames = std::to_array<std::string_view>({"propagate", "omit", "raise"});
  return static_cast<NanPolicy>(parse_choice(policy, "nan_policy", kNames));
}

double parse_number(nb::handle number, const char* name) {
  const double value = PyFloat_AsDouble(number.ptr());
  if (value == -1 && PyErr_Occurred() != nullptr) refuse_after_error(number, name, "a number");
  return value;
}

bool parse_flag(nb::handle flag) {
  const int truth = PyObject_IsTrue(flag.ptr());
  if (truth < 0) throw nb::python_error();
  return truth != 0;
}

}  // namespace tenfold::python
