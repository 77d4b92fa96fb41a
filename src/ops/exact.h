// Sums before any rounding, for those who will add more to them.
#pragma once

#include <functional>

#include "core/long_sum.h"
#include "ops/call.h"

namespace tenfold {

template <class Sum>
using TakeSum = std::function<void(int64_t output, int part, const Sum& sum)>;

// For each output of an x that is not empty, on the host: how many elements were not skipped, and
// two terms of float64 or complex128 that add up to exactly their sum. An infinity or a NaN is in
// the first. `op` says what is added, and Sum must suit that. `dtype` and `exact` are ignored.
//
// Where two terms will not do, they are 0, and `take` gets the sum: on the calling thread, with the
// output's row-major number, and with 0 for its real part or 1 for its imaginary one.
template <class Sum>
Tensors exact_terms(Op op, const View& x, const Options& options, const Context& context,
                    const TakeSum<Sum>& take);

// The same for one output. All that `take` gets for a part adds up to its sum.
template <class Sum>
void for_each_exact_sum(Op op, const View& x, const Options& options, const Context& context,
                        const TakeSum<Sum>& take) {
  const Tensors terms = exact_terms(op, x, options, context, take);
  for (int part = 0; part < parts_of(x.dtype); ++part) {
    Sum sum;
    for (const size_t i : {1, 2}) sum.add(static_cast<const double*>(terms[i].data())[part]);
    take(0, part, sum);
  }
}

}  // namespace tenfold
