// top_k and quantiles on the CPU. The arguments have been checked, and x is not empty.
#pragma once

#include "core/plan.h"
#include "core/recipe.h"
#include "tenfold/select.h"

namespace tenfold::cpu {

// Tests shrink these, so that small inputs take every path.
struct SelectTuning {
  int64_t longest_copied = 16384;    // a longer slice's quantiles are found by bracketing
  int64_t bracket_bytes = 24 << 20;  // for the keys within all brackets
  double bracket_sigmas = 3;         // how far a bracket reaches, in errors of its sample
  int sampled_passes = 5;            // after these, a range of keys is halved instead
  int64_t tile_bytes = 256 << 10;    // of the input, staged at a time
};

// The input as the driver's loaders read it. They skip what `where` leaves out. NaNs are left to
// the keys, so the recipe's policy is to propagate them.
struct Slices {
  const Plan& plan;
  const Recipe& recipe;
  NanPolicy nan_policy;
  const Context& context;
  const SelectTuning& tuning;
};

// These return false if they met a NaN that the policy does not allow.

// The recipe is argmax's or argmin's. The plan has the first value and index of each slice, and the
// next ones are `step` elements on.
bool top_k(const Slices& slices, int64_t k, int64_t step);

struct Quantiles {
  std::span<const double> q;
  QuantileMethod method;
  DType dtype;
};

// The recipe is argmin's. The plan has the results for the first q, which the others' follow.
bool quantiles(const Slices& slices, const Quantiles& wanted);

}  // namespace tenfold::cpu
