// Items to be grouped or sorted, and the bits in which their keys differ.
#pragma once

#include <algorithm>
#include <bit>

#include "core/key_format.h"

namespace tenfold::cpu {

// Items that follow each other in memory, at any alignment.
struct Keys {
  const std::byte* item(int64_t position) const { return data + position * format.item_bytes; }

  const std::byte* data;
  int64_t count;
  KeyFormat format;
};

// Of some words of keys.
struct Bounds {
  void merge(const Bounds& other) {
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
    in_any |= other.in_any;
    in_all &= other.in_all;
  }

  uint64_t least = ~uint64_t{0};
  uint64_t greatest = 0;
  uint64_t in_any = 0;  // the bits that are set
  uint64_t in_all = ~uint64_t{0};
};

// Maps words to codes that start at zero and keep their order. It drops the low bits that all words
// share, so multiples of a power of two are as dense as their quotients.
struct Window {
  Window() = default;

  // Drops more low bits if the codes would be wider than `most_bits`.
  explicit Window(const Bounds& bounds, int most_bits = 64) : base(bounds.least) {
    const uint64_t span = bounds.greatest - base;
    if (span == 0) return;
    const int shared = std::countr_zero(bounds.in_any ^ bounds.in_all);
    shift = std::max(shared, static_cast<int>(std::bit_width(span)) - most_bits);
    last_code = span >> shift;
    is_exact = shift == shared;
  }

  uint64_t code(uint64_t word) const { return (word - base) >> shift; }
  uint64_t word(uint64_t code) const { return (code << shift) + base; }  // if exact

  uint64_t base = 0;
  int shift = 0;
  uint64_t last_code = 0;
  bool is_exact = true;  // different words have different codes
};

}  // namespace tenfold::cpu
