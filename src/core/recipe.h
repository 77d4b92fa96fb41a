// Which reducer computes an operation, and on which type. Every back end follows the same recipe.
#pragma once

#include "tenfold/dtype.h"
#include "tenfold/operations.h"

namespace tenfold {

// A family shares a header under reducers/, and a source file in each back end.
enum class Family : uint8_t { kSum, kProduct, kComplex, kExtreme, kInteger };

// What happens to an element on its way to a reducer that reads another type.
enum class Conversion : uint8_t { kCast, kMagnitude };

// input --conversion--> source --reducer--> value --cast--> result
struct Recipe {
  Op op = Op::kSum;  // the equivalent one that the reducer knows: max of bools is `any`
  Family family = Family::kSum;
  DType input = DType::kBool;
  Conversion conversion = Conversion::kCast;
  DType source = DType::kBool;
  DType value = DType::kBool;
  DType result = DType::kBool;
  int64_t length = 0;  // elements per output

  bool converts() const { return source != input; }

  // Whether the bits depend on the order of the elements.
  bool ordered() const { return family != Family::kExtreme && family != Family::kInteger; }
};

Recipe make_recipe(Op op, DType input, DType result, int64_t length);

}  // namespace tenfold
