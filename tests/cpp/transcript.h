// All that a call returns, as a string to compare or to digest: dtypes, shapes and bits.
#pragma once

#include <string>
#include <vector>

#include "tenfold/sparse.h"
#include "tenfold/tenfold.h"

namespace tenfold::testing {

std::string transcript(const Comparison& found);
std::string transcript(const Tensor& tensor);
std::string transcript(const Unique& found);
std::string transcript(const UniqueIndices& found);
std::string transcript(const sparse::detail::Outcome& outcome);

// Each result of the operation, on x's device.
std::vector<Tensor> results_of(Op op, const View& x, const Options& options,
                               const Context& context);

// Of those results, or else of the error's code.
std::string transcript_of(Op op, const View& x, const Options& options, const Context& context);

}  // namespace tenfold::testing
