#include "core/recipe.h"

#include "core/fingerprint.h"
#include "core/float_format.h"

namespace tenfold {
namespace {

bool is_product(Op op) { return op == Op::kProd || op == Op::kProdNonzero; }
bool is_count(Op op) { return op == Op::kAny || op == Op::kAll || op == Op::kCountNonzero; }
bool is_spread(Op op) { return op == Op::kVar || op == Op::kStd; }

// Counting treats every byte but 0 as true, as NumPy does.
Op for_bools(Op op) {
  if (op == Op::kSum || op == Op::kNorm1) return Op::kCountNonzero;
  if (op == Op::kMax || op == Op::kAbsMax) return Op::kAny;
  return op == Op::kMin || op == Op::kProd ? Op::kAll : op;
}

struct Choice {
  Family family;
  DType source;
  DType value;
  Conversion conversion = Conversion::kCast;  // if the source is not the input
};

bool asks_for_float64(const Recipe& recipe) { return holds_float64(recipe.results()[0].dtype); }

Choice with_float_arithmetic(const Recipe& recipe) {
  const Op op = recipe.op;
  const DType input = recipe.input;
  Family family = Family::kSum;
  if (is_product(op)) family = Family::kProduct;
  if (is_spread(op)) family = Family::kMoments;
  if (op == Op::kStats) family = Family::kStats;
  if (op == Op::kLogSumExp) family = Family::kLogSumExp;

  // Products are float64 throughout, and sums of eight bytes or their squares are exact in float32.
  bool narrow = size_of(input) == 1 && family != Family::kMoments && family != Family::kLogSumExp;
  if (is_inexact(input)) {
    narrow = size_of(input) <= 4 && (family == Family::kProduct || !asks_for_float64(recipe));
  }
  if (!narrow) return {family, DType::kFloat64, DType::kFloat64};
  // The slower reducers gain nothing from kernels of their own for 16-bit floats.
  const bool in_place =
      size_of(input) > 1 && family != Family::kProduct && family != Family::kLogSumExp;
  return {family, in_place ? input : DType::kFloat32, DType::kFloat64};
}

Choice for_complex(const Recipe& recipe) {
  const Op op = recipe.op;
  if (op == Op::kAbsMax || op == Op::kNorm1 || op == Op::kStats) {
    const Family family = op == Op::kAbsMax  ? Family::kExtreme
                          : op == Op::kNorm1 ? Family::kSum
                                             : Family::kStats;
    return {family, DType::kFloat64, DType::kFloat64, Conversion::kMagnitude};
  }
  const bool narrow = is_product(op) || ((op == Op::kSum || op == Op::kMean || op == Op::kNorm2) &&
                                         !asks_for_float64(recipe));
  return {Family::kComplex, narrow ? recipe.input : DType::kComplex128,
          op == Op::kNorm2 || is_spread(op) ? DType::kFloat64 : DType::kComplex128};
}

Choice for_integer(const Recipe& recipe) {
  const Op op = recipe.op;
  const DType total = result_dtype(Op::kSum, recipe.input);
  const bool sums = op == Op::kSum || op == Op::kNorm1 || op == Op::kMean;
  if (op != Op::kStats && !is_inexact(recipe.results()[0].dtype)) {
    return {Family::kInteger, sums ? recipe.input : total, total};
  }
  // Totals that cannot wrap. For 16 bits that would take 2^47 elements.
  const bool is_short_mean = op == Op::kMean && recipe.length <= int64_t{1} << 31;
  if (is_short_mean || (sums && size_of(recipe.input) <= 2)) {
    return {Family::kInteger, recipe.input, op == Op::kMean ? DType::kFloat64 : total};
  }
  return with_float_arithmetic(recipe);
}

Choice for_exact(DType input) {
  if (kind_of(input) == Kind::kComplex) {
    return {Family::kExact, DType::kComplex128, DType::kComplex128};
  }
  const bool narrow = size_of(input) <= (is_inexact(input) ? 4 : 1);
  return {Family::kExact, narrow ? DType::kFloat32 : DType::kFloat64, DType::kFloat64};
}

Choice choose(const Recipe& recipe) {
  const Op op = recipe.op;
  const DType input = recipe.input;
  const Kind kind = kind_of(input);
  const DType number = kind == Kind::kBool ? DType::kUInt8 : input;  // makes every true a 1
  if (op == Op::kHashXor) return {Family::kXor, number, DType::kUInt64};
  if (op == Op::kHashOrdered) return {Family::kOrderedHash, input, DType::kUInt64};
  // As extremes of magnitudes, these need no state wider than an element.
  if (size_of(input) < 8 && (op == Op::kAny || (op == Op::kAll && !is_inexact(input)))) {
    return {Family::kExtreme, input, DType::kUInt8};
  }
  if (is_count(op)) {
    return {Family::kInteger, input == DType::kComplex128 ? DType::kBool : input,
            op == Op::kCountNonzero ? DType::kInt64 : DType::kUInt8};
  }
  if (kind == Kind::kComplex) return for_complex(recipe);
  if (is_search(op)) return {Family::kSearch, number, input};
  if (op == Op::kMinMax && recipe.skips()) {
    return {Family::kExtreme, DType::kComplex128, widest_of(input), Conversion::kTwice};
  }
  if (is_extreme(op)) return {Family::kExtreme, input, result_dtype(op, input)};
  return kind == Kind::kFloat ? with_float_arithmetic(recipe) : for_integer(recipe);
}

Filler filler_for(const Recipe& recipe) {
  const Op op = recipe.op;
  const bool compares = is_search(op) || (is_extreme(op) && op != Op::kAbsMax);
  if (is_spread(op) || (compares && recipe.family == Family::kComplex)) return Filler::kMinusNaN;
  if (is_product(op) || op == Op::kAll) return Filler::kOne;
  if (op == Op::kMinMax) return Filler::kHighestThenLowest;
  if (op == Op::kMin || recipe.seeks_least()) return Filler::kHighest;
  return compares || op == Op::kLogSumExp ? Filler::kLowest : Filler::kZero;
}

}  // namespace

Recipe make_recipe(Op op, DType input, std::span<const MutableView> outs, int64_t length,
                   const Options& options) {
  Recipe recipe;
  const bool exact = options.exact && is_inexact(outs[0].dtype);  // integers have no rounding
  recipe.op = input == DType::kBool && !exact ? for_bools(op) : op;
  recipe.input = input;
  recipe.masked = options.where.has_value();
  recipe.nan_policy = is_inexact(input) ? options.nan_policy : NanPolicy::kPropagate;
  recipe.length = length;
  recipe.correction = options.correction;
  recipe.result_count = outs.size();
  for (size_t i = 0; i < outs.size(); ++i) recipe.result_list[i].dtype = outs[i].dtype;

  const Choice choice = exact ? for_exact(input) : choose(recipe);
  recipe.family = choice.family;
  recipe.source = choice.source;
  recipe.label = recipe.keyed() ? label_term(Keys(0), info(input).name, {&length, 1}) : 0;
  recipe.filler = recipe.skips() ? filler_for(recipe) : Filler::kZero;
  recipe.tallies = recipe.skips() && (op == Op::kMean || recipe.filler >= Filler::kLowest);
  // A cast makes NaNs positive, which sets them apart from the filler.
  const bool casts = recipe.filler == Filler::kMinusNaN && choice.value == DType::kComplex128;
  recipe.conversion = choice.source != input || casts ? choice.conversion : Conversion::kNone;

  const std::span<const ResultInfo> results = info(recipe.op).results;
  for (size_t i = 0; i < outs.size(); ++i) {
    Recipe::Result& result = recipe.result_list[i];
    result.field = results[i].field;
    result.value = results[i].type_rule == TypeRule::kInt64 ? DType::kInt64
                   : result.field == Field::kFound          ? input
                                                            : choice.value;
  }
  return recipe;
}

Recipe make_unrounded_recipe(DType input, int64_t length, const Options& options) {
  const DType wide = for_exact(input).value;
  const MutableView mean{.dtype = wide};
  Recipe recipe =
      make_recipe(Op::kMean, input, {&mean, 1}, length,
                  {.where = options.where, .nan_policy = options.nan_policy, .exact = true});
  recipe.result_count = 3;
  recipe.result_list = {{{Field::kHighPart, wide, wide},
                         {Field::kLowPart, wide, wide},
                         {Field::kCount, DType::kInt64, DType::kInt64}}};
  return recipe;
}

}  // namespace tenfold
