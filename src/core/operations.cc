#include "tenfold/operations.h"

#include <algorithm>
#include <string>

#include "tenfold/error.h"

namespace tenfold {
namespace {

using enum TypeRule;
using enum OfNothing;

template <Field kField, TypeRule kRule, OfNothing kOfNothing>
constexpr std::array<ResultInfo, 1> kSingle{{{"result", kField, kRule, kOfNothing}}};

constexpr auto kMinAndMax = std::to_array<ResultInfo>({
    {"min", Field::kMin, kSame, kRefused},
    {"max", Field::kMax, kSame, kRefused},
});

constexpr auto kValuesAndIndices = std::to_array<ResultInfo>({
    {"values", Field::kFound, kSame, kRefused},
    {"indices", Field::kIndex, kInt64, kRefused},
});

constexpr std::array<ResultInfo, kMaxResults> kStatistics{{
    {"count", Field::kCount, kInt64, kZero},
    {"nan_count", Field::kNanCount, kInt64, kZero},
    {"inf_count", Field::kInfCount, kInt64, kZero},
    {"zero_count", Field::kZeroCount, kInt64, kZero},
    {"first_nonfinite", Field::kFirstNonfinite, kInt64, kMinusOne},
    {"min", Field::kMin, kFloat64, kNaN},
    {"max", Field::kMax, kFloat64, kNaN},
    {"absmax", Field::kAbsMax, kFloat64, kZero},
    {"mean", Field::kMean, kFloat64, kNaN},
    {"std", Field::kStd, kFloat64, kNaN},
    {"norm2", Field::kNorm2, kFloat64, kZero},
}};

constexpr std::array kOperations = std::to_array<OpInfo>({
    {Op::kSum, "sum", "ADD", kSingle<Field::kValue, kTotal, kZero>,
     "The sum. Integers wrap at 64 bits."},
    {Op::kProd, "prod", "MUL", kSingle<Field::kValue, kTotal, kOne>,
     "The product. Integers wrap at 64 bits."},
    {Op::kMin, "min", "MIN", kSingle<Field::kMin, kSame, kRefused>,
     "The least element. NaN wins; -0 is below +0."},
    {Op::kMax, "max", "MAX", kSingle<Field::kMax, kSame, kRefused>,
     "The greatest element. NaN wins; -0 is below +0."},
    {Op::kAbsMax, "absmax", "AMAX", kSingle<Field::kAbsMax, kMagnitude, kZero>,
     "The greatest magnitude."},
    {Op::kMean, "mean", "AVG", kSingle<Field::kMean, kFloat, kNaN>, "The arithmetic mean."},
    {Op::kNorm1, "norm1", "NORM1", kSingle<Field::kValue, kRealTotal, kZero>,
     "The sum of the magnitudes."},
    {Op::kNorm2, "norm2", "NORM2", kSingle<Field::kNorm2, kRealFloat, kZero>,
     "The Euclidean norm."},
    {Op::kProdNonzero, "prod_nonzero", "MUL_NO_ZEROS", kSingle<Field::kValue, kTotal, kOne>,
     "The product of the elements that are not zero."},
    {Op::kAny, "any", "", kSingle<Field::kAny, kBool, kZero>, "Whether any element is not zero."},
    {Op::kAll, "all", "", kSingle<Field::kAll, kBool, kOne>, "Whether no element is zero."},
    {Op::kCountNonzero, "count_nonzero", "", kSingle<Field::kValue, kInt64, kZero>,
     "How many elements are not zero."},
    {Op::kArgMin, "argmin", "", kSingle<Field::kIndex, kInt64, kRefused>,
     "The index of the first NaN, else of the first least element; -1 if all are skipped."},
    {Op::kArgMax, "argmax", "", kSingle<Field::kIndex, kInt64, kRefused>,
     "The index of the first NaN, else of the first greatest element; -1 if all are skipped."},
    {Op::kMinMax, "minmax", "", kMinAndMax, "(min, max), in one pass."},
    {Op::kMinWithIndex, "min_with_index", "", kValuesAndIndices,
     "(values, indices): argmin's indices, and the elements at them."},
    {Op::kMaxWithIndex, "max_with_index", "", kValuesAndIndices,
     "(values, indices): argmax's indices, and the elements at them."},
    {Op::kVar, "var", "", kSingle<Field::kVar, kRealFloat, kNaN>,
     "The variance: the sum of squared deviations over n - correction."},
    {Op::kStd, "std", "", kSingle<Field::kStd, kRealFloat, kNaN>,
     "The standard deviation: the root of the variance, with n - correction as its divisor."},
    {Op::kLogSumExp, "logsumexp", "", kSingle<Field::kValue, kFloat, kMinusInfinity>,
     "The logarithm of the sum of the exponentials."},
    {Op::kStats, "stats", "", kStatistics, "Counts, extremes and moments, in one pass."},
    {Op::kHashXor, "hash_xor", "", kSingle<Field::kValue, kUInt64, kZero>,
     "The xor of the elements, each widened to 64 bits."},
    {Op::kHashOrdered, "hash_ordered", "", kSingle<Field::kValue, kUInt64, kFingerprint>,
     "The number in the fingerprint of each slice, flattened."},
});

static_assert([] {
  for (size_t i = 0; i < kOperations.size(); ++i) {
    if (static_cast<size_t>(kOperations[i].op) != i) return false;
  }
  return true;
}());

[[noreturn]] void refuse_mode(const std::string& got) {
  std::string modes;
  for (const OpInfo& entry : kOperations) {
    if (entry.cudnn_mode.empty()) continue;
    modes += std::string(entry.cudnn_mode) + " (" + std::to_string(static_cast<int>(entry.op));
    modes += "), ";
  }
  throw Error(ErrorCode::kInvalidValue, "mode: expected one of " + modes + "got " + got);
}

char ascii_upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }

}  // namespace

std::span<const OpInfo> operations() { return kOperations; }

const OpInfo& info(Op op) {
  const auto number = static_cast<size_t>(op);
  if (number >= kOperations.size()) {
    throw Error(ErrorCode::kInvalidValue, "op: no operation has number " + std::to_string(number));
  }
  return kOperations[number];
}

Op cudnn_mode(std::string_view name) {
  for (const OpInfo& entry : kOperations) {
    if (!name.empty() && std::ranges::equal(name, entry.cudnn_mode, {}, ascii_upper)) {
      return entry.op;
    }
  }
  refuse_mode(std::string("'").append(name).append("'"));
}

Op cudnn_mode(int64_t number) {
  for (const OpInfo& entry : kOperations) {
    if (!entry.cudnn_mode.empty() && static_cast<int64_t>(entry.op) == number) return entry.op;
  }
  refuse_mode(std::to_string(number));
}

}  // namespace tenfold
