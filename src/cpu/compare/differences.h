// What is known of some consecutive pairs, and how two such tallies merge.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "tenfold/compare.h"

namespace tenfold::cpu {

// value * 2^exponent. Only the squares of very large or small float64 need an exponent.
struct Scaled {
  void add(Scaled other) {
    if (exponent == other.exponent) [[likely]] {
      value += other.value;
    } else {
      add_unlike(other);
    }
  }
  void add_unlike(Scaled other);

  double value = 0;
  int exponent = 0;
};

// The first of the greatest. No difference is below the start.
struct Greatest {
  void add(Greatest later) { *this = later.value > value ? later : *this; }

  double value = -1;
  int64_t index = -1;
};

// Over the pairs that are both finite: |a - b|^2, |a|^2, |b|^2, and the real part of a * conj(b).
enum Product : uint8_t { kGapSquares, kSquaresOfA, kSquaresOfB, kCrossProducts, kProducts };

struct Differences {
  void merge(const Differences& later) {
    if (first_mismatch < 0) first_mismatch = later.first_mismatch;
    mismatches += later.mismatches;
    flushed += later.flushed;
    absolute.add(later.absolute);
    relative.add(later.relative);
    for (size_t i = 0; i < sums.size(); ++i) sums[i].add(later.sums[i]);
  }

  // The bits of each field of a Comparison.
  std::array<int64_t, detail::kComparisonTypes.size()> finish(int64_t count) const;

  int64_t mismatches = 0;
  int64_t first_mismatch = -1;
  int64_t flushed = 0;
  Greatest absolute;
  Greatest relative;
  std::array<Scaled, kProducts> sums;
};

}  // namespace tenfold::cpu
