// Random sparse calls, for holding one way of running them to another.
#pragma once

#include <functional>
#include <random>
#include <vector>

#include "place.h"
#include "tenfold/sparse.h"

namespace tenfold::testing {

using RunSparse = std::function<sparse::detail::Outcome(const sparse::detail::Call&)>;

RunSparse steered(sparse::detail::Strategy strategy, int64_t grain, const Context& context = {});

// Every task, form, dtype and order, some with an index or a hash that is wrong. The results, or
// else the errors, must be those of a merge on one thread.
void expect_like_a_merge(const RunSparse& run, int calls, const Place& place = copy_on_host);

}  // namespace tenfold::testing
