// For the Python extension, which writes into its frameworks' memory; not part of the API.
#pragma once

#include "tenfold/view.h"

namespace tenfold::detail {

class Destination {
 public:
  virtual ~Destination() = default;

  // Memory for the next result, once the arguments have been checked. It is row-major, except that
  // attention's may have its leading axes in any order. Strides need last only until the next call.
  virtual MutableView make(DType dtype, const Dims& shape) = 0;
  // All results have been made, and about this many multiplications follow.
  virtual void begin(double /*work*/) {}
};

}  // namespace tenfold::detail
