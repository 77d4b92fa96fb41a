// Runs calls on torch's tensors on torch's own threads, which keep spinning after torch's work.
#pragma once

#include "tenfold/context.h"

namespace tenfold::python {

// Looks for torch's stable C functions in this loaded library, and those that it needs.
void find_torch_threads(const char* path);

// No more threads than either library is set to. They are tenfold's own where torch's cannot be
// used, in a forked child.
Context torch_context();

}  // namespace tenfold::python
