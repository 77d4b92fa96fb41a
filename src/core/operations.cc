// The table of operations: all that the front ends, the recipe and Partial know about each.
#include "core/operations.h"

#include <string>
#include <utility>

#include "core/text.h"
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

constexpr auto kMagnitudesAndIndices = std::to_array<ResultInfo>({
    {"values", Field::kAbsMax, kMagnitude, kRefused},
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

constexpr auto kOptions = std::to_array<OptionInfo>({
    {.option = Option::kDtype,
     .name = "dtype",
     .default_text = "None",
     .help = "the result's type; a wider one widens the arithmetic"},
    {.option = Option::kWhere,
     .name = "where",
     .default_text = "None",
     .help = "bools or integers, broadcast to x; elements where it is 0 are skipped"},
    {.option = Option::kNanPolicy,
     .name = "nan_policy",
     .default_text = "'propagate'",
     .help = "'omit' skips NaNs, and 'raise' raises ValueError on one"},
    {.option = Option::kCorrection,
     .name = "correction",
     .default_text = "0",
     .help = "1 for the sample variance"},
    {.option = Option::kExact,
     .name = "exact",
     .default_text = "False",
     .help = "add without rounding, so that the result does not depend on the order"},
    {.option = Option::kWeights,
     .name = "weights",
     .default_text = "None",
     .help =
         "real numbers, broadcast to x, that multiply its elements; a mean divides by their sum"},
    {.option = Option::kBy,
     .name = "by",
     .default_text = "None",
     .help = "integer ids with the shape of the reduced axes; gives a result for each group"},
    {.option = Option::kGroups,
     .name = "groups",
     .default_text = "None",
     .help = "how many groups there are; by default, the greatest id plus 1"},
    {.option = Option::kOffsets,
     .name = "offsets",
     .default_text = "None",
     .help = "n + 1 positions along the axis, which never fall; gives a result for each run"},
    {.option = Option::kFillValue,
     .name = "fill_value",
     .default_text = "None",
     .help = "the value of a group in which nothing was left"},
});

constexpr OptionSet kGrouping =
    OptionSet(Option::kBy) | Option::kGroups | Option::kOffsets | Option::kFillValue;
constexpr OptionSet kUsual = kGrouping | Option::kDtype | Option::kWhere | Option::kNanPolicy;

// The table is a switch so that an Op without a row does not compile. After changing it, run
// `make generate`.
constexpr std::optional<Operation> row_of(Op op) {
  switch (op) {
    case Op::kSum:
      return Operation{.name = "sum",
                       .cudnn_mode = "ADD",
                       .summary = "The sum. Integers wrap at 64 bits.",
                       .results = kSingle<Field::kValue, kTotal, kZero>,
                       .options = kUsual | Option::kExact | Option::kWeights,
                       .family = Family::kSum,
                       .filler = Filler::kZero,
                       .combine = Combine::kSum,
                       .of_bools = Op::kCountNonzero};
    case Op::kProd:
      return Operation{.name = "prod",
                       .cudnn_mode = "MUL",
                       .summary = "The product. Integers wrap at 64 bits.",
                       .results = kSingle<Field::kValue, kTotal, kOne>,
                       .options = kUsual,
                       .family = Family::kProduct,
                       .filler = Filler::kOne,
                       .combine = Combine::kProduct,
                       .cost = 2,
                       .of_bools = Op::kAll};
    case Op::kMin:
      return Operation{.name = "min",
                       .cudnn_mode = "MIN",
                       .summary = "The least element. NaN wins; -0 is below +0.",
                       .results = kSingle<Field::kMin, kSame, kRefused>,
                       .options = kUsual,
                       .family = Family::kExtreme,
                       .filler = Filler::kHighest,
                       .combine = Combine::kOneExtreme,
                       .of_bools = Op::kAll,
                       .ignores_repeats = true};
    case Op::kMax:
      return Operation{.name = "max",
                       .cudnn_mode = "MAX",
                       .summary = "The greatest element. NaN wins; -0 is below +0.",
                       .results = kSingle<Field::kMax, kSame, kRefused>,
                       .options = kUsual,
                       .family = Family::kExtreme,
                       .filler = Filler::kLowest,
                       .combine = Combine::kOneExtreme,
                       .of_bools = Op::kAny,
                       .ignores_repeats = true};
    case Op::kAbsMax:
      return Operation{.name = "absmax",
                       .cudnn_mode = "AMAX",
                       .summary = "The greatest magnitude.",
                       .results = kSingle<Field::kAbsMax, kMagnitude, kZero>,
                       .options = kUsual,
                       .family = Family::kExtreme,
                       .filler = Filler::kZero,
                       .combine = Combine::kOneExtreme,
                       .of_complex = OfComplex::kMagnitude,
                       .of_bools = Op::kAny,
                       .ignores_repeats = true};
    case Op::kMean:
      return Operation{.name = "mean",
                       .cudnn_mode = "AVG",
                       .summary = "The arithmetic mean.",
                       .results = kSingle<Field::kMean, kFloat, kNaN>,
                       .options = kUsual | Option::kExact | Option::kWeights,
                       .family = Family::kSum,
                       .filler = Filler::kZero,
                       .combine = Combine::kSum};
    case Op::kNorm1:
      return Operation{.name = "norm1",
                       .cudnn_mode = "NORM1",
                       .summary = "The sum of the magnitudes.",
                       .results = kSingle<Field::kValue, kRealTotal, kZero>,
                       .options = kUsual | Option::kExact,
                       .family = Family::kSum,
                       .filler = Filler::kZero,
                       .combine = Combine::kNorm1,
                       .of_complex = OfComplex::kMagnitude,
                       .of_bools = Op::kCountNonzero};
    case Op::kNorm2:
      return Operation{.name = "norm2",
                       .cudnn_mode = "NORM2",
                       .summary = "The Euclidean norm.",
                       .results = kSingle<Field::kNorm2, kRealFloat, kZero>,
                       .options = kUsual | Option::kExact,
                       .family = Family::kSum,
                       .filler = Filler::kZero,
                       .combine = Combine::kNorm2};
    case Op::kProdNonzero:
      return Operation{.name = "prod_nonzero",
                       .cudnn_mode = "MUL_NO_ZEROS",
                       .summary = "The product of the elements that are not zero.",
                       .results = kSingle<Field::kValue, kTotal, kOne>,
                       .options = kUsual,
                       .family = Family::kProduct,
                       .filler = Filler::kOne,
                       .combine = Combine::kProduct,
                       .cost = 2};
    case Op::kAny:
      return Operation{.name = "any",
                       .summary = "Whether any element is not zero.",
                       .results = kSingle<Field::kAny, kBool, kZero>,
                       .options = kUsual,
                       .family = Family::kInteger,
                       .filler = Filler::kZero,
                       .combine = Combine::kOr,
                       .ignores_repeats = true};
    case Op::kAll:
      return Operation{.name = "all",
                       .summary = "Whether no element is zero.",
                       .results = kSingle<Field::kAll, kBool, kOne>,
                       .options = kUsual,
                       .family = Family::kInteger,
                       .filler = Filler::kOne,
                       .combine = Combine::kMultiply,
                       .ignores_repeats = true};
    case Op::kCountNonzero:
      return Operation{.name = "count_nonzero",
                       .summary = "How many elements are not zero.",
                       .results = kSingle<Field::kValue, kInt64, kZero>,
                       .options = kUsual,
                       .family = Family::kInteger,
                       .filler = Filler::kZero,
                       .combine = Combine::kAdd};
    case Op::kArgMin:
      return Operation{
          .name = "argmin",
          .summary =
              "The index of the first NaN, else of the first least element; -1 if all are skipped.",
          .results = kSingle<Field::kIndex, kInt64, kRefused>,
          .options = kUsual,
          .family = Family::kSearch,
          .filler = Filler::kHighest,
          .combine = Combine::kOneExtreme,
          .seeks = Op::kMin};
    case Op::kArgMax:
      return Operation{.name = "argmax",
                       .summary =
                           "The index of the first NaN, else of the first greatest element; -1 if "
                           "all are skipped.",
                       .results = kSingle<Field::kIndex, kInt64, kRefused>,
                       .options = kUsual,
                       .family = Family::kSearch,
                       .filler = Filler::kLowest,
                       .combine = Combine::kOneExtreme,
                       .seeks = Op::kMax};
    case Op::kMinMax:
      return Operation{.name = "minmax",
                       .summary = "(min, max), in one pass.",
                       .results = kMinAndMax,
                       .options = kUsual,
                       .family = Family::kExtreme,
                       .filler = Filler::kHighestThenLowest,
                       .combine = Combine::kBothExtremes,
                       .ignores_repeats = true};
    case Op::kMinWithIndex:
      return Operation{.name = "min_with_index",
                       .summary = "(values, indices): argmin's indices, and the elements at them.",
                       .results = kValuesAndIndices,
                       .options = kUsual,
                       .family = Family::kSearch,
                       .filler = Filler::kHighest,
                       .combine = Combine::kOneExtreme,
                       .seeks = Op::kMin};
    case Op::kMaxWithIndex:
      return Operation{.name = "max_with_index",
                       .summary = "(values, indices): argmax's indices, and the elements at them.",
                       .results = kValuesAndIndices,
                       .options = kUsual,
                       .family = Family::kSearch,
                       .filler = Filler::kLowest,
                       .combine = Combine::kOneExtreme,
                       .seeks = Op::kMax};
    case Op::kVar:
      return Operation{
          .name = "var",
          .summary = "The variance: the sum of squared deviations over n - correction.",
          .results = kSingle<Field::kVar, kRealFloat, kNaN>,
          .options = kUsual | Option::kCorrection,
          .family = Family::kMoments,
          .filler = Filler::kMinusNaN,
          .combine = Combine::kVariance,
          .cost = 2};
    case Op::kStd:
      return Operation{.name = "std",
                       .summary =
                           "The standard deviation: the root of the variance, with n - correction "
                           "as its divisor.",
                       .results = kSingle<Field::kStd, kRealFloat, kNaN>,
                       .options = kUsual | Option::kCorrection,
                       .family = Family::kMoments,
                       .filler = Filler::kMinusNaN,
                       .combine = Combine::kVariance,
                       .cost = 2};
    case Op::kLogSumExp:
      return Operation{.name = "logsumexp",
                       .summary = "The logarithm of the sum of the exponentials.",
                       .results = kSingle<Field::kValue, kFloat, kMinusInfinity>,
                       .options = kUsual,
                       .family = Family::kLogSumExp,
                       .filler = Filler::kLowest,
                       .combine = Combine::kLogSumExp,
                       .cost = 8,
                       .of_complex = OfComplex::kRefused};
    case Op::kStats:
      return Operation{.name = "stats",
                       .summary = "Counts, extremes and moments, in one pass.",
                       .results = kStatistics,
                       .options = kGrouping | Option::kWhere,
                       .family = Family::kStats,
                       .filler = Filler::kMinusNaN,
                       .combine = Combine::kStats,
                       .cost = 2,
                       .of_complex = OfComplex::kMagnitude};
    case Op::kHashXor:
      return Operation{.name = "hash_xor",
                       .summary = "The xor of the elements, each widened to 64 bits.",
                       .results = kSingle<Field::kValue, kUInt64, kZero>,
                       .options = kGrouping,
                       .family = Family::kXor,
                       .filler = Filler::kZero,
                       .combine = Combine::kXor};
    case Op::kHashOrdered:
      return Operation{.name = "hash_ordered",
                       .summary = "The number in the fingerprint of each slice, flattened.",
                       .results = kSingle<Field::kValue, kUInt64, kFingerprint>,
                       .options = kGrouping,
                       .family = Family::kOrderedHash,
                       .filler = Filler::kZero,
                       .combine = Combine::kOrderedHash};
    case Op::kCount:
      // x is read only to look for NaNs, which the sum's kernels do and tally; see
      // Call::shortcut().
      return Operation{.name = "count",
                       .summary = "How many elements are not skipped.",
                       .results = kSingle<Field::kCount, kInt64, kZero>,
                       .options = kUsual,
                       .family = Family::kSum,
                       .filler = Filler::kZero,
                       .combine = Combine::kAdd,
                       .of_complex = OfComplex::kMagnitude};
    case Op::kAbsMaxWithIndex:
      return Operation{
          .name = "absmax_with_index",
          .summary = "(values, indices): the greatest magnitudes, and where each first is.",
          .results = kMagnitudesAndIndices,
          .options = kUsual,
          .family = Family::kSearch,
          .filler = Filler::kZero,
          .combine = Combine::kOneExtreme,
          .of_complex = OfComplex::kMagnitude,
          .seeks = Op::kAbsMax};
  }
  return std::nullopt;
}

static_assert(!row_of(static_cast<Op>(kOpCount)), "kOpCount must count the last Op");

constexpr OpInfo public_part(Op op) {
  const Operation row = *row_of(op);
  return {.op = op,
          .name = row.name,
          .cudnn_mode = row.cudnn_mode,
          .results = row.results,
          .summary = row.summary,
          .options = row.options};
}

template <class Make, size_t... kNumbers>
constexpr auto for_each_op(Make make, std::index_sequence<kNumbers...> /*ops*/) {
  return std::array{make(static_cast<Op>(kNumbers))...};
}

constexpr std::array kInfos = for_each_op(public_part, std::make_index_sequence<kOpCount>());

// Out of line, because every call goes through info() several times.
[[noreturn, gnu::noinline]] void refuse_number(size_t number) {
  throw Error(ErrorCode::kInvalidValue, "op: no operation has number " + std::to_string(number));
}

[[noreturn]] void refuse_mode(const std::string& got) {
  std::string modes;
  for (const OpInfo& entry : kInfos) {
    if (entry.cudnn_mode.empty()) continue;
    modes += std::string(entry.cudnn_mode) + " (" + std::to_string(static_cast<int>(entry.op));
    modes += "), ";
  }
  throw Error(ErrorCode::kInvalidValue, "mode: expected one of " + modes + "got " + got);
}

}  // namespace

constexpr std::array<Operation, kOpCount> kOperations =
    for_each_op([](Op op) { return *row_of(op); }, std::make_index_sequence<kOpCount>());

std::span<const OptionInfo> options() { return kOptions; }

std::span<const OpInfo> operations() { return kInfos; }

const OpInfo& info(Op op) {
  const auto number = static_cast<size_t>(op);
  if (number >= kInfos.size()) refuse_number(number);
  return kInfos[number];
}

Op cudnn_mode(std::string_view name) {
  for (const OpInfo& entry : kInfos) {
    if (!name.empty() && equal_in_any_case(name, entry.cudnn_mode)) return entry.op;
  }
  refuse_mode(std::string("'").append(name).append("'"));
}

Op cudnn_mode(int64_t number) {
  for (const OpInfo& entry : kInfos) {
    if (!entry.cudnn_mode.empty() && static_cast<int64_t>(entry.op) == number) return entry.op;
  }
  refuse_mode(std::to_string(number));
}

}  // namespace tenfold
