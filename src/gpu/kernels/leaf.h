// The kernel for outputs of a single leaf. Without a tree a thread needs few registers, so many run
// at once, and their short loads together keep memory busy.
#pragma once

#include "gpu/kernels/finish.h"

namespace tenfold::TENFOLD_TARGET {

template <class Format, class Reducer>
struct LeafKernel {
  using Lane = typename Format::Stored;
  using Element = Array<Lane, Reducer::kParts>;

  TENFOLD_DEVICE void operator()(const Thread& thread) const {
    const int64_t output = thread.group * kGroupSize + thread.index;
    if (output >= job.outputs) return;
    const Row row{job.kept.locate(output), output, 0, 0, job.length, job.length};
    const auto count = static_cast<int>(job.length);
    const std::byte* from = job.input + row.input;
    Leaf<Element> leaf{};
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i, from += job.reduced.outer.stride.input) {
      if (i < count) leaf[i] = *reinterpret_cast<const Element*>(from);
    }
    const auto stored = reinterpreted<Leaf<Lane, Reducer::kParts>>(leaf);
    finish(reducer, job, state_of_stored<Format>(reducer, stored, {0, count}), {count, 0}, row);
  }

  Reducer reducer;
  gpu::ReduceJob job;
};

}  // namespace tenfold::TENFOLD_TARGET
