// A fixed-point accumulator that holds any sum of float64 values exactly, on any back end.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/float_format.h"
#include "core/portable.h"

namespace tenfold {

class LongSum {
 public:
  TENFOLD_INLINE void add(double value) {
    const auto bits = __builtin_bit_cast(uint64_t, value);
    const auto exponent = static_cast<int>(bits >> 52 & 0x7FF);
    const uint64_t fraction = bits & (kHiddenBit - 1);
    if (exponent == 0x7FF) {
      specials_ |= fraction != 0 ? kNaN : value < 0 ? kMinusInfinity : kPlusInfinity;
    } else if (value != 0) {
      add_at(exponent == 0 ? 0 : exponent - 1, exponent == 0 ? fraction : fraction | kHiddenBit,
             static_cast<int64_t>(bits) >> 63);
    }
  }

  TENFOLD_INLINE void merge(const LongSum& other) {
    carry();
    for (int i = other.low_; i <= other.high_; ++i) limbs_[i] += other.limbs_[i];
    reach(other.low_, other.high_);
    specials_ |= other.specials_;
    carry();
  }

  // Whether nothing that is added can change the sum any more.
  TENFOLD_INLINE bool is_nan() const { return specials_ >= (kPlusInfinity | kMinusInfinity); }

  // The sum over `count`, as a float64 whose cast to `result` is correctly rounded.
  TENFOLD_INLINE double quotient(int64_t count, DType result) const {
    if (is_nan() || count == 0) return __builtin_nan("");
    if (specials_ != 0) return specials_ == kPlusInfinity ? __builtin_inf() : -__builtin_inf();
    LongSum magnitude = *this;
    const uint64_t sign = magnitude.drop_sign() ? uint64_t{1} << 63 : 0;
    return __builtin_bit_cast(double, sign | magnitude.divided(count, !holds_float64(result)));
  }

  // The stored form, which equal sums share. Its first word has flags for +inf, -inf, NaN and a
  // negative sum in bits 0 to 3, a number i in the second byte, and a count n in the third. Then
  // come n words of the magnitude, from the lowest, whose unit is 2^(32 i - 1074).
  void append_to(std::vector<uint32_t>& words) const;
  // Takes one such form off the front of `words`. Empty if they do not begin with one.
  static std::optional<LongSum> read_from(std::span<const uint32_t>& words);

 private:
  static constexpr uint64_t kHiddenBit = uint64_t{1} << 52;
  static constexpr int kLimbBits = 32;
  static constexpr int64_t kLimbMask = 0xFFFFFFFF;
  static constexpr int kLimbs = 68;          // from 2^-1074 up, with room for 2^63 terms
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
    const uint64_t pair = (limb < 0 ? 0 : static_cast<uint64_t>(limbs_[limb])) |
                          (limb + 1 < kLimbs ? static_cast<uint64_t>(limbs_[limb + 1]) << 32 : 0);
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

  Array<int64_t, kLimbs> limbs_{};
  int low_ = kLimbs;  // the limbs outside low_ to high_ are zero
  int high_ = -1;
  int adds_ = 0;
  uint32_t specials_ = 0;
};

// One part of one output, real or imaginary, and how many elements it has kept.
struct LongTotal {
  // `first` and `second` are the bits of an element as the widest type of its kind. The second
  // counts only if that is complex.
  TENFOLD_INLINE void take(Kind kind, uint64_t first, uint64_t second, int part, bool omit_nans) {
    if (kind == Kind::kFloat || kind == Kind::kComplex) {
      const auto real = __builtin_bit_cast(double, first);
      const double imaginary = kind == Kind::kComplex ? __builtin_bit_cast(double, second) : 0;
      if (omit_nans && (real != real || imaginary != imaginary)) return;
      sum.add(part == 0 ? real : imaginary);
    } else {  // in two halves, each of which a float64 holds
      const uint64_t low = first & 0xFFFFFFFF;
      sum.add(static_cast<double>(low));
      sum.add(kind == Kind::kSigned ? static_cast<double>(static_cast<int64_t>(first - low))
                                    : static_cast<double>(first - low));
    }
    ++kept;
  }

  TENFOLD_INLINE void merge(const LongTotal& other) {
    sum.merge(other.sum);
    kept += other.kept;
  }

  LongSum sum;
  int64_t kept = 0;
};

}  // namespace tenfold
