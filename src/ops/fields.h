// More of a reduction than its results: what a Partial needs to know of a block.
#pragma once

#include <vector>

#include "tenfold/reduce.h"

namespace tenfold {

struct Wanted {
  Field field;
  DType dtype;
};

// Throws if the call would be refused before it reads x.
void check_reduction(Op op, const View& x, const Options& options);

// Reduces a non-empty x with the arithmetic that the options select, and gives up to kMaxResults
// fields of its reducer. A field in the place that it has among the operation's results is cast to
// the dtype; any other must have the type in which the reducer gives it.
std::vector<Tensor> reduce_to_fields(Op op, const View& x, std::span<const Wanted> wanted,
                                     const Options& options, const Context& context);

}  // namespace tenfold
