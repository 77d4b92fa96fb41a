// A reducer's vector kernels, as function pointers. The rest of the driver sees only these, and so
// is compiled once for all reducers and instruction sets.
#pragma once

#include "core/layout.h"
#include "core/recipe.h"
#include "cpu/isa.h"
#include "cpu/reduce/kernels/work.h"

namespace tenfold::cpu {

enum class RowKernel : uint8_t {
  kAcross,   // a lane is a row
  kScan,     // the same, for a search or an extreme of short rows
  kAlong,    // a lane is an element of one row, for a reducer that needs no order
  kInOrder,  // a lane is a leaf of one row
};
inline constexpr size_t kRowKernels = static_cast<size_t>(RowKernel::kInOrder) + 1;

inline constexpr int64_t kMaxScan = 128;  // so that an index fits an int8_t

// kAlong aligns its loads in rows this long. A shorter one would lose more by its ragged start.
inline constexpr int64_t kAlignedRowBytes = 8192;

// The processors that have AVX-512 get through a cache line sooner, so eight streams need more of a
// look ahead than the hardware gives them.
constexpr bool looks_far_ahead(Isa isa) { return isa == Isa::kAvx512; }

// The height of the stack that kInOrder keeps for itself, and the rows that fit it with two lanes.
inline constexpr int kInOrderLevels = 24;
inline constexpr int64_t kMaxInOrder = (int64_t{2 * kLeaf} << kInOrderLevels) - 1;

inline constexpr std::array kNarrowFloats{DType::kFloat16, DType::kBFloat16, DType::kFloat8E4M3FN,
                                          DType::kFloat8E5M2};

// As the length in a recipe to finish by: each output has its own, and has skipped nothing.
inline constexpr int64_t kAsKept = -1;

// Kernels load whole vectors, and so may read past their elements, but never across a limit. They
// push states on the stack, and leave it to the caller to advance it.
struct Kernels {
  using OnColumns = void (*)(const Recipe&, const Columns&, const Stack&);
  using OnRows = void (*)(const Recipe&, const Rows&, const Stack&);
  using OnFew = void (*)(const Recipe&, const Few&);
  using Finish = void (*)(const Recipe&, States, Tallies, int64_t count, std::byte* values);

  constexpr OnRows& on_rows(RowKernel kernel) { return rows[static_cast<size_t>(kernel)]; }
  OnRows on_rows(RowKernel kernel) const { return rows[static_cast<size_t>(kernel)]; }

  OnColumns columns;  // takes whole leaves, or less than one
  // Every reducer has kAcross. The others may be null, and push each row as a single leaf.
  std::array<OnRows, kRowKernels> rows = {};
  // These go from elements to results in one pass, and may be null. The first may read a whole leaf
  // from each row.
  OnFew few_in_rows = nullptr;
  OnFew few_in_columns = nullptr;
  // Null for a reducer that must be told how many elements a leaf has. It leaves out the runs
  // that are not short, and returns whether there were none.
  bool (*runs)(const Recipe&, const Runs&, States) = nullptr;
  void (*merge)(const Recipe&, States left_and_result, States right, int64_t count);
  // A level of the tree: lane i gets lanes 2i and 2i + 1. The two sets must not overlap.
  void (*merge_pairs)(const Recipe&, States to, States from, int64_t count);
  // Adds to the positions in states. Null if they hold none.
  void (*move)(const Recipe&, States, int64_t count, int64_t distance) = nullptr;
  std::array<Finish, kFields> finish;  // by Field; null for those that the reducer does not give

  int planes;
  int state_bytes;  // of one lane in one plane
  int column_lanes;
  int row_lanes;  // of kAcross
  int run_lanes = 0;
  int sheet_bytes = 0;    // of scratch for each vector of a strip of columns, if it takes strips
  int shortest_scan = 0;  // the lengths that kScan takes
  int longest_scan = 0;
  int long_row_bytes = 256;             // from this length on, kAlong beats those two
  int64_t in_order_length = INT64_MAX;  // and from this many elements on, so does kInOrder

  // The same kernels with a loader that skips in registers, if the reducer reads floats.
  const Kernels* skipping = nullptr;
  // For some reducers of float32: the same, reading each of kNarrowFloats in place.
  std::array<const Kernels*, kNarrowFloats.size()> narrow = {};
  // For some of float64: the same, where the elements have been converted from integers.
  const Kernels* of_integers = nullptr;
};

// Defined in one source file per family, so that they compile in parallel.
template <Family kFamily>
const Kernels& family_kernels(const Recipe& recipe, Isa isa);

}  // namespace tenfold::cpu
