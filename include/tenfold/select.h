// Selection: the best k elements, and exact quantiles. They run on the CPU, on every real dtype.
#pragma once

#include <optional>
#include <span>

#include "tenfold/detail/destination.h"
#include "tenfold/reduce.h"

namespace tenfold {

struct TopKOptions {
  int64_t axis = -1;
  bool smallest = false;
  std::optional<View> where = {};  // these three are as in Options
  NanPolicy nan_policy = NanPolicy::kPropagate;
  bool invert_where = false;
};

// Best first. Of equal elements the lower index comes first, and NaNs come before all numbers. If
// skipping leaves fewer than k, the rest have index -1, and NaN or an integer type's far end.
Found top_k(const View& x, int64_t k, const TopKOptions& options = {}, const Context& context = {});

// As in numpy.quantile. The numbers are permanent.
enum class QuantileMethod : uint8_t { kLinear, kLower, kHigher, kNearest, kMidpoint };

inline constexpr auto kQuantileMethodNames =
    std::to_array<std::string_view>({"linear", "lower", "higher", "nearest", "midpoint"});

struct QuantileOptions {
  Axes axes = {};
  bool keepdims = false;
  QuantileMethod method = QuantileMethod::kLinear;
  std::optional<View> where = {};  // these three are as in Options
  NanPolicy nan_policy = NanPolicy::kPropagate;
  bool invert_where = false;
};

// The result has a mean's dtype, except that a method that picks an element keeps an integer type.
// Interpolation is in float64, and rounded once. Of nothing, the result is NaN, or as for `min`.
Tensor quantile(const View& x, double q, const QuantileOptions& options = {},
                const Context& context = {});
// The result has a first axis with an entry for each q.
Tensor quantile(const View& x, std::span<const double> q, const QuantileOptions& options = {},
                const Context& context = {});

Tensor median(const View& x, const QuantileOptions& options = {}, const Context& context = {});

// For the Python extension; not part of the API.
namespace detail {

void top_k(const View& x, int64_t k, const TopKOptions& options, Destination& destination,
           const Context& context);
// `q` has any real dtype, and its axes come first in the result.
void quantile(const View& x, const View& q, const QuantileOptions& options, bool gives_float64,
              Destination& destination, const Context& context);

}  // namespace detail
}  // namespace tenfold
