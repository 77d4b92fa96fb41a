// What each reduction is in the torch dialect.
#pragma once

#include "mlir/reduction.h"

namespace tenfold::mlir {

struct Schema;

using Step = Term (*)(const Term&);
inline Term same(const Term& x) { return x; }

using Results = std::vector<Term>;
// Feeds a schema's operation with elements on which it keeps the native rules.
using Method = Results (*)(const Schema&, const Reduction&);

struct Schema {
  Op op;
  Method method;
  Step before;  // on each element
  std::string_view reduction;
  Step after;  // on each result
};

// Throws if the operation has none.
Schema schema_of(Op op);

// sums.cc
Results add_up(const Schema& schema, const Reduction& call);
// For a sum or product whose result is an integer.
Results wrap_around(const Schema& schema, const Reduction& call);
// The sum or mean of float64 terms, within 2^-40 of that of their magnitudes.
Term add_precisely(const Reduction& call, std::string_view op, const Term& x);

// products.cc
Results multiply(const Schema& schema, const Reduction& call);

// extremes.cc
Results find_extreme(const Schema& schema, const Reduction& call);
Results find_magnitude(const Schema& schema, const Reduction& call);
Results find_index(const Schema& schema, const Reduction& of_elements);

}  // namespace tenfold::mlir
