// Sums before any rounding, for those who will add more to them.
#pragma once

#include <functional>

#include "core/long_sum.h"
#include "tenfold/reduce.h"

namespace tenfold {

template <class Sum>
using TakeSum = std::function<void(int64_t output, int part, const Sum& sum, int64_t kept)>;

// Calls `take` once for each output, by its row-major number, and each part: 0, and 1 for an
// imaginary one. The calls come in any order, on the calling thread. `kept` counts the elements
// that were not skipped. `op` says what is added, and Sum must suit that. Of the options, `dtype`
// and `exact` are ignored.
template <class Sum>
void for_each_exact_sum(Op op, const View& x, const Options& options, const Context& context,
                        const TakeSum<Sum>& take);

}  // namespace tenfold
