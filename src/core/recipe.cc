#include "core/recipe.h"

#include "core/result.h"

namespace tenfold {
namespace {

bool is_product(Op op) { return op == Op::kProd || op == Op::kProdNonzero; }
bool is_extreme(Op op) { return op == Op::kMin || op == Op::kMax || op == Op::kAbsMax; }
bool is_count(Op op) { return op == Op::kAny || op == Op::kAll || op == Op::kCountNonzero; }

// Counting treats every byte but 0 as true, as NumPy does.
Op for_bools(Op op) {
  if (op == Op::kSum || op == Op::kNorm1) return Op::kCountNonzero;
  if (op == Op::kMax || op == Op::kAbsMax) return Op::kAny;
  return op == Op::kMin || op == Op::kProd ? Op::kAll : op;
}

void use(Recipe& recipe, Family family, DType source, DType value) {
  recipe.family = family;
  recipe.source = source;
  recipe.value = value;
}

bool asks_for_float64(const Recipe& recipe) {
  return recipe.result == DType::kFloat64 || recipe.result == DType::kComplex128;
}

void use_float_arithmetic(Recipe& recipe) {
  const DType input = recipe.input;
  // A leaf of 8-bit integers, or of their squares, is exact in float32.
  const bool narrow = is_inexact(input) ? size_of(input) <= 4 : size_of(input) == 1;
  if (is_product(recipe.op)) {  // always multiplies in float64
    use(recipe, Family::kProduct, narrow ? DType::kFloat32 : DType::kFloat64, DType::kFloat64);
  } else if (!narrow || (is_inexact(input) && asks_for_float64(recipe))) {
    use(recipe, Family::kSum, DType::kFloat64, DType::kFloat64);
  } else {
    use(recipe, Family::kSum, size_of(input) == 1 ? DType::kFloat32 : input, DType::kFloat64);
  }
}

void choose_for_complex(Recipe& recipe) {
  const Op op = recipe.op;
  if (op == Op::kAbsMax || op == Op::kNorm1) {
    recipe.conversion = Conversion::kMagnitude;
    use(recipe, op == Op::kAbsMax ? Family::kExtreme : Family::kSum, DType::kFloat64,
        DType::kFloat64);
    return;
  }
  const bool wide = asks_for_float64(recipe) || is_product(op) || is_extreme(op);
  use(recipe, Family::kComplex, wide ? DType::kComplex128 : recipe.input,
      op == Op::kNorm2 ? DType::kFloat64 : DType::kComplex128);
}

void choose_for_integer(Recipe& recipe) {
  const Op op = recipe.op;
  const DType total = result_dtype(Op::kSum, recipe.input);
  if (!is_inexact(recipe.result)) {
    use(recipe, Family::kInteger, is_product(op) ? total : recipe.input, total);
  } else if (size_of(recipe.input) <= 2 && !is_product(op) && op != Op::kNorm2) {
    // Wrapping would take 2^47 elements.
    use(recipe, Family::kInteger, recipe.input, op == Op::kMean ? DType::kFloat64 : total);
  } else {
    use_float_arithmetic(recipe);
  }
}

}  // namespace

Recipe make_recipe(Op op, DType input, DType result, int64_t length) {
  if (input == DType::kBool) op = for_bools(op);
  Recipe recipe{.op = op, .input = input, .result = result, .length = length};
  const Kind kind = kind_of(input);
  if (is_count(op)) {
    use(recipe, Family::kInteger, kind == Kind::kComplex ? DType::kBool : input, DType::kInt64);
  } else if (kind == Kind::kComplex) {
    choose_for_complex(recipe);
  } else if (is_extreme(op)) {
    use(recipe, Family::kExtreme, input, result_dtype(op, input));
  } else if (kind == Kind::kFloat) {
    use_float_arithmetic(recipe);
  } else {
    choose_for_integer(recipe);
  }
  return recipe;
}

}  // namespace tenfold
