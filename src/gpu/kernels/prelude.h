// What the kernels need from outside. They are compiled once for each layer, whose header defines
// the namespace TENFOLD_TARGET, and in it:
//
//   Thread        index (within its group), group, barrier(), shared<T>() with a T for each thread,
//                 and shuffle_down(words, distance). The distance is a power of two below
//                 kWarpSize; only threads whose index is a multiple of twice that get an answer.
//   Vector        kVectorBytes, and load_vector(address) for an address aligned to that
//   launch(queue, groups, kernel)  calls kernel(thread) on kGroupSize threads per group
//
// All the threads of a group must reach each shuffle and each barrier.
#pragma once

#include "gpu/queue.h"
#include "reducers/prelude.h"

#include TENFOLD_LAYER

#include "reducers/all-inl.h"

namespace tenfold::TENFOLD_TARGET {

using gpu::Bits;
using gpu::Indexer;
using gpu::kGroupSize;
using gpu::kVectorBytes;
using gpu::Offsets;
using gpu::Partial;

template <class T>
TENFOLD_DEVICE T least_of(T a, T b) {
  return b < a ? b : a;
}

// The first bytes of one value as another, with zeros beyond them.
template <class To, class From>
TENFOLD_DEVICE To reinterpreted(const From& from) {
  To to{};
  memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to;
}

template <class T>
TENFOLD_DEVICE T shuffled_down(const Thread& thread, const T& value, int distance) {
  using Words = Array<uint32_t, (sizeof(T) + 3) / 4>;
  return reinterpreted<T>(thread.shuffle_down(reinterpreted<Words>(value), distance));
}

// Defined in one object file per family, so that they compile in parallel.
template <Family kFamily>
gpu::ReduceKernels family_kernels(const Recipe& recipe);

}  // namespace tenfold::TENFOLD_TARGET
