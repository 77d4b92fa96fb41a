#include "tenfold/operations.h"

#include <algorithm>
#include <string>

#include "tenfold/error.h"

namespace tenfold {
namespace {

using enum TypeRule;
using enum OfNothing;

constexpr std::array kOperations = std::to_array<OpInfo>({
    {Op::kSum, "sum", "ADD", kTotal, kZero, "The sum. Integers wrap at 64 bits."},
    {Op::kProd, "prod", "MUL", kTotal, kOne, "The product. Integers wrap at 64 bits."},
    {Op::kMin, "min", "MIN", kSame, kRefused, "The least element. NaN wins; -0 is below +0."},
    {Op::kMax, "max", "MAX", kSame, kRefused, "The greatest element. NaN wins; -0 is below +0."},
    {Op::kAbsMax, "absmax", "AMAX", kMagnitude, kZero, "The greatest magnitude."},
    {Op::kMean, "mean", "AVG", kFloat, kNaN, "The arithmetic mean."},
    {Op::kNorm1, "norm1", "NORM1", kRealTotal, kZero, "The sum of the magnitudes."},
    {Op::kNorm2, "norm2", "NORM2", kRealFloat, kZero, "The Euclidean norm."},
    {Op::kProdNonzero, "prod_nonzero", "MUL_NO_ZEROS", kTotal, kOne,
     "The product of the elements that are not zero."},
    {Op::kAny, "any", "", kBool, kZero, "Whether any element is not zero."},
    {Op::kAll, "all", "", kBool, kOne, "Whether no element is zero."},
    {Op::kCountNonzero, "count_nonzero", "", kInt64, kZero, "How many elements are not zero."},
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
