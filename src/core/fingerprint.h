// The constants of the fingerprint, which docs/formats.md defines. None may ever change.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/portable.h"

namespace tenfold {

inline constexpr uint64_t kPrimeGap = 59;
inline constexpr uint64_t kPrime = -kPrimeGap;

// A tensor's bytes are read as 32-bit words, in pages of this many.
inline constexpr int64_t kPageWords = 1024;
inline constexpr int64_t kWordBytes = 4;

// A key is two limbs, so short that sixteen products of a limb and a word add up in 64 bits.
inline constexpr int kLimbBits = 28;
inline constexpr uint64_t kLimbMask = (uint64_t{1} << kLimbBits) - 1;
inline constexpr int kProductsPerSum = 16;

// SplitMix64's output function.
TENFOLD_INLINE constexpr uint64_t mix(uint64_t z) {
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
  z = (z ^ z >> 27) * 0x94D049BB133111EB;
  return z ^ z >> 31;
}

// Any key can be had without the others, which a shard or a GPU thread needs.
class Keys {
 public:
  TENFOLD_INLINE constexpr explicit Keys(uint64_t seed) : origin_(mix(seed)) {}

  TENFOLD_INLINE constexpr uint64_t column(int64_t index) const { return key(index, 1); }
  TENFOLD_INLINE constexpr uint64_t page(int64_t index) const { return key(index, 2); }
  TENFOLD_INLINE constexpr uint64_t label(int64_t index) const { return key(index, 3); }

 private:
  TENFOLD_INLINE constexpr uint64_t key(int64_t index, uint64_t kind) const {
    const uint64_t number = 3 * static_cast<uint64_t>(index) + kind;
    return mix(origin_ + number * 0x9E3779B97F4A7C15) >> (64 - 2 * kLimbBits);
  }

  uint64_t origin_;
};

// Arithmetic modulo kPrime, for the host. Kernels use reducers/modular-inl.h.
inline uint64_t plus_modulo(uint64_t a, uint64_t b) { return (__uint128_t{a} + b) % kPrime; }
inline uint64_t times_modulo(uint64_t a, uint64_t b) { return __uint128_t{a} * b % kPrime; }

// What the type's name and the shape add to the sum.
uint64_t label_term(Keys keys, std::string_view type_name, std::span<const int64_t> shape);

}  // namespace tenfold
