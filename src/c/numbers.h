// Holds the C header's numbers to those of C++, and its structs to their released sizes.
#pragma once

#include "c/generated/numbers.h"
#include "tenfold/c.h"
#include "tenfold/hash.h"
#include "tenfold/mlir.h"
#include "tenfold/unique.h"

namespace tenfold::c {

template <class Number>
constexpr bool is(int64_t in_c, Number in_cxx) {
  return in_c == static_cast<int64_t>(in_cxx);
}

static_assert(is(TENFOLD_INVALID_VALUE, ErrorCode::kInvalidValue));
static_assert(is(TENFOLD_INVALID_AXIS, ErrorCode::kInvalidAxis));
static_assert(is(TENFOLD_INVALID_TYPE, ErrorCode::kInvalidType));
static_assert(is(TENFOLD_UNSUPPORTED_DEVICE, ErrorCode::kUnsupportedDevice));
static_assert(is(TENFOLD_OUT_OF_MEMORY, ErrorCode::kOutOfMemory));
static_assert(is(TENFOLD_DEVICE_FAILURE, ErrorCode::kDeviceFailure));

static_assert(is(TENFOLD_BOOL, DType::kBool));
static_assert(is(TENFOLD_INT8, DType::kInt8));
static_assert(is(TENFOLD_INT16, DType::kInt16));
static_assert(is(TENFOLD_INT32, DType::kInt32));
static_assert(is(TENFOLD_INT64, DType::kInt64));
static_assert(is(TENFOLD_UINT8, DType::kUInt8));
static_assert(is(TENFOLD_UINT16, DType::kUInt16));
static_assert(is(TENFOLD_UINT32, DType::kUInt32));
static_assert(is(TENFOLD_UINT64, DType::kUInt64));
static_assert(is(TENFOLD_FLOAT8_E4M3FN, DType::kFloat8E4M3FN));
static_assert(is(TENFOLD_FLOAT8_E5M2, DType::kFloat8E5M2));
static_assert(is(TENFOLD_FLOAT16, DType::kFloat16));
static_assert(is(TENFOLD_BFLOAT16, DType::kBFloat16));
static_assert(is(TENFOLD_FLOAT32, DType::kFloat32));
static_assert(is(TENFOLD_FLOAT64, DType::kFloat64));
static_assert(is(TENFOLD_COMPLEX64, DType::kComplex64));
static_assert(is(TENFOLD_COMPLEX128, DType::kComplex128));
static_assert(is(TENFOLD_COMPLEX128, kDTypes.back().dtype), "name the new dtype in c.h");

static_assert(is(TENFOLD_CPU, DeviceType::kCpu));
static_assert(is(TENFOLD_CUDA, DeviceType::kCuda));
static_assert(is(TENFOLD_SYCL, DeviceType::kSycl));

static_assert(is(TENFOLD_NAN_PROPAGATE, NanPolicy::kPropagate));
static_assert(is(TENFOLD_NAN_OMIT, NanPolicy::kOmit));
static_assert(is(TENFOLD_NAN_RAISE, NanPolicy::kRaise));

static_assert(is(TENFOLD_ORDER_SORTED, UniqueOrder::kSorted));
static_assert(is(TENFOLD_ORDER_FIRST, UniqueOrder::kFirst));

static_assert(is(TENFOLD_MAX_RANK, kMaxRank));
static_assert(is(TENFOLD_MAX_RESULTS, kMaxResults));
static_assert(is(TENFOLD_DYNAMIC, mlir::kDynamic));
static_assert(is(TENFOLD_SHARE_WORDS, sizeof(Fingerprint::Share) / sizeof(uint64_t)));

// A struct grows only at its end, by whole words with no padding.
static_assert(sizeof(tenfold_view) == 48 && sizeof(tenfold_mutable_view) == 48);
static_assert(sizeof(tenfold_context) == 72);
static_assert(sizeof(tenfold_op_info) == 40);
static_assert(sizeof(tenfold_options) == 112);
static_assert(sizeof(tenfold_unique_options) == 24);
static_assert(sizeof(tenfold_coo) == 40);
static_assert(sizeof(tenfold_sparse_options) == 32);

}  // namespace tenfold::c
