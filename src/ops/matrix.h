// The commonest small call: a row-major array, reduced whole or along its first or last axis, with
// no options. Checking and planning it in general takes longer than reducing it.
#pragma once

#include "tenfold/reduce.h"

namespace tenfold {

// Returns false, having done nothing, for any other call, and for any that should be refused.
bool try_reduce_matrix(Op op, const View& x, std::span<const MutableView> outs,
                       const Options& options, const Context& context);

}  // namespace tenfold
