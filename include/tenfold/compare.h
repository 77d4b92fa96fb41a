// How far one tensor is from another. It runs on the CPU, on any two dtypes and layouts.
#pragma once

#include "tenfold/reduce.h"

namespace tenfold {

struct CompareOptions {
  Axes axes = {};
  bool keepdims = false;
  // Finite elements match if |a - b| <= atol + rtol * |b|, and the others if they are equal.
  double rtol = 0;
  double atol = 0;
  bool equal_nan = true;
};

// An index counts through the compared axes, and is the first that qualifies, or -1.
struct Comparison {
  Tensor count, mismatch_count, first_mismatch;  // int64, as are the other counts and indices
  // Whatever the tolerance. Equal infinities and two NaNs differ by 0, and a lone one by infinity.
  Tensor max_abs, max_abs_index;
  Tensor max_rel, max_rel_index;  // of |a - b| / |b|, where b is finite and not 0
  Tensor rel_l2, cosine;          // of the pairs that are both finite
  Tensor flushed_count;           // where a is 0 and b is not
};

// `b` is the reference. Both have one shape.
Comparison compare(const View& a, const View& b, const CompareOptions& options = {},
                   const Context& context = {});

// For the Python extension; not part of the API.
namespace detail {

inline constexpr auto kComparisonTypes = std::to_array(
    {DType::kInt64, DType::kInt64, DType::kInt64, DType::kFloat64, DType::kInt64, DType::kFloat64,
     DType::kInt64, DType::kFloat64, DType::kFloat64, DType::kInt64});

// Checks the arguments, and gives the shape of the results.
Dims comparison_shape(const View& a, const View& b, const CompareOptions& options);

// What rel_l2 and cosine come from, so that comparisons can be merged: the sums of |a - b|^2,
// |a|^2, |b|^2 and a * b. Each is a value, and the power of two that multiplies it.
struct ComparisonSums {
  std::array<double, 4> values{};
  std::array<int, 4> exponents{};
};

struct ComparisonTargets {
  std::span<const MutableView> fields;  // dense and new, in the order of a Comparison
  ComparisonSums* sums = nullptr;       // one for each result, if they are wanted
};

// With `ranks_mismatches`, the greatest differences are of the mismatches alone.
void compare_into(const View& a, const View& b, const CompareOptions& options,
                  bool ranks_mismatches, ComparisonTargets targets, const Context& context);

}  // namespace detail
}  // namespace tenfold
