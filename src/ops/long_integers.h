// The variance of 64-bit integers that lie close together beyond 2^53, as timestamps in nanoseconds
// do. The usual pass reads them as float64, which can round their differences away. Where that may
// matter, a second pass adds them and their squares as integers.
#pragma once

#include "ops/call.h"

namespace tenfold {

constexpr bool is_long_integer(DType dtype) {
  return dtype == DType::kInt64 || dtype == DType::kUInt64;
}

// `count` numbers, and the sums of their distances from `centre` and of the squares of those.
struct CentredSums {
  // Whether rounding the numbers to float64 could cost their variance its promised accuracy.
  bool is_in_doubt() const;

  // The sums about the integer nearest the mean, from which the variance follows with little
  // cancelling. float64 may not hold that integer, so the centre is no longer of use.
  CentredSums recentred() const;

  double count;
  double centre;
  double deviations;
  double squares;
};

// The exact sums of a call's outputs. The pass that gives them runs when the first is asked for.
class ExactSums {
 public:
  explicit ExactSums(const Call& call) : call_(call) {}

  CentredSums of(int64_t output);

 private:
  const Call& call_;
  std::optional<Tensors> totals_;
};

// The results of var, std or stats of long integers: on the host, and in their own types. Other
// tensors may follow them.
Tensors moments_of_long_integers(const Call& call);

}  // namespace tenfold
