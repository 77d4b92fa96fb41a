// What the kernels need from outside. They are compiled once for each layer, whose header defines
// the namespace TENFOLD_TARGET, and in it:
//
//   Thread        index (within its group), group, barrier(), shared<T>() with a T for each thread,
//                 and exchange(words, distance), a shuffle with the thread at index ^ distance. The
//                 distance is a power of two below kWarpSize.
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

// One output: where it begins in each array, and what it has to reduce.
struct Row : Offsets {
  int64_t number;  // along the kept axes
  int64_t group;   // 0 in a dense call
  int64_t start;   // the place of the group's first element
  int64_t elements;
  int64_t length;  // in this pass
};

// The first bytes of one value as another, with zeros beyond them.
template <class To, class From>
TENFOLD_DEVICE To reinterpreted(const From& from) {
  To to{};
  memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to;
}

template <class T>
using WordsOf = Array<uint32_t, (sizeof(T) + 3) / 4>;

template <class T>
TENFOLD_DEVICE T exchanged(const Thread& thread, const T& value, int distance) {
  return reinterpreted<T>(thread.exchange(reinterpreted<WordsOf<T>>(value), distance));
}

// Word by word: a choice between two objects would be one between their addresses in memory.
template <class T>
TENFOLD_DEVICE T chosen(bool wants_first, const T& first, const T& second) {
  auto words = reinterpreted<WordsOf<T>>(first);
  const auto others = reinterpreted<WordsOf<T>>(second);
  TENFOLD_UNROLL
  for (int i = 0; i < words.kSize; ++i) words[i] = wants_first ? words[i] : others[i];
  return reinterpreted<T>(words);
}

// Defined in one object file per family, so that they compile in parallel.
template <Family kFamily>
gpu::ReduceKernels family_kernels(const Recipe& recipe);

}  // namespace tenfold::TENFOLD_TARGET
