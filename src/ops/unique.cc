// unique() and get_unique_indices(): check the arguments, and call the back end.
#include "tenfold/unique.h"

#include <string>

#include "cpu/unique/unique.h"

namespace tenfold {
namespace {

void check_ids(const Operand& ids) {
  if (ids.dtype != DType::kInt32 && ids.dtype != DType::kInt64) {
    throw Error(ErrorCode::kInvalidType, "linear_indices: expected dtype int32 or int64, got " +
                                             std::string(info(ids.dtype).name));
  }
  if (ids.shape.size() != 1) {
    throw Error(ErrorCode::kInvalidValue,
                "linear_indices: expected one dimension, got shape " + describe(ids.shape));
  }
  if (ids.count > INT32_MAX) {
    throw Error(ErrorCode::kInvalidValue,
                "linear_indices: expected at most 2^31 - 1 ids, as positions and counts are "
                "int32, got " +
                    std::to_string(ids.count) + ". unique() takes any number.");
  }
}

}  // namespace

Unique detail::unique(const View& x, const UniqueOptions& options, const Context& context,
                      UniqueTuning& tuning) {
  return cpu::unique(UniquePlan(Operand(x, "x"), options), options, context, tuning);
}

UniqueIndices detail::get_unique_indices(const View& linear_indices,
                                         const UniqueIndicesOptions& options,
                                         const Context& context, UniqueTuning& tuning) {
  const Operand ids(linear_indices, "linear_indices");
  check_ids(ids);
  return cpu::get_unique_indices(UniquePlan(ids, {}), options, context, tuning);
}

Unique unique(const View& x, const UniqueOptions& options, const Context& context) {
  detail::UniqueTuning tuning;
  return detail::unique(x, options, context, tuning);
}

// The true range is cheap to measure, and a hint could not be trusted without measuring it.
UniqueIndices get_unique_indices(const View& linear_indices, int64_t /*max_indices*/,
                                 const UniqueIndicesOptions& options, const Context& context) {
  detail::UniqueTuning tuning;
  return detail::get_unique_indices(linear_indices, options, context, tuning);
}

}  // namespace tenfold
