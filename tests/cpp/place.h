// How a test's input reaches the back end that it checks.
#pragma once

#include <cstring>
#include <functional>

#include "tenfold/tensor.h"

namespace tenfold::testing {

// Gives the copy of a row-major view that a back end can read.
using Place = std::function<Tensor(const View&)>;

// An allocation of exactly its size, so that the sanitizer sees a stray read.
inline Tensor copy_on_host(const View& x) {
  Tensor copy(x.dtype, x.shape);
  if (copy.size() > 0) std::memcpy(copy.data(), x.data, copy.size() * size_of(x.dtype));
  return copy;
}

}  // namespace tenfold::testing
