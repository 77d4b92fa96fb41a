// The kernel of `compare`, for each pair of types that it reads in registers.
#pragma once

#include "cpu/compare/differences.h"
#include "cpu/isa.h"

namespace tenfold::cpu {

// The order of the sums: pair i of a block is added to total i % kPairLanes, those totals are added
// by halves, and the blocks one after the other.
inline constexpr int64_t kPairLanes = 8;
inline constexpr int64_t kPairBlock = 512;

struct Tolerance {
  double relative;  // these two are finite
  double absolute;
  bool equal_nan;
  bool ranks_mismatches;  // the greatest differences are of the mismatches alone
};

// Contiguous elements. `position` is a multiple of kPairBlock.
struct PairRun {
  const std::byte* a;
  const std::byte* b;
  int64_t position;
  int64_t count;
};

// Adds a run to the tally of the pairs before it. `wariness` carries over from call to call, and
// changes no result.
using PairKernel = void (*)(const Tolerance& tolerance, PairRun run, Differences& tally,
                            int& wariness);

struct PairReading {
  PairKernel kernel;
  std::array<DType, 2> dtypes;  // what it reads; they hold the given types' values exactly
};

PairReading choose_pair_kernel(DType a, DType b, Isa isa);

}  // namespace tenfold::cpu
