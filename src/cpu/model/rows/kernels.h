// The kernels that go over a row several times while it is in cache.
#pragma once

#include "cpu/isa.h"
#include "cpu/model/model.h"

namespace tenfold::cpu {

// One row, with its elements side by side.
struct Row {
  const std::byte* in;
  const std::byte* next;  // to fetch meanwhile
  std::byte* out;
  int64_t length;
  int64_t index;
  // These have the arithmetic's type, and are padded to whole cache lines. The last two may be
  // null.
  std::byte* scratch;
  const std::byte* weight;
  const std::byte* bias;
};

// At most one of the arrays is set.
struct MaskRow {
  const std::byte* flags = nullptr;
  const std::byte* addends = nullptr;
  double lowest = 0;  // an addend that masks its key
};

struct RowKernels {
  void (*map)(const RowsCall& call, const Row& row);

  // Turns the first `reach` of a query's scores into weights of at most 1, in place. Masked keys,
  // and the rest up to `keys`, get -0. Returns the reciprocal of their total, or 0 for no key.
  double (*weigh_scores)(std::byte* scores, int64_t reach, int64_t keys, double scale,
                         const MaskRow& mask);
  // Rounds sums times a factor into a row of the result. False if there is a NaN among them.
  bool (*place_scaled)(std::byte* to, const std::byte* sums, int64_t count, double factor);
};

const RowKernels& row_kernels(DType dtype, Isa isa);

}  // namespace tenfold::cpu
