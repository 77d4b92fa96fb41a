// Random sparse calls, for holding one way of running them to another.
#pragma once

#include <functional>
#include <random>
#include <vector>

#include "tenfold/sparse.h"

namespace tenfold::testing {

using RunSparse = std::function<sparse::detail::Outcome(const sparse::detail::Call&)>;

// Gives the copy of a row-major view that a back end can read.
using Place = std::function<Tensor(const View&)>;

RunSparse steered(sparse::detail::Strategy strategy, int64_t grain, const Context& context = {});

// An allocation of exactly its size, so that the sanitizer sees a stray read.
Tensor copy_on_host(const View& x);

// Every task, dtype and order, some with an index or a hash that is wrong. The results, or else
// the errors, must be those of a merge on one thread.
void expect_like_a_merge(const RunSparse& run, int calls, const Place& place = copy_on_host);

}  // namespace tenfold::testing
