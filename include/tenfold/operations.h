// The list of reductions, and the facts about each.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace tenfold {

// The numbers are permanent. The first nine are cuDNN's modes.
enum class Op : uint8_t {
  kSum,
  kProd,
  kMin,
  kMax,
  kAbsMax,
  kMean,
  kNorm1,
  kNorm2,
  kProdNonzero,
  kAny,
  kAll,
  kCountNonzero,
  kArgMin,
  kArgMax,
  kMinMax,
  kMinWithIndex,
  kMaxWithIndex,
  kVar,
  kStd,
  kLogSumExp,
  kStats,
  kHashXor,
  kHashOrdered,
  kCount,
  kAbsMaxWithIndex,
};

inline constexpr size_t kOpCount = static_cast<size_t>(Op::kAbsMaxWithIndex) + 1;

// The options that only some operations take. All of them take axes and keepdims, and in Python
// `out` goes with `dtype`.
enum class Option : uint8_t {
  kDtype,
  kWhere,
  kNanPolicy,
  kCorrection,
  kExact,
  kWeights,
  kBy,
  kGroups,
  kOffsets,
  kFillValue
};

struct OptionInfo {
  Option option;
  std::string_view name;
  std::string_view default_text;  // as Python spells it
  std::string_view help;
};

// In the order of their numbers.
std::span<const OptionInfo> options();

class OptionSet {
 public:
  constexpr OptionSet() = default;
  constexpr OptionSet(Option option) : bits_(1U << static_cast<unsigned>(option)) {}

  constexpr bool contains(OptionSet other) const { return (other.bits_ & ~bits_) == 0; }

  friend constexpr OptionSet operator|(OptionSet a, OptionSet b) {
    a.bits_ |= b.bits_;
    return a;
  }

 private:
  uint32_t bits_ = 0;
};

// How a result's dtype follows from the input's. Floats wider than float8 keep their type, except
// under the last four rules.
enum class TypeRule : uint8_t {
  kSame,
  kMagnitude,  // signed to unsigned, complex to real
  kTotal,      // integers to 64 bits, float8 to float32
  kRealTotal,  // the same, and complex to real
  kFloat,      // integers to float64, float8 to float32
  kRealFloat,  // the same, and complex to real
  kBool,
  kInt64,
  kFloat64,
  kUInt64,
};

enum class OfNothing : uint8_t {
  kZero,
  kOne,
  kMinusOne,
  kNaN,
  kMinusInfinity,
  kRefused,
  kFingerprint,  // that of an empty tensor
};

// What a result is, among those that one pass over the input can give.
enum class Field : uint8_t {
  kValue,  // the operation's own
  kMean,
  kMin,
  kMax,
  kAbsMax,
  kAny,
  kAll,
  kIndex,
  kFound,  // the element at the index
  kVar,
  kStd,
  kNorm2,
  // No operation returns the next nine. A Partial is made of them.
  kKept,         // how many elements the other fields describe
  kSignificand,  // a product or a weighted sum over 2^kExponent, or a norm times kUnit
  kExponent,
  kUnit,        // a power of two that the elements were multiplied by, to stay in range
  kCentre,      // some number near their mean
  kDeviations,  // the sum of their distances from it, with signs
  kSquares,     // and of the squares of those
  kWeight,      // the sum of the weights, over 2^kWeightExponent
  kWeightExponent,
  kCount,
  kNanCount,
  kInfCount,
  kZeroCount,
  kFirstNonfinite,
  kNearPart,  // with kLowPart, it is within kDoubt of a sum before any rounding
  kDoubt,
  kHighPart,  // with the next, exactly that sum
  kLowPart,
  kHighSquares,  // and likewise a sum of squares
  kLowSquares,   // stays last, since kFields counts up to it
};

struct ResultInfo {
  std::string_view name;
  Field field;
  TypeRule type_rule;
  OfNothing of_nothing;
};

inline constexpr size_t kMaxResults = 11;

struct OpInfo {
  Op op;
  std::string_view name;
  std::string_view cudnn_mode;  // empty if cuDNN has none
  std::span<const ResultInfo> results;
  std::string_view summary;
  OptionSet options;

  constexpr bool differentiable() const { return results[0].type_rule < TypeRule::kBool; }
  // Whether it refuses to reduce no elements, as `min` does.
  constexpr bool needs_elements() const { return results[0].of_nothing == OfNothing::kRefused; }
  // Whether `fill_value` stands for this result of an empty group. Indices and the counts beside
  // other results stay as they are.
  constexpr bool takes_fill(size_t result) const {
    return results.size() == 1 ? results[0].field != Field::kIndex
                               : results[result].type_rule != TypeRule::kInt64;
  }
  constexpr bool takes(Option option) const { return options.contains(option); }
};

std::span<const OpInfo> operations();

const OpInfo& info(Op op);

// A cuDNN mode, by name in any case or by number. Throws if there is none.
Op cudnn_mode(std::string_view name);
Op cudnn_mode(int64_t number);

}  // namespace tenfold
