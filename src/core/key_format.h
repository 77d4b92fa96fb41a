// The order and the equality of items, as unsigned keys. Every back end sorts by these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/float_format.h"
#include "core/portable.h"

namespace tenfold {

// An item is a row of parts: real numbers, or the halves of complex ones. Its key is the keys of
// its parts, packed into 64-bit words with the most significant first. Below, Bits is the unsigned
// type of a part's size.
struct KeyFormat {
  KeyFormat(DType dtype, int64_t numbers, bool nans_are_equal)
      : kind(kind_of(dtype)),
        part_bytes(size_of(dtype) / parts_of(dtype)),
        item_bytes(numbers * size_of(dtype)),
        words(item_bytes == 0 ? 1 : (item_bytes + 7) / 8),
        sign(kind == Kind::kUnsigned ? 0 : uint64_t{1} << (8 * part_bytes - 1)),
        equal_nan(nans_are_equal || !is_inexact(dtype)) {
    if (!is_inexact(dtype)) return;
    const FloatFormat format(kind == Kind::kFloat ? dtype : *dtype_with(Kind::kFloat, part_bytes));
    top = format.top;
    nan_key = sign + format.quiet_nan;
  }

  // An item that can be had back from its key.
  TENFOLD_INLINE bool is_one_integer() const {
    return item_bytes == part_bytes && (kind == Kind::kSigned || kind == Kind::kUnsigned);
  }

  // Its own inverse.
  template <class Bits>
  TENFOLD_INLINE Bits integer_key(Bits bits) const {
    return bits ^ static_cast<Bits>(sign);
  }

  // Both zeros get one key, and all NaNs another. Trailing zero bits stay zero.
  template <class Bits>
  TENFOLD_INLINE Bits float_key(Bits bits) const {
    const auto middle = static_cast<Bits>(sign);
    const auto magnitude = static_cast<Bits>(bits & (middle - 1));
    const auto key = static_cast<Bits>(bits == magnitude ? middle + magnitude : middle - magnitude);
    return magnitude > static_cast<Bits>(top) ? static_cast<Bits>(nan_key) : key;
  }

  template <class Bits>
  TENFOLD_INLINE uint64_t word(const std::byte* item, int64_t index) const {
    constexpr int64_t kPerWord = 8 / sizeof(Bits);
    const int64_t parts = item_bytes / static_cast<int64_t>(sizeof(Bits));
    uint64_t packed = 0;
    for (int64_t i = 0; i < kPerWord && index * kPerWord + i < parts; ++i) {
      packed = packed << (8 * sizeof(Bits) % 64) | part_key<Bits>(item, index * kPerWord + i);
    }
    return packed;
  }

  // Whether the item differs even from those with its key.
  template <class Bits>
  TENFOLD_INLINE bool equals_nothing(const std::byte* item) const {
    const int64_t parts = equal_nan ? 0 : item_bytes / static_cast<int64_t>(sizeof(Bits));
    for (int64_t i = 0; i < parts; ++i) {
      if (float_key(part<Bits>(item, i)) == nan_key) return true;
    }
    return false;
  }

  template <class Bits>
  TENFOLD_INLINE static Bits part(const std::byte* item, int64_t index) {
    Bits bits;
    memcpy(&bits, item + index * sizeof(Bits), sizeof(Bits));
    return bits;
  }

  Kind kind;
  int part_bytes;
  int64_t item_bytes;
  int64_t words;
  uint64_t sign;
  bool equal_nan;
  uint64_t top = 0;  // see FloatFormat
  uint64_t nan_key = 0;

 private:
  template <class Bits>
  TENFOLD_INLINE uint64_t part_key(const std::byte* item, int64_t index) const {
    const Bits bits = part<Bits>(item, index);
    if (kind == Kind::kSigned || kind == Kind::kUnsigned) return integer_key(bits);
    if (kind == Kind::kBool) return bits != 0;
    if (kind == Kind::kFloat) return float_key(bits);

    const uint64_t real = float_key(part<Bits>(item, index & ~int64_t{1}));
    const uint64_t imaginary = float_key(part<Bits>(item, index | 1));
    const bool is_real = index % 2 == 0;
    if (real != nan_key && imaginary != nan_key) return is_real ? real : imaginary;
    if (equal_nan) return nan_key;
    // NumPy's order: x + NaN i by x, then NaN + y i by y.
    if (real != nan_key) return is_real ? nan_key : real;
    return is_real ? nan_key + 1 : imaginary;
  }
};

// Calls visit with a zero of the format's Bits.
template <class Visit>
TENFOLD_INLINE auto with_bits(const KeyFormat& format, const Visit& visit) {
  if (format.part_bytes == 1) return visit(uint8_t{});
  if (format.part_bytes == 2) return visit(uint16_t{});
  if (format.part_bytes == 4) return visit(uint32_t{});
  return visit(uint64_t{});
}

// Items that follow each other in memory, at any alignment.
struct ItemKeys {
  TENFOLD_INLINE const std::byte* item(int64_t position) const {
    return data + position * format.item_bytes;
  }

  TENFOLD_INLINE uint64_t word(int64_t position, int64_t index) const {
    return with_bits(format,
                     [&](auto zero) { return format.word<decltype(zero)>(item(position), index); });
  }

  TENFOLD_INLINE bool equals_nothing(int64_t position) const {
    return with_bits(
        format, [&](auto zero) { return format.equals_nothing<decltype(zero)>(item(position)); });
  }

  const std::byte* data;
  int64_t count;
  KeyFormat format;
};

}  // namespace tenfold
