// One reduction as the emitter sees it: its elements in logical order, its axes and its options.
#pragma once

#include <optional>

#include "mlir/floats.h"

namespace tenfold::mlir {

struct Reduction {
  Term x;
  std::optional<Floats> floats;  // the same, unless they are integers
  Dims axes;                     // at least one
  Dims kept;
  DType dtype;      // of the first result
  bool omits_nans;  // never for integers
  Target target;

  // The elements of each result, or kDynamic.
  int64_t length() const { return count_of(permuted(x.shape, axes)); }
  bool may_be_longer_than(int64_t limit) const { return length() == kDynamic || length() > limit; }

  // `y` with `filler` for each element that is omitted.
  Term skipping(const Term& y, const Operand& filler) const;
  // The elements as float64.
  Term wide() const { return floats ? widen(*floats) : cast(x, DType::kFloat64); }

  // With one of the dialect's reducing operations. The reduced axes are dropped.
  Term reduce(std::string_view op, const Term& y) const;
  // Puts them back with size 1, so that a result broadcasts to its elements.
  Term spread(Term y) const;
};

inline constexpr std::string_view kSum = "aten.sum.dim_IntList";
inline constexpr std::string_view kMean = "aten.mean.dim";
inline constexpr std::string_view kProduct = "prims.prod";
inline constexpr std::string_view kMin = "aten.amin";
inline constexpr std::string_view kMax = "aten.amax";
inline constexpr std::string_view kArgMin = "aten.argmin";
inline constexpr std::string_view kArgMax = "aten.argmax";

}  // namespace tenfold::mlir
