// What the kernels need from outside. They are compiled once for each layer, whose header defines
// the namespace TENFOLD_TARGET, and in it:
//
//   Thread        index (within its group), group, barrier(), shared<T>() with a T for each thread,
//                 and exchange(words, distance), a shuffle with the thread at index ^ distance. The
//                 distance is a power of two below kWarpSize.
//   Vector        kVectorBytes, and load_vector(address) for an address aligned to that
//   prefetch(address)  a hint that the 64 bytes around it will soon be loaded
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
using gpu::Kept;
using gpu::kGroupSize;
using gpu::kVectorBytes;
using gpu::Offsets;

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

// What one team reads of a row.
struct Span {
  int64_t output;  // within this job
  Row row;
  int64_t begin;
  int length;
};

TENFOLD_DEVICE Kept merged(const Kept& a, const Kept& b) {
  return {a.count + b.count, least_of(a.first, b.first)};
}

template <class Reducer>
inline constexpr bool kFindsFirst = Gives<Reducer, Field::kIndex>;

// The first bytes of one value as another, with zeros beyond them.
template <class To, class From>
TENFOLD_DEVICE To reinterpreted(const From& from) {
  To to{};
  memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to;
}

// `bytes` is a power of two.
TENFOLD_DEVICE bool is_aligned(const std::byte* address, int64_t bytes) {
  return (reinterpret_cast<uintptr_t>(address) & (bytes - 1)) == 0;
}

template <class T>
TENFOLD_DEVICE void store(std::byte* to, T value) {
  *reinterpret_cast<T*>(to) = value;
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
