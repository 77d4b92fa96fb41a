// The rules for a result's dtype and shape. result_dtype() is public.
#pragma once

#include <bitset>

#include "tenfold/reduce.h"

namespace tenfold {

// The type of a complex number's parts; any other type itself.
constexpr DType real_of(DType dtype) {
  return kind_of(dtype) == Kind::kComplex ? *dtype_with(Kind::kFloat, size_of(dtype) / 2) : dtype;
}

inline bool is_extreme(const OpInfo& op) { return op.results[0].type_rule <= TypeRule::kMagnitude; }

inline bool gives_indices(const OpInfo& op) { return op.results.back().field == Field::kIndex; }

inline constexpr std::array kIndexDTypes{DType::kInt64, DType::kInt32, DType::kUInt32};

inline bool is_index_dtype(DType dtype) { return std::ranges::count(kIndexDTypes, dtype) > 0; }

inline bool narrows_indices(const Options& options) {
  return options.index_dtype.value_or(DType::kInt64) != DType::kInt64;
}

using AxisSet = std::bitset<kMaxRank>;

// The numbers of those among the first `rank` axes.
Dims list_of(AxisSet axes, size_t rank);

AxisSet reduced_axes(std::span<const int64_t> shape, const Options& options);

// `groups` counts only if the options are grouped.
Dims shape_after(std::span<const int64_t> shape, AxisSet reduced, const Options& options,
                 int64_t groups = 0);

}  // namespace tenfold
