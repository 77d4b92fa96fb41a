// Fixed-point accumulators that hold any sum of float64 values, or of their squares, exactly, on
// any back end.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/float_format.h"
#include "core/portable.h"
#include "core/recipe.h"

namespace tenfold {

// Its terms are below 2^kAbove, and multiples of 2^-kBelow.
template <int kBelow, int kAbove>
class FixedSum {
 public:
  static constexpr bool kHoldsSquares = kAbove > 1024;

  TENFOLD_INLINE void add(double value) {
    const auto bits = __builtin_bit_cast(uint64_t, value);
    const auto exponent = static_cast<int>(bits >> 52 & 0x7FF);
    const uint64_t fraction = bits & (kHiddenBit - 1);
    if (exponent == 0x7FF) {
      specials_ |= fraction != 0 ? kNaN : value < 0 ? kMinusInfinity : kPlusInfinity;
    } else if (value != 0) {
      add_at(kBelow - 1074 + (exponent == 0 ? 0 : exponent - 1),
             exponent == 0 ? fraction : fraction | kHiddenBit, static_cast<int64_t>(bits) >> 63);
    }
  }

  // For a sum that holds squares. This one is rounded to 53 bits, but its exponent has no bound.
  TENFOLD_INLINE void add_square(double value) {
    const double size = __builtin_fabs(value);
    // Two tests of the float would be merged into one, which DPC++ gets wrong for subnormals.
    if (__builtin_bit_cast(uint64_t, size) - 1 >= 0x7FF * kHiddenBit - 1) return add(size);
    const int shift = size > 0x1p500 ? -600 : size < 0x1p-500 ? 600 : 0;
    const double scaled = size * power_of_two(shift);
    const auto bits = __builtin_bit_cast(uint64_t, scaled * scaled);
    add_at(kBelow - 1075 + static_cast<int>(bits >> 52) - 2 * shift,
           (bits & (kHiddenBit - 1)) | kHiddenBit, 0);
  }

  // A float64 would round a long integer before it was squared.
  TENFOLD_INLINE void add_square(uint64_t size) {
    if (size < 2 * kHiddenBit) return add_square(static_cast<double>(size));
    const uint64_t high = size >> 32;
    const uint64_t low = size & kLimbMask;
    const uint64_t middle = high * low + (low * low >> 33);  // in units of 2^33
    const uint64_t upper = high * high + (middle >> 31);
    const uint64_t lower = size * size;
    const int spare = 64 - width_of(upper);
    const uint64_t top = upper << spare | lower >> 1 >> (63 - spare);
    add(static_cast<double>(top | (lower << spare != 0 ? 1 : 0)) * power_of_two(64 - spare));
  }

  TENFOLD_INLINE void merge(const FixedSum& other) {
    carry();
    for (int i = other.low_; i <= other.high_; ++i) limbs_[i] += other.limbs_[i];
    reach(other.low_, other.high_);
    specials_ |= other.specials_;
    carry();
  }

  // Whether nothing that is added can change the sum any more.
  TENFOLD_INLINE bool is_nan() const { return specials_ >= (kPlusInfinity | kMinusInfinity); }

  // The sum over `count`, as a float64 whose cast to `result` is correctly rounded. Of squares, it
  // is the root of their sum.
  TENFOLD_INLINE double finish(int64_t count, DType result) const {
    if (is_nan() || count == 0) return __builtin_nan("");
    if (specials_ != 0) return specials_ == kPlusInfinity ? __builtin_inf() : -__builtin_inf();
    FixedSum magnitude = *this;
    const uint64_t sign = magnitude.drop_sign() ? uint64_t{1} << 63 : 0;
    if constexpr (kHoldsSquares) {
      return sign != 0 ? 0 : magnitude.root();
    } else {
      return __builtin_bit_cast(double, sign | magnitude.divided(count, !holds_float64(result)));
    }
  }

  // The stored form, which equal sums share. Its first word has flags for +inf, -inf, NaN and a
  // negative sum in bits 0 to 3, a number i in the second byte, and a count n in the third. Then
  // come n words of the magnitude, from the lowest, whose unit is 2^(32 i - kBelow).
  void append_to(std::vector<uint32_t>& words) const;
  // Takes one such form off the front of `words`. Empty if they do not begin with one.
  static std::optional<FixedSum> read_from(std::span<const uint32_t>& words);

 private:
  static constexpr uint64_t kHiddenBit = uint64_t{1} << 52;
  static constexpr int kLimbBits = 32;
  static constexpr int64_t kLimbMask = 0xFFFFFFFF;
  static constexpr int kBits = kBelow + kAbove + 63;  // with room for 2^63 terms
  static constexpr int kLimbs = kBits / kLimbBits + 1;
  static constexpr int kAddsPerCarry = 512;  // of up to 2^52 each
  static constexpr uint32_t kPlusInfinity = 1;
  static constexpr uint32_t kMinusInfinity = 2;
  static constexpr uint32_t kNaN = 4;
  static constexpr uint32_t kNegative = 8;

  TENFOLD_INLINE static int width_of(uint64_t bits) {
    int width = bits != 0 ? 1 : 0;
    for (int step = 32; step > 0; step /= 2) {
      if (bits >> step != 0) bits >>= step, width += step;
    }
    return width;
  }

  TENFOLD_INLINE static double power_of_two(int exponent) {
    return __builtin_bit_cast(double, (1023 + exponent) * kHiddenBit);
  }

  TENFOLD_INLINE static int least(int a, int b) { return a < b ? a : b; }

  TENFOLD_INLINE void reach(int low, int high) {
    low_ = least(low_, low);
    high_ = high_ < high ? high : high_;
  }

  // `sign` is 0 or -1.
  TENFOLD_INLINE void add_at(unsigned position, uint64_t significand, int64_t sign) {
    const int limb = static_cast<int>(position / kLimbBits);
    const unsigned shift = position % kLimbBits;
    limbs_[limb] += (static_cast<int64_t>(significand << shift & kLimbMask) ^ sign) - sign;
    limbs_[limb + 1] += (static_cast<int64_t>(significand >> (kLimbBits - shift)) ^ sign) - sign;
    reach(limb, limb + 1);
    if (++adds_ == kAddsPerCarry) carry();
  }

  // Leaves 32 bits in each limb. The highest one is signed.
  TENFOLD_INLINE void carry() {
    adds_ = 0;
    TENFOLD_KEEP_LOOP
    for (int i = low_; i <= high_ && i + 1 < kLimbs; ++i) {
      if (i == high_ && limbs_[i] == static_cast<int32_t>(limbs_[i])) break;
      limbs_[i + 1] += limbs_[i] >> kLimbBits;
      limbs_[i] &= kLimbMask;
      reach(i, i + 1);
    }
  }

  // Leaves the magnitude, with no zero limb at either end. Returns whether it was negative.
  TENFOLD_INLINE bool drop_sign() {
    carry();
    const bool negative = low_ <= high_ && limbs_[high_] < 0;
    for (int i = low_; i <= high_ && negative; ++i) limbs_[i] = -limbs_[i];
    carry();
    while (low_ <= high_ && limbs_[high_] == 0) --high_;
    while (low_ <= high_ && limbs_[low_] == 0) ++low_;
    return negative;
  }

  // Up to 32 bits of a magnitude. Those below position 0 are zeros.
  TENFOLD_INLINE uint64_t bits_at(int position, int count) const {
    const int limb = position >> 5;
    const uint64_t pair =
        (limb < 0 ? 0 : static_cast<uint64_t>(limbs_[limb])) |
        (limb + 1 >= 0 && limb + 1 < kLimbs ? static_cast<uint64_t>(limbs_[limb + 1]) << 32 : 0);
    return pair >> (position & 31) & ((uint64_t{1} << count) - 1);
  }

  // The bits of a magnitude over `count`: rounded to odd if they will be rounded again, else to
  // nearest. It is long division, to two bits past a float64's last.
  TENFOLD_INLINE uint64_t divided(uint64_t count, bool to_odd) const {
    if (low_ > high_) return 0;
    const int most = least(kLimbBits, 64 - width_of(count));
    int position = (high_ + 1) * kLimbBits;
    uint64_t digits = 0;
    uint64_t rest = 0;
    TENFOLD_KEEP_LOOP
    for (int step = most; step > 0;
         step = least(least(most, 55 - width_of(digits)), position + 2)) {
      position -= step;
      rest = rest << step | bits_at(position, step);
      digits = digits << step | rest / count;
      rest %= count;
    }
    const int unread = position - low_ * kLimbBits;  // of the lowest limb, which is not zero
    const bool sticky = rest != 0 || (digits & 1) != 0 ||
                        (unread > 0 && bits_at(low_ * kLimbBits, least(unread, kLimbBits)) != 0);
    const bool half = (digits & 2) != 0;
    const int exponent = position + 2;
    if (exponent >= 0x7FE) return 0x7FF * kHiddenBit;
    const uint64_t bits = exponent * kHiddenBit + (digits >> 2);
    if (to_odd) return bits | (half || sticky ? 1 : 0);
    return bits + (half && (sticky || (bits & 1) != 0) ? 1 : 0);
  }

  // Of a magnitude that is first rounded to 53 bits.
  TENFOLD_INLINE double root() const {
    if (low_ > high_) return 0;
    // The top 63 or 64 bits, so that the exponent is even.
    static_assert(kBelow % 2 == 0);
    const int position = (high_ * kLimbBits + width_of(limbs_[high_]) - 63) & ~1;
    const int unread = position - low_ * kLimbBits;
    const bool sticky = unread > 0 && bits_at(low_ * kLimbBits, least(unread, kLimbBits)) != 0;
    const uint64_t top = bits_at(position + kLimbBits, kLimbBits) << kLimbBits |
                         bits_at(position, kLimbBits) | (sticky ? 1 : 0);
    const int exponent = (position - kBelow) / 2;
    return std::sqrt(static_cast<double>(top)) * power_of_two(exponent / 2) *
           power_of_two(exponent - exponent / 2);
  }

  Array<int64_t, kLimbs> limbs_{};
  int low_ = kLimbs;  // the limbs outside low_ to high_ are zero
  int high_ = -1;
  int adds_ = 0;
  uint32_t specials_ = 0;
};

using LongSum = FixedSum<1074, 1024>;
using SquareSum = FixedSum<2 * 1074 + 52, 2 * 1024>;

// Calls visit with the type that holds the sum of such terms. The larger takes twice the time to
// clear, and on a GPU twice the memory.
template <class Visit>
auto with_long_sum(Addend addend, const Visit& visit) {
  return addend == Addend::kSquare ? visit(std::type_identity<SquareSum>{})
                                   : visit(std::type_identity<LongSum>{});
}

// One part of one output, real or imaginary, and how many elements it has kept.
template <class Sum>
struct LongTotal {
  // `first` and `second` are the bits of an element as the widest type of its kind. The second
  // counts only if that is complex.
  TENFOLD_INLINE void take(Addend addend, Kind kind, uint64_t first, uint64_t second, int part,
                           bool omit_nans) {
    if (kind == Kind::kFloat || kind == Kind::kComplex) {
      const auto real = __builtin_bit_cast(double, first);
      const double imaginary = kind == Kind::kComplex ? __builtin_bit_cast(double, second) : 0;
      if (omit_nans && (real != real || imaginary != imaginary)) return;
      take_float(addend, part == 0 ? real : imaginary);
    } else {
      const bool is_negative = kind == Kind::kSigned && static_cast<int64_t>(first) < 0;
      take_integer(is_negative ? 0 - first : first,
                   is_negative && addend == Addend::kItself ? -1 : 1);
    }
    ++kept;
  }

  TENFOLD_INLINE void take_float(Addend addend, double value) {
    if constexpr (Sum::kHoldsSquares) {
      sum.add_square(value);
    } else {
      sum.add(addend == Addend::kMagnitude ? __builtin_fabs(value) : value);
    }
  }

  TENFOLD_INLINE void take_integer(uint64_t size, [[maybe_unused]] double sign) {
    if constexpr (Sum::kHoldsSquares) {
      sum.add_square(size);
    } else {  // in two halves, each of which a float64 holds
      const uint64_t low = size & 0xFFFFFFFF;
      sum.add(sign * static_cast<double>(low));
      sum.add(sign * static_cast<double>(size - low));
    }
  }

  TENFOLD_INLINE void merge(const LongTotal& other) {
    sum.merge(other.sum);
    kept += other.kept;
  }

  Sum sum;
  int64_t kept = 0;
};

}  // namespace tenfold
