// Reductions as MLIR text, in the torch dialect.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tenfold/reduce.h"

namespace tenfold::mlir {

// A size that is known only at run time. In an out_shape, it keeps such an axis.
inline constexpr int64_t kDynamic = -1;

struct Input {
  DType dtype = DType::kFloat32;
  Dims shape = {};  // in logical order, as are the axes and the result
  // The order of the logical axes in the argument: {0, 2, 3, 1} is NHWC.
  std::optional<Dims> permutation = {};
};

// What IREE is to compile a module for. It changes how the module computes, but not its rules.
enum class Target : uint8_t { kCpu, kCuda, kVulkan };

// A cuDNN mode in any case, the name of its function, or that of a search. Throws for any other.
Op op_named(std::string_view name);

// "cpu", "cuda" or "vulkan".
Target target_named(std::string_view name);

// A module with one function, `main`, under a comment with the command that compiles it. Of the
// options it takes axes, keepdims, out_shape, dtype, and a nan_policy other than kRaise.
std::string emit(Op op, const Input& x, const Options& options = {}, Target target = Target::kCpu);

}  // namespace tenfold::mlir
