// Chooses how the input is read: by which kernel, and in which direction.
#pragma once

#include <optional>

#include "core/plan.h"
#include "gpu/queue.h"
#include "gpu/schedule.h"

namespace tenfold::gpu {

// The recipe that the kernels follow. It gives the same results.
Recipe for_device(Recipe recipe);

// The ordered hash of long, contiguous rows starts with the fingerprint's kernel instead.
bool is_paged(const Plan& plan, const Recipe& recipe, const Tuning& tuning);

struct FirstPass {
  // `is_scattered` if the elements of each group come from a list of positions.
  FirstPass(const Plan& plan, const Recipe& recipe, bool is_scattered, const ReduceKernels& kernels,
            const Tuning& tuning);

  // For some of the plan's outputs, of which the longest has this length.
  Work work(int64_t outputs, int64_t length) const;

  ReduceKernel kernel;
  Bits filler;  // what stands for a skipped element
  Direction direction;
  // Set if the reduced axes are transposed. The pass then reduces the last alone, down columns, and
  // leaves the states of its subtrees for another pass to merge in their logical order.
  std::optional<Plan> lines;
};

}  // namespace tenfold::gpu
