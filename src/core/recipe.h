// Which reducer computes an operation, and on which type. Every back end follows the same recipe.
#pragma once

#include <array>

#include "core/operations.h"
#include "tenfold/reduce.h"

namespace tenfold {

inline constexpr int kFields = static_cast<int>(Field::kLowSquares) + 1;

// What happens to an element on its way to the reducer. kTwice widens it and makes a pair of it,
// and kWeighted pairs it with its weight. A complex type stands for such a pair.
enum class Conversion : uint8_t { kNone, kCast, kMagnitude, kTwice, kWeighted };

// What an exact sum adds for each element.
enum class Addend : uint8_t { kItself, kMagnitude, kSquare };

constexpr Addend addend_of(Op op) {
  return op == Op::kNorm2   ? Addend::kSquare
         : op == Op::kNorm1 ? Addend::kMagnitude
                            : Addend::kItself;
}

// A type that holds every value of this one exactly.
constexpr DType widest_of(DType dtype) {
  const Kind kind = kind_of(dtype);
  if (kind == Kind::kComplex) return DType::kComplex128;
  return *dtype_with(kind == Kind::kBool ? Kind::kUnsigned : kind, 8);
}

// input --conversion--> source --skipping--> reducer --> value --cast--> result
struct Recipe {
  struct Result {
    Field field;
    DType value;
    DType dtype;
  };

  bool converts() const { return conversion != Conversion::kNone; }
  bool skips() const { return masked || nan_policy == NanPolicy::kOmit; }

  // Whether elements must pass through scratch to be converted or looked at.
  bool prepares() const { return converts() || masked || nan_policy != NanPolicy::kPropagate; }

  // Whether the reducer must see the elements in their logical order.
  bool ordered() const {
    return family != Family::kExtreme && family != Family::kInteger && family != Family::kXor &&
           family != Family::kExact;
  }

  // Whether a leaf's state depends on its position in a way that cannot be moved afterwards.
  bool needs_positions() const { return keyed() || shared_weights != nullptr; }
  bool keyed() const { return family == Family::kOrderedHash; }

  bool weighs() const { return conversion == Conversion::kWeighted; }

  bool seeks_least() const { return operation(op).seeks == Op::kMin; }

  // Whether the first result is the elements at the indices that the second gives. A search's other
  // values come from its state.
  bool finds_values() const { return result_list[0].field == Field::kFound; }

  // The source, or the type of each half of a pair.
  DType element() const { return conversion == Conversion::kTwice ? widest_of(input) : source; }

  std::span<const Result> results() const { return {result_list.data(), result_count}; }

  Op op;  // the equivalent one that the reducer knows: max of bools is `any`
  Family family;
  int cost;  // the time that the reducer takes for a byte, where a plain sum takes 1
  DType input;
  Conversion conversion;
  DType source;
  DType weights;  // if it weighs
  // Which part of a complex element is weighted: 0 for the real one.
  int part;
  // If set, the reducer weighs the elements itself, with one of these for each position. It then
  // leaves NaNs out too, if it is told to.
  const std::byte* shared_weights;
  bool weighs_no_nans;
  bool masked;
  bool inverts_mask;     // a flag that is set skips its element
  NanPolicy nan_policy;  // kPropagate if the input has no NaN
  Filler filler;
  bool tallies;    // it skips, and the results depend on what was left
  int64_t length;  // elements per output
  double correction;
  uint64_t label;  // if keyed: the fingerprint's term for a slice's dtype and length
  size_t result_count;
  std::array<Result, kMaxResults> result_list;
};

uint64_t label_of_slice(DType input, int64_t length);

// The integer total of a longer slice could wrap, so its mean is found in float arithmetic.
inline constexpr int64_t kLongestIntegerMean = int64_t{1} << 31;

// `outs` give the results' dtypes.
Recipe make_recipe(Op op, DType input, std::span<const MutableView> outs, int64_t length,
                   const Options& options);

// For the first pass of an exact sum, mean or norm that will be rounded to `result`. Its results
// are the high part, the low one and the count. With `may_doubt`, the first is kNearPart, and a
// fourth is kDoubt.
Recipe make_unrounded_recipe(Op op, DType input, DType result, bool may_doubt, int64_t length,
                             const Options& options);

// For 64-bit integers. Its results are the count, and then the high and low words of their sum and
// of the sum of their squares. Signed ones are first raised by 2^63.
Recipe make_integer_totals_recipe(DType input, int64_t length, const Options& options);

}  // namespace tenfold
