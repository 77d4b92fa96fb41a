// Lets other Python threads run during a call.
#pragma once

#include <Python.h>
#include <unistd.h>

namespace tenfold::python {

class GilRelease {
 public:
  GilRelease() : state_(PyEval_SaveThread()) {}
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;

  // Before 3.14, an interpreter that is exiting ends a daemon thread here by unwinding its stack,
  // which would abort the process. Such a thread sleeps for good instead, as it does from 3.14.
  ~GilRelease() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      while (true) pause();
    }
  }

 private:
  PyThreadState* state_;
};

}  // namespace tenfold::python
