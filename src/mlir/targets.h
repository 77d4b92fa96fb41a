// What IREE must be told for each target.
#pragma once

#include <string>

#include "tenfold/mlir.h"

namespace tenfold::mlir {

// A comment with the command that compiles a module. tenfold.mlir.compile takes its flags from it.
std::string compile_command(Target target);

}  // namespace tenfold::mlir
