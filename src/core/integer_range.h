// The integers that each dtype holds.
#pragma once

#include "core/float_format.h"
#include "core/result.h"

namespace tenfold {

__extension__ using WideInteger = __int128;  // holds both int64 and uint64

struct IntegerRange {
  bool contains(WideInteger number) const { return least <= number && number <= greatest; }
  bool contains(const IntegerRange& other) const {
    return contains(other.least) && contains(other.greatest);
  }

  WideInteger least;
  WideInteger greatest;
};

// For a float type, the integers that it holds without a gap.
inline IntegerRange integers_of(DType dtype) {
  if (dtype == DType::kBool) return {0, 1};
  if (is_inexact(dtype)) {
    const WideInteger last = WideInteger{2} << FloatFormat(real_of(dtype)).fraction_bits;
    return {-last, last};
  }
  const WideInteger count = WideInteger{1} << (8 * size_of(dtype));
  const WideInteger least = kind_of(dtype) == Kind::kSigned ? -count / 2 : 0;
  return {least, least + count - 1};
}

}  // namespace tenfold
