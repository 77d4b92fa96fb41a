// Holds the C header's numbers for the operations to those of C++.
// Written by `make generate` from src/core/operations.cc. Do not edit.
#pragma once

#include "tenfold/c.h"
#include "tenfold/operations.h"

namespace tenfold::c {

static_assert(TENFOLD_SUM == static_cast<int>(Op::kSum));
static_assert(TENFOLD_PROD == static_cast<int>(Op::kProd));
static_assert(TENFOLD_MIN == static_cast<int>(Op::kMin));
static_assert(TENFOLD_MAX == static_cast<int>(Op::kMax));
static_assert(TENFOLD_ABSMAX == static_cast<int>(Op::kAbsMax));
static_assert(TENFOLD_MEAN == static_cast<int>(Op::kMean));
static_assert(TENFOLD_NORM1 == static_cast<int>(Op::kNorm1));
static_assert(TENFOLD_NORM2 == static_cast<int>(Op::kNorm2));
static_assert(TENFOLD_PROD_NONZERO == static_cast<int>(Op::kProdNonzero));
static_assert(TENFOLD_ANY == static_cast<int>(Op::kAny));
static_assert(TENFOLD_ALL == static_cast<int>(Op::kAll));
static_assert(TENFOLD_COUNT_NONZERO == static_cast<int>(Op::kCountNonzero));
static_assert(TENFOLD_ARGMIN == static_cast<int>(Op::kArgMin));
static_assert(TENFOLD_ARGMAX == static_cast<int>(Op::kArgMax));
static_assert(TENFOLD_MINMAX == static_cast<int>(Op::kMinMax));
static_assert(TENFOLD_MIN_WITH_INDEX == static_cast<int>(Op::kMinWithIndex));
static_assert(TENFOLD_MAX_WITH_INDEX == static_cast<int>(Op::kMaxWithIndex));
static_assert(TENFOLD_VAR == static_cast<int>(Op::kVar));
static_assert(TENFOLD_STD == static_cast<int>(Op::kStd));
static_assert(TENFOLD_LOGSUMEXP == static_cast<int>(Op::kLogSumExp));
static_assert(TENFOLD_STATS == static_cast<int>(Op::kStats));
static_assert(TENFOLD_HASH_XOR == static_cast<int>(Op::kHashXor));
static_assert(TENFOLD_HASH_ORDERED == static_cast<int>(Op::kHashOrdered));
static_assert(TENFOLD_COUNT == static_cast<int>(Op::kCount));
static_assert(TENFOLD_ABSMAX_WITH_INDEX == static_cast<int>(Op::kAbsMaxWithIndex));

}  // namespace tenfold::c
