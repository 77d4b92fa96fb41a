// The bits in which keys differ.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "core/key_format.h"

namespace tenfold::cpu {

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
  Window() = default;  // in which each word is its own code

  explicit Window(const Bounds& bounds) : base(bounds.least), last_code(0) {
    if (bounds.greatest <= base) return;
    shift = std::countr_zero(bounds.in_any ^ bounds.in_all);
    last_code = (bounds.greatest - base) >> shift;
  }

  // Puts the two extremes of `outer` right beside the words between them, however far out they lie.
  static Window around(const Bounds& inner, const Bounds& outer) {
    Window window(inner);
    window.last_code += 2;
    window.has_outliers = true;
    window.outliers = {outer.least, outer.greatest};
    return window;
  }

  // Codes address tables, so even a word that was written after the bounds were taken gets one that
  // is in the window.
  uint64_t code(uint64_t word) const {
    if (!has_outliers) return std::min((word - base) >> (shift + dropped), last_code);
    const uint64_t inner = std::min((((word - base) >> shift) + 1) >> dropped, last_code);
    return word == outliers[0] ? 0 : word == outliers[1] ? last_code : inner;
  }

  // Only if no bits are dropped.
  uint64_t word(uint64_t code) const {
    if (!has_outliers) return (code << shift) + base;
    return code == 0 ? outliers[0] : code == last_code ? outliers[1] : ((code - 1) << shift) + base;
  }

  bool is_exact() const { return dropped == 0; }

  // Drops low bits until the codes fit.
  Window within(int bits) const {
    Window window = *this;
    const int excess = std::max(0, static_cast<int>(std::bit_width(last_code)) - bits);
    window.dropped += excess;
    window.last_code >>= excess;
    return window;
  }

  uint64_t base = 0;
  int shift = 0;
  int dropped = 0;
  uint64_t last_code = ~uint64_t{0};
  bool has_outliers = false;
  std::array<uint64_t, 2> outliers = {};
};

}  // namespace tenfold::cpu
