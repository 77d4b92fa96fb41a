// Whether the `dtype` that a caller names can hold an index, a count or an integer extreme. These
// must never wrap. A float type may round an extreme, as it would a sum, but not the other two.
#pragma once

#include <functional>

#include "tenfold/reduce.h"

namespace tenfold {

// Whether some element of that result of such a call would not fit. `length` is that of a slice.
bool may_not_fit(const OpInfo& op, DType input, DType dtype, int64_t length, bool skips,
                 size_t result = 0);

// Whether every element of this output was skipped. Pass a std::cref, which needs no heap.
using IsEmpty = std::function<bool(int64_t output)>;

// Casts one of the results, which is on the host in its own type, or throws a type error. An empty
// slice's extreme was not found, and becomes the far end of the new type if it must.
Tensor fitted(const OpInfo& op, const Tensor& result, DType dtype, const IsEmpty& is_empty,
              const Context& context);

}  // namespace tenfold
