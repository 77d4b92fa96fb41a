// Lets other Python threads run during a call.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <span>

namespace tenfold::python {

// For a step that may take the GIL. Before 3.14, an interpreter that is exiting then ends a daemon
// thread by unwinding its stack, on which our objects would be freed without the GIL. Such a thread
// sleeps for good instead, as it does from 3.14.
template <class Step>
auto sleeping_at_exit(const Step& step) {
  try {
    return step();
  } catch (...) {
    while (true) pause();
  }
}

class GilRelease {
 public:
  GilRelease() : state_(PyEval_SaveThread()) {}
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;
  ~GilRelease() {
    sleeping_at_exit([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_;
};

// Whether or not the thread has it already.
class GilHold {
 public:
  GilHold() : state_(sleeping_at_exit(PyGILState_Ensure)) {}
  GilHold(const GilHold&) = delete;
  GilHold& operator=(const GilHold&) = delete;
  ~GilHold() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

// Calls a function that is written in Python, and so gives the GIL up now and then.
template <class... Arguments>
nanobind::object call_python(nanobind::handle function, const Arguments&... arguments) {
  const nanobind::tuple all = nanobind::make_tuple(arguments...);
  PyObject* result =
      sleeping_at_exit([&] { return PyObject_Call(function.ptr(), all.ptr(), nullptr); });
  if (result == nullptr) throw nanobind::python_error();
  return nanobind::steal(result);
}

// The same with no tuple. The values of the keywords in `names` lie behind the arguments.
inline nanobind::object call_python_with(nanobind::handle function,
                                         std::span<PyObject* const> arguments,
                                         nanobind::handle names) {
  PyObject* result = sleeping_at_exit([&] {
    return PyObject_Vectorcall(function.ptr(), arguments.data(), arguments.size(), names.ptr());
  });
  if (result == nullptr) throw nanobind::python_error();
  return nanobind::steal(result);
}

}  // namespace tenfold::python
