// Sparse calls on compressed operands, line by line, with no array of keys or of line numbers.
#pragma once

#include "cpu/sparse/backend.h"

namespace tenfold::sparse {

// Gives nothing unless the sparse operands are coalesced, and compressed alike. The steps that all
// back ends share take the other calls, and find what is wrong with a faulty one.
std::optional<Outcome> run_by_lines(const CpuBackend& backend, const Plan& plan);

}  // namespace tenfold::sparse
