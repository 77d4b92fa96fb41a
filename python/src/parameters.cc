#include "parameters.h"

#include <algorithm>
#include <stdexcept>

#include "arguments.h"

namespace tenfold::python {
namespace {

struct ParameterInfo {
  std::string_view name;
  std::string_view default_text;  // empty if the argument is required
};

std::array<ParameterInfo, kParameters> parameters;
std::array<PyObject*, kParameters> interned_names;

[[noreturn]] void refuse(const Signature& signature, const char* problem, nb::handle name) {
  throw Error(ErrorCode::kInvalidType,
              signature.name + "() " + problem + " " + nb::repr(name).c_str());
}

// Python interns the keywords in source code, so comparing addresses nearly always finds the name.
size_t find_parameter(PyObject* name) {
  const auto same = std::ranges::find(interned_names, name);
  const auto equal = [name](PyObject* known) { return PyUnicode_Compare(known, name) == 0; };
  return (same != interned_names.end() ? same : std::ranges::find_if(interned_names, equal)) -
         interned_names.begin();
}

void bind_keyword(const Signature& signature, PyObject* name, PyObject* value,
                  Arguments& arguments) {
  const size_t parameter = find_parameter(name);
  if (parameter == kParameters || !signature.takes[parameter]) {
    refuse(signature, "got an unexpected keyword argument", name);
  }
  if (arguments[parameter].is_valid()) refuse(signature, "got multiple values for argument", name);
  arguments[parameter] = value;
}

void expect_required(const Signature& signature, const Arguments& arguments) {
  for (const size_t required : {kX, kMode}) {
    if (signature.takes[required] && !arguments[required].is_valid()) {
      refuse(signature, "is missing the argument", interned_names[required]);
    }
  }
}

Number parse_fill(nb::handle value) {
  Array number;
  import_array(number, value, "fill_value", Use::kRead);
  return number_in(number.view(), "fill_value");
}

void read_option(Option option, nb::handle value, Options& options) {
  switch (option) {
    case Option::kDtype:
      if (!value.is_none()) options.dtype = parse_dtype(value);
      break;
    case Option::kWhere:  // arrays, which the caller imports and keeps alive
    case Option::kWeights:
    case Option::kBy:
    case Option::kOffsets:
      break;
    case Option::kGroups:
      if (!value.is_none()) options.groups = parse_integer(value, "groups", "an int");
      break;
    case Option::kFillValue:
      if (!value.is_none()) options.fill_value = parse_fill(value);
      break;
    case Option::kNanPolicy:
      options.nan_policy = parse_nan_policy(value);
      break;
    case Option::kCorrection:
      options.correction = parse_number(value, "correction");
      break;
    case Option::kExact:
      options.exact = parse_flag(value);
      break;
  }
}

}  // namespace

void initialise_parameters() {
  if (options().size() != kOptions) throw std::logic_error("kOptions must follow the last Option");
  parameters[kX] = {.name = "x", .default_text = ""};
  parameters[kMode] = {.name = "mode", .default_text = ""};
  parameters[kAxis] = {.name = "axis", .default_text = "None"};
  parameters[kOutShape] = {.name = "out_shape", .default_text = "None"};
  parameters[kKeepdims] = {.name = "keepdims", .default_text = "False"};
  parameters[kOut] = {.name = "out", .default_text = "None"};
  for (const OptionInfo& entry : options()) {
    parameters[parameter_of(entry.option)] = {.name = entry.name,
                                              .default_text = entry.default_text};
  }
  for (size_t i = 0; i < kParameters; ++i) {
    interned_names[i] = PyUnicode_InternFromString(std::string(parameters[i].name).c_str());
  }
}

Signature signature_of(const OpInfo& op) {
  Signature signature{.name = std::string(op.name), .takes = {}};
  signature.takes.set(kX).set(kAxis).set(kKeepdims).set(kOut, op.takes(Option::kDtype));
  for (const OptionInfo& entry : options()) {
    signature.takes.set(parameter_of(entry.option), op.takes(entry.option));
  }
  return signature;
}

Arguments Signature::bind(PyObject* const* values, Py_ssize_t count, PyObject* keywords) const {
  Arguments arguments;
  for (size_t parameter = 0; count > 0; ++parameter) {
    if (parameter > kAxis) refuse(*this, "takes keywords only after", interned_names[kAxis]);
    if (!takes[parameter]) continue;
    arguments[parameter] = *values++;
    --count;
  }
  for (Py_ssize_t i = 0; keywords != nullptr && i < Py_SIZE(keywords); ++i) {
    bind_keyword(*this, NB_TUPLE_GET_ITEM(keywords, i), values[i], arguments);
  }
  expect_required(*this, arguments);
  return arguments;
}

Arguments Signature::bind(const nb::dict& named) const {
  Arguments arguments;
  for (const auto [key, value] : named) bind_keyword(*this, key.ptr(), value.ptr(), arguments);
  expect_required(*this, arguments);
  return arguments;
}

// The first lines have the form in which inspect.signature() finds a built-in's parameters.
std::string Signature::docstring(std::string_view body) const {
  std::string text = name + "($module, /";
  for (size_t i = 0; i < kParameters; ++i) {
    if (!takes[i]) continue;
    const ParameterInfo& entry = parameters[i];
    text.append(", ").append(entry.name);
    if (!entry.default_text.empty()) text.append("=").append(entry.default_text);
    if (i == kAxis) text += ", *";
  }
  return text.append(")\n--\n\n").append(body);
}

nb::dict by_name(const Arguments& arguments) {
  nb::dict named;
  for (size_t i = 0; i < kParameters; ++i) {
    if (arguments[i].is_valid()) named[nb::handle(interned_names[i])] = arguments[i];
  }
  return named;
}

void read_options(const Arguments& arguments, Options& options, Dims& out_shape) {
  if (is_given(arguments[kAxis])) options.axes = parse_axes(arguments[kAxis]);
  if (is_given(arguments[kOutShape])) {
    options.out_shape = out_shape = parse_shape(arguments[kOutShape], "out_shape");
  }
  if (is_given(arguments[kKeepdims])) options.keepdims = parse_flag(arguments[kKeepdims]);
  for (size_t i = 0; i < kOptions; ++i) {
    const auto option = static_cast<Option>(i);
    const nb::handle value = arguments[parameter_of(option)];
    if (value.is_valid()) read_option(option, value, options);
  }
}

}  // namespace tenfold::python
