#include "core/recipe.h"

#include "core/fingerprint.h"
#include "core/float_format.h"
#include "core/result.h"

namespace tenfold {
namespace {

constexpr int kComplexCost = 2;

struct Choice {
  Family family;
  DType source;
  DType value;
  Conversion conversion = Conversion::kCast;  // if the source is not the input
};

// Whether the first result is the number of elements kept. Its dtype then says nothing about the
// arithmetic.
bool leads_with_count(const Recipe& recipe) {
  return operation(recipe.op).results[0].field == Field::kCount;
}

bool asks_for_float64(const Recipe& recipe) {
  return holds_float64(recipe.results()[0].dtype) && !leads_with_count(recipe);
}

// Whether the reducer must tell a real NaN from Filler::kMinusNaN, which marks a skipped element.
// Every conversion makes NaNs positive, so such a recipe has one even between equal types.
bool tells_nans_apart(const Recipe& recipe) {
  const Family family = operation(recipe.op).family;
  const bool compares = family == Family::kExtreme || family == Family::kSearch;
  return recipe.skips() && (family == Family::kStats || (compares && parts_of(recipe.input) == 2));
}

// Reading a bool as a uint8 casts it, which makes every true a 1.
DType as_number(DType dtype) { return dtype == DType::kBool ? DType::kUInt8 : dtype; }

[[gnu::always_inline]] inline Choice with_float_arithmetic(const Recipe& recipe, Family family) {
  const DType input = recipe.input;
  // Products are float64 throughout, and sums of eight bytes or their squares are exact in float32.
  bool narrow = size_of(input) == 1 && family != Family::kMoments && family != Family::kLogSumExp;
  if (is_inexact(input)) {
    narrow = size_of(input) <= 4 && (family == Family::kProduct || !asks_for_float64(recipe));
  }
  // The slower reducers would gain little on a GPU from kernels of their own for 16-bit floats.
  const bool has_kernels = input == DType::kFloat16 || input == DType::kBFloat16;
  const bool in_place = has_kernels && family != Family::kProduct && family != Family::kLogSumExp &&
                        !tells_nans_apart(recipe);
  const DType source = !narrow ? DType::kFloat64 : in_place ? input : DType::kFloat32;
  return {.family = family, .source = source, .value = DType::kFloat64};
}

Choice for_complex(const Recipe& recipe, const Operation& row) {
  if (row.of_complex == OfComplex::kMagnitude) {
    return {.family = row.family,
            .source = DType::kFloat64,
            .value = DType::kFloat64,
            .conversion = Conversion::kMagnitude};
  }
  const bool narrow =
      row.family == Family::kProduct || (row.family == Family::kSum && !asks_for_float64(recipe));
  const bool is_real = row.results[0].type_rule == TypeRule::kRealFloat;
  return {.family = Family::kComplex,
          .source = narrow ? recipe.input : DType::kComplex128,
          .value = is_real ? DType::kFloat64 : DType::kComplex128};
}

// Sums and products of integers, and what is made of them.
Choice for_integer(const Recipe& recipe, Family family) {
  const Op op = recipe.op;
  const DType input = recipe.input;
  if (leads_with_count(recipe)) return with_float_arithmetic(recipe, family);
  const DType total = result_dtype(Op::kSum, input);
  const bool sums = family == Family::kSum && op != Op::kNorm2;
  if (!is_inexact(recipe.results()[0].dtype)) {
    return {.family = Family::kInteger, .source = sums ? input : total, .value = total};
  }
  // A float result may still come from an integer total that cannot wrap. For 16 bits, wrapping
  // would take 2^47 elements.
  const bool is_short_mean = op == Op::kMean && recipe.length <= kLongestIntegerMean;
  if (is_short_mean || (sums && size_of(input) <= 2)) {
    return {.family = Family::kInteger,
            .source = input,
            .value = op == Op::kMean ? DType::kFloat64 : total};
  }
  return with_float_arithmetic(recipe, family);
}

// any, all and count_nonzero.
Choice for_truth(Op op, DType input) {
  // As extremes of magnitudes, these need no state wider than an element.
  if (size_of(input) < 8 && (op == Op::kAny || (op == Op::kAll && !is_inexact(input)))) {
    return {.family = Family::kExtreme, .source = input, .value = DType::kUInt8};
  }
  return {.family = Family::kInteger,
          .source = input == DType::kComplex128 ? DType::kBool : input,
          .value = op == Op::kCountNonzero ? DType::kInt64 : DType::kUInt8};
}

Choice for_extreme(const Recipe& recipe) {
  // No one filler is neutral for both ends, so each element becomes a pair.
  if (recipe.op == Op::kMinMax && recipe.skips()) {
    return {.family = Family::kExtreme,
            .source = DType::kComplex128,
            .value = widest_of(recipe.input),
            .conversion = Conversion::kTwice};
  }
  return {.family = Family::kExtreme,
          .source = recipe.input,
          .value = result_dtype(recipe.op, recipe.input)};
}

Choice for_exact(const Recipe& recipe) {
  const DType input = recipe.input;
  if (kind_of(input) == Kind::kComplex) {
    return {.family = Family::kExact, .source = DType::kComplex128, .value = DType::kComplex128};
  }
  // The quick way to add the squares of float32 proves too few bits for a float64.
  const bool narrow = size_of(input) <= (is_inexact(input) ? 4 : 1) &&
                      !(recipe.op == Op::kNorm2 && asks_for_float64(recipe));
  return {.family = Family::kExact,
          .source = narrow ? DType::kFloat32 : DType::kFloat64,
          .value = DType::kFloat64};
}

Choice for_weights(const Recipe& recipe) {
  const auto fits_float32 = [](DType dtype) {
    return size_of(real_of(dtype)) <= (is_inexact(dtype) ? 4 : 2);
  };
  const bool narrow =
      fits_float32(recipe.input) && fits_float32(recipe.weights) && !asks_for_float64(recipe);
  return {.family = Family::kWeighted,
          .source = narrow ? DType::kComplex64 : DType::kComplex128,
          .value = DType::kFloat64,
          .conversion = Conversion::kWeighted};
}

Choice choose(const Recipe& recipe, const Operation& row) {
  const DType input = recipe.input;
  const Family family = row.family;
  const bool is_complex = kind_of(input) == Kind::kComplex;
  switch (family) {
    case Family::kSum:
    case Family::kProduct:
    case Family::kMoments:
    case Family::kStats:
    case Family::kLogSumExp:
      if (kind_of(input) == Kind::kFloat) return with_float_arithmetic(recipe, family);
      return is_complex ? for_complex(recipe, row) : for_integer(recipe, family);
    case Family::kExtreme:
      return is_complex ? for_complex(recipe, row) : for_extreme(recipe);
    case Family::kSearch:
      if (is_complex) return for_complex(recipe, row);
      return {
          .family = family, .source = as_number(input), .value = result_dtype(*row.seeks, input)};
    case Family::kInteger:
      return for_truth(recipe.op, input);
    case Family::kXor:
      return {.family = family, .source = as_number(input), .value = DType::kUInt64};
    case Family::kOrderedHash:
      return {.family = family, .source = input, .value = DType::kUInt64};
    case Family::kComplex:
      return for_complex(recipe, row);
    case Family::kWeighted:
      return for_weights(recipe);
    case Family::kExact:
      break;
  }
  return for_exact(recipe);
}

bool is_neutral(Filler filler) { return filler == Filler::kZero || filler == Filler::kOne; }

// For a recipe that skips.
void choose_filler(Recipe& recipe, const Operation& row) {
  // No complex number comes before or after all the others, so their reducers look for a mark.
  const bool marks = recipe.family == Family::kComplex && !is_neutral(row.filler);
  recipe.filler = marks ? Filler::kMinusNaN : row.filler.value;
  const bool divides_by_count =
      row.results[0].field == Field::kMean && recipe.family != Family::kWeighted;
  recipe.tallies =
      !is_neutral(recipe.filler) || row.seeks || divides_by_count || leads_with_count(recipe);
}

}  // namespace

uint64_t label_of_slice(DType input, int64_t length) {
  return label_term(Keys(0), info(input).name, {&length, 1});
}

Recipe make_recipe(Op op, DType input, std::span<const MutableView> outs, int64_t length,
                   const Options& options) {
  Recipe recipe;
  const bool exact = options.exact && is_inexact(outs[0].dtype);  // integers have no rounding
  recipe.op = input == DType::kBool && !exact && !options.weights
                  ? operation(op).of_bools.value_or(op)
                  : op;
  const Operation& row = operation(recipe.op);
  recipe.input = input;
  recipe.weights = options.weights ? options.weights->dtype : input;
  recipe.part = 0;
  recipe.shared_weights = nullptr;
  recipe.weighs_no_nans = false;
  recipe.masked = options.where.has_value();
  recipe.inverts_mask = recipe.masked && options.invert_where;
  recipe.nan_policy = is_inexact(input) ? options.nan_policy : NanPolicy::kPropagate;
  recipe.length = length;
  recipe.correction = options.correction;
  recipe.result_count = outs.size();
  for (size_t i = 0; i < outs.size(); ++i) recipe.result_list[i].dtype = outs[i].dtype;

  const Choice choice = exact             ? for_exact(recipe)
                        : options.weights ? for_weights(recipe)
                                          : choose(recipe, row);
  recipe.family = choice.family;
  recipe.cost = choice.family == row.family         ? row.cost
                : choice.family == Family::kComplex ? kComplexCost
                                                    : 1;
  recipe.source = choice.source;
  recipe.label = recipe.keyed() ? label_of_slice(input, length) : 0;
  recipe.filler = Filler::kZero;
  recipe.tallies = false;
  if (recipe.skips()) {
    choose_filler(recipe, row);
    recipe.tallies |= options.fill_value.has_value();
  }
  const bool converts = choice.source != input || options.weights || tells_nans_apart(recipe);
  recipe.conversion = converts ? choice.conversion : Conversion::kNone;

  const std::span<const ResultInfo> results = row.results;
  for (size_t i = 0; i < outs.size(); ++i) {
    Recipe::Result& result = recipe.result_list[i];
    result.field = results[i].field;
    result.value = results[i].type_rule == TypeRule::kInt64 ? DType::kInt64
                   : result.field == Field::kFound          ? input
                                                            : choice.value;
  }
  return recipe;
}

Recipe make_unrounded_recipe(Op op, DType input, DType result, bool may_doubt, int64_t length,
                             const Options& options) {
  const MutableView rounded{.dtype = result};
  Options exactly = options;
  exactly.exact = true;
  Recipe recipe = make_recipe(op, input, {&rounded, 1}, length, exactly);
  const DType wide = recipe.result_list[0].value;
  recipe.tallies = recipe.skips();
  recipe.result_count = may_doubt ? 4 : 3;
  recipe.result_list = {{{may_doubt ? Field::kNearPart : Field::kHighPart, wide, wide},
                         {Field::kLowPart, wide, wide},
                         {Field::kCount, DType::kInt64, DType::kInt64},
                         {Field::kDoubt, wide, wide}}};
  return recipe;
}

Recipe make_integer_totals_recipe(DType input, int64_t length, const Options& options) {
  // It starts from the recipe of `max`, which reads the integers unconverted and tallies them. Its
  // filler is the lowest integer, which the bias turns into 0.
  const MutableView greatest{.dtype = input};
  Recipe recipe = make_recipe(Op::kMax, input, {&greatest, 1}, length, options);
  recipe.op = Op::kVar;
  recipe.family = Family::kInteger;
  recipe.cost = operation(Op::kVar).cost;
  recipe.result_count = 0;
  for (const Field field :
       {Field::kKept, Field::kHighPart, Field::kLowPart, Field::kHighSquares, Field::kLowSquares}) {
    recipe.result_list[recipe.result_count++] = {field, DType::kUInt64, DType::kUInt64};
  }
  return recipe;
}

}  // namespace tenfold
