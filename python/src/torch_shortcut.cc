#include "torch_shortcut.h"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <bitset>
#include <memory>
#include <string>

#include "arguments.h"
#include "call.h"
#include "torch.h"

namespace tenfold::python {
namespace {

struct Shortcut {
  std::string name;
  Serve serve;
  nb::object kernel;
  nb::object bits_of;  // a set of dispatch keys
  uint64_t unusual_keys;
  uint64_t autograd_keys;
};

nb::handle watcher;  // a list that tests set, to see which calls took the shortcut

// torch cannot resize memory that it did not allocate, and its ops' results must allow that.
nb::object resizable(nb::handle results) {
  static const nb::handle clone = PyUnicode_InternFromString("clone");
  if (!nb::isinstance<nb::tuple>(results)) return results.attr(clone)();
  nb::list all;
  for (const nb::handle result : results) all.append(resizable(result));
  return nb::tuple(all);
}

// The first value is torch's key set.
PyObject* enter(PyObject* self, PyObject* const* values, Py_ssize_t count, PyObject* keywords) {
  const auto& shortcut = *static_cast<const Shortcut*>(PyCapsule_GetPointer(self, nullptr));
  try {
    const auto keys =
        nb::cast<uint64_t>(shortcut.bits_of(nb::handle(count > 0 ? *values : Py_None)));
    if ((keys & shortcut.unusual_keys) == 0) {
      nb::object results =
          shortcut.serve({{values + 1, static_cast<size_t>(count - 1)},
                          keywords,
                          (keys & shortcut.autograd_keys) != 0 ? Use::kDifferentiate : Use::kRead});
      if (results.is_valid() && watcher.is_valid()) watcher.attr("append")(shortcut.name.c_str());
      if (results.is_valid()) return results.release().ptr();
    }
  } catch (nb::python_error& error) {
    error.restore();
    return nullptr;
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The kernel either declines the call, so that torch can refuse it, or meets this error too.
  }
  return PyObject_Vectorcall(shortcut.kernel.ptr(), values, count, keywords);
}

// For an op that takes x, dim and keepdim.
nb::object reduction_shortcut(nb::object kernel, uint8_t number, const nb::iterable& names,
                              nb::object is_profiling, nb::handle keys) {
  const OpInfo* op = &info(static_cast<Op>(number));
  std::bitset<kDTypes.size()> dtypes;
  for (const nb::handle each : names) dtypes.set(static_cast<size_t>(parse_dtype(each)));
  auto serve = [op, dtypes,
                is_profiling = std::move(is_profiling)](const OpCall& call) -> nb::object {
    Array x;
    if (call.arguments.size() > 3 || call.keyword_count() > 0 || is_profiling().ptr() == Py_True ||
        !import_plain_torch(x, call[0], "x", call.use) || !dtypes[static_cast<size_t>(x.dtype)] ||
        std::ranges::count(x.shape, 0) > 0) {
      return {};
    }
    Options options;
    if (!call[1].is_none()) {
      options.axes = parse_axes(call[1]);
      if (options.axes.list().empty()) return {};  // all axes or none, by the op
    }
    options.keepdims = !call[2].is_none() && parse_flag(call[2]);
    nb::object results = new_results(*op, x, options);
    return x.stream.is_valid() ? results : resizable(results);
  };
  return make_shortcut(op->name, std::move(serve), std::move(kernel), keys);
}

void watch_shortcuts(nb::object names) {
  watcher.dec_ref();
  watcher = names.is_none() ? nb::handle() : names.release();
}

}  // namespace

nb::handle OpCall::keyword(const char* name) const {
  for (size_t i = 0; i < keyword_count(); ++i) {
    if (PyUnicode_CompareWithASCIIString(NB_TUPLE_GET_ITEM(names, i), name) == 0) {
      return arguments.data()[arguments.size() + i];
    }
  }
  return {};
}

// A built-in function, so that a call's arguments pass on to the Python kernel as they came.
nb::object make_shortcut(std::string_view name, Serve serve, nb::object kernel, nb::handle keys) {
  static PyMethodDef method{"shortcut",
                            reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(&enter)),
                            METH_FASTCALL | METH_KEYWORDS, nullptr};
  auto shortcut = std::make_unique<Shortcut>(
      Shortcut{.name = std::string(name),
               .serve = std::move(serve),
               .kernel = std::move(kernel),
               .bits_of = keys.attr("bits_of"),
               .unusual_keys = nb::cast<uint64_t>(keys.attr("unusual")),
               .autograd_keys = nb::cast<uint64_t>(keys.attr("autograd"))});
  const nb::capsule self(shortcut.release(),
                         [](void* held) noexcept { delete static_cast<Shortcut*>(held); });
  PyObject* function = PyCFunction_New(&method, self.ptr());
  if (function == nullptr) throw nb::python_error();
  return nb::steal(function);
}

void add_torch_shortcut(nb::module_& module) {
  module.def("reduction_shortcut", reduction_shortcut);
  module.def("resizable", resizable);
  module.def("watch_torch_shortcuts", watch_shortcuts, nb::arg().none());
}

}  // namespace tenfold::python
