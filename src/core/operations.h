// A row of the table of operations. tenfold/operations.h has the part that users see.
#pragma once

#include "tenfold/operations.h"

namespace tenfold {

// A family of reducers shares a header under reducers/, and an object file in each back end.
enum class Family : uint8_t {
  kSum,
  kProduct,
  kComplex,
  kExtreme,
  kInteger,
  kSearch,
  kMoments,
  kStats,
  kLogSumExp,
  kXor,
  kOrderedHash,
  kExact,
  kWeighted,
};

// What the reducer reads in place of a skipped element.
enum class Filler : uint8_t { kZero, kOne, kLowest, kHighest, kHighestThenLowest, kMinusNaN };

// How a Partial combines what it knows of two blocks. ops/partial/states.cc has a rule for each.
enum class Combine : uint8_t {
  kAdd,  // this and the next three work on 64-bit integer results
  kMultiply,
  kOr,
  kXor,
  kSum,  // this and the next two are kAdd or kMultiply if the result is an integer
  kNorm1,
  kProduct,
  kNorm2,
  kOneExtreme,
  kBothExtremes,
  kVariance,
  kLogSumExp,
  kStats,
  kOrderedHash,
};

// What an operation reads of a complex element.
enum class OfComplex : uint8_t { kBothParts, kMagnitude, kRefused };

// A member that has no default, so that a row which leaves it out does not compile.
template <class T>
struct Required {
  constexpr Required(T given) : value(given) {}
  constexpr operator T() const { return value; }

  T value;
};

struct Operation {
  std::string_view name;
  std::string_view cudnn_mode = "";  // NOLINT(readability-redundant-string-init): C reads data()
  std::string_view summary;
  std::span<const ResultInfo> results;
  Required<OptionSet> options;
  Required<Family> family;  // for real floats; recipe.cc derives it for the other types
  Required<Filler> filler;
  Required<Combine> combine;
  int cost = 1;  // the time that this family takes for a byte, where a plain sum takes 1
  OfComplex of_complex = OfComplex::kBothParts;
  std::optional<Op> of_bools = {};  // a simpler operation that gives the same result for bools
  bool ignores_repeats = false;     // whether reading an element twice changes no result
  std::optional<Op> seeks = {};     // the extreme whose index a search gives
};

extern const std::array<Operation, kOpCount> kOperations;

// For a number that info() has accepted.
inline const Operation& operation(Op op) { return kOperations[static_cast<size_t>(op)]; }

}  // namespace tenfold
