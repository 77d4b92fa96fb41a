// What each reduction is in the torch dialect.
#pragma once

#include "mlir/function.h"

namespace tenfold::mlir {

// What a reducing operation takes after its input.
enum class Operands : uint8_t { kAxesKeepdimDtype, kAxesKeepdim, kAxesDtype, kOneAxisKeepdim };

using Step = TensorValue (*)(Function&, const TensorValue&);

struct Schema {
  Op op;
  Step before;  // on each element
  std::string_view reduction;
  Operands operands;
  Step after;  // on each result
};

// Throws if the operation has none.
const Schema& schema_of(Op op);

}  // namespace tenfold::mlir
