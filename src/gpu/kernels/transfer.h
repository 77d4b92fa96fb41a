// The kernels that move data without reducing it.
#pragma once

#include "gpu/kernels/elements.h"

namespace tenfold::TENFOLD_TARGET {

struct TransferKernel {
  TENFOLD_DEVICE void operator()(const Thread& thread) const {
    const int64_t number = thread.group * kGroupSize + thread.index;
    if (number >= job.count) return;
    const Offsets at = job.axes.locate(number);
    int64_t offset = at.input;
    bool is_constant = job.from == nullptr;
    if (job.indices != nullptr) {
      constexpr int kBytes = sizeof(int64_t);
      const auto index =
          static_cast<int64_t>(load_element(job.indices + at.output * kBytes, kBytes, false)[0]);
      is_constant = index < 0;
      if (!is_constant) offset += job.reduced.locate(index).input;
    }
    Bits bits = cast_element(
        job.to_dtype, job.from_dtype,
        is_constant ? job.constant : load_element(job.from + offset, job.from_bytes, false));
    std::byte* to = job.to + at.output * job.to_scale;
    for (int byte = 0; byte < job.to_bytes; ++byte) {
      to[byte] = static_cast<std::byte>(bits[0]);
      bits = {bits[0] >> 8 | bits[1] << 56, bits[1] >> 8};
    }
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
