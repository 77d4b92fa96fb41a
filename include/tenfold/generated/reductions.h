// The names of the operations. Include reduce.h, which defines their types, in place of this.
// Written by `make generate` from src/core/operations.cc. Do not edit.
#pragma once

namespace tenfold {

static_assert(kOpCount == 25, "run `make generate`");

inline constexpr Reduction<Op::kSum> sum;
inline constexpr Reduction<Op::kProd> prod;
inline constexpr Reduction<Op::kMin> min;
inline constexpr Reduction<Op::kMax> max;
inline constexpr Reduction<Op::kAbsMax> absmax;
inline constexpr Reduction<Op::kMean> mean;
inline constexpr Reduction<Op::kNorm1> norm1;
inline constexpr Reduction<Op::kNorm2> norm2;
inline constexpr Reduction<Op::kProdNonzero> prod_nonzero;
inline constexpr Reduction<Op::kAny> any;
inline constexpr Reduction<Op::kAll> all;
inline constexpr Reduction<Op::kCountNonzero> count_nonzero;
inline constexpr Reduction<Op::kArgMin> argmin;
inline constexpr Reduction<Op::kArgMax> argmax;
inline constexpr Reduction<Op::kVar> var;
inline constexpr Reduction<Op::kStd> stddev;
inline constexpr Reduction<Op::kLogSumExp> logsumexp;
inline constexpr Reduction<Op::kCount> count;

inline constexpr WithIndex<Op::kMinWithIndex> min_with_index;
inline constexpr WithIndex<Op::kMaxWithIndex> max_with_index;
inline constexpr WithIndex<Op::kAbsMaxWithIndex> absmax_with_index;

}  // namespace tenfold
