// Runs calls on torch's tensors on torch's own threads, which keep spinning after torch's work.
#pragma once

#include <nanobind/nanobind.h>

#include "tenfold/context.h"

namespace tenfold::python {

// Looks for torch's stable C functions among the libraries that it has loaded.
void find_torch_threads(nanobind::handle torch);

// False until find_torch_threads() has run.
bool is_torch_tensor(nanobind::handle object);

// No more threads than either library is set to. They are tenfold's own where torch's cannot be
// used: before torch 2.10, and in a forked child.
Context torch_context();

}  // namespace tenfold::python
