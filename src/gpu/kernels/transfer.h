// The kernels that move data without reducing it.
#pragma once

#include "gpu/kernels/elements.h"

namespace tenfold::TENFOLD_TARGET {

struct TransferKernel {
  TENFOLD_DEVICE void operator()(const Thread& thread) const {
    const int64_t number = thread.group * kGroupSize + thread.index;
    if (number >= job.count || (job.unless != nullptr && job.unless[number])) return;
    const Offsets at = job.axes.locate(number);
    int64_t offset = at.input;
    bool is_constant = job.from == nullptr;
    if (job.indices != nullptr) {
      constexpr int kBytes = sizeof(int64_t);
      const auto index =
          static_cast<int64_t>(load_element(job.indices + at.output * kBytes, kBytes)[0]);
      is_constant = index < 0;
      if (!is_constant) offset += job.reduced.locate(index).input;
    }
    const Bits element =
        is_constant ? job.constant : load_element(job.from + offset, job.from_bytes);
    store_element(job.to + at.output * job.to_scale, job.to_bytes,
                  cast_element(job.to_dtype, job.from_dtype, element));
  }

  gpu::TransferJob job;
};

struct LevelKernel {
  TENFOLD_DEVICE void operator()(const Thread& thread) const {
    if (thread.index == 0) *job.to = job.level;
  }

  gpu::LevelJob job;
};

}  // namespace tenfold::TENFOLD_TARGET
