// The results of a group in which nothing was left.
#pragma once

#include "core/groups.h"
#include "tenfold/reduce.h"

namespace tenfold {

// Throws unless the dtype holds the number. A float type may round it, but not to an infinity.
Element fill_as(DType dtype, const Number& number);

// The operation's results, with `dtype` for the values.
Blanks blanks_of(const OpInfo& op, DType input, DType dtype,
                 const std::optional<Number>& fill_value, const Context& context);

}  // namespace tenfold
