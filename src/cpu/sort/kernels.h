// The loops over keys that gain from wide vectors.
#pragma once

#include "cpu/isa.h"
#include "cpu/sort/window.h"

namespace tenfold::cpu {

struct KeyKernels {
  // These two see the first word of `count` items from `begin` on.
  Bounds (*bound_keys)(const ItemKeys& keys, int64_t begin, int64_t count);
  void (*read_codes)(const ItemKeys& keys, int64_t begin, int64_t count, const Window& window,
                     uint64_t* codes);

  Bounds (*bound_words)(const uint64_t* words, int64_t count);

  // Leaves out the two extremes of `outer`.
  Bounds (*bound_between)(const uint64_t* words, int64_t count, const Bounds& outer);

  // The bits that are not the same in all words.
  uint64_t (*varying_bits)(const uint64_t* words, int64_t count);

  // Stores 1 for the first word and each that differs from the one before it, above the low bits.
  void (*mark_changes)(const uint64_t* words, int64_t count, int low_bits, uint8_t* marks);
};

const KeyKernels& key_kernels(Isa isa);

}  // namespace tenfold::cpu
