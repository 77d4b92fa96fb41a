// Counts how often each bit is set in a stream of vectors. Included once per target.
//
// A table of counters would take a load and a store for each element, and stall whenever values
// crowd into a few bins, as weights do. Here each bit of a vector has a counter of its own, whose
// binary digits lie in a stack of vectors. Adding to all of them takes a few logical operations.

namespace tenfold::HWY_NAMESPACE {

using Words = Along<uint32_t>;

// A bit for each of 64 bins, in each lane.
using BinBits = Array<Words, 2>;

// Adds a and b to a digit, bit by bit, and gives the carry.
TENFOLD_INLINE Words add_to_digit(Words& digit, Words a, Words b) {
#if HWY_TARGET == HWY_AVX3
  const Words carry{{_mm512_ternarylogic_epi32(digit.raw.raw, a.raw.raw, b.raw.raw, 0xE8)}};
  digit = digit ^ a ^ b;
#else
  const Words odd = a ^ b;
  const Words carry = (a & b) | (digit & odd);
  digit = digit ^ odd;
#endif
  return carry;
}

class BitCounters {
 public:
  static constexpr int kLowDigits = 5;
  static constexpr int kBatch = 1 << kLowDigits;
  static constexpr int kDigits = 16;
  static constexpr int64_t kMostBatches = (1 << (kDigits - kLowDigits)) - 1;

  TENFOLD_INLINE BitCounters() {
    for (int i = 0; i < kDigits; ++i) digits_[i] = {Words::splat(0), Words::splat(0)};
  }

  // Adds bits(0) to bits(kBatch - 1).
  template <class Source>
  TENFOLD_INLINE void add_batch(const Source& bits) {
    BinBits carry = add<kLowDigits>(bits, 0);
    ++batches_;
    for (int digit = kLowDigits; digit < used_digits(); ++digit) {
      for (int half = 0; half < 2; ++half) {
        const Words old = digits_[digit][half];
        digits_[digit][half] = old ^ carry[half];
        carry[half] = old & carry[half];
      }
    }
  }

  TENFOLD_INLINE void add_counts_to(cpu::Histogram& counts) const {
    const Words::Tag d;
    for (int bin = 0; bin < std::ssize(counts); ++bin) {
      Words count = Words::splat(0);
      for (int digit = used_digits() - 1; digit >= 0; --digit) {
        const Words bit{hn::ShiftRightSame(digits_[digit][bin / 32].raw, bin % 32)};
        count = count + count + (bit & Words::splat(1));
      }
      counts[bin] += hn::GetLane(hn::SumOfLanes(d, count.raw));
    }
  }

 private:
  TENFOLD_INLINE int used_digits() const {
    return kLowDigits + static_cast<int>(std::bit_width(batches_));
  }

  // Adds 2^kLevel vectors to the digits below kLevel, and gives the carry out of those.
  template <int kLevel, class Source>
  TENFOLD_INLINE BinBits add(const Source& bits, int first) {
    if constexpr (kLevel == 0) {
      return bits(first);
    } else {
      const BinBits a = add<kLevel - 1>(bits, first);
      const BinBits b = add<kLevel - 1>(bits, first + (1 << (kLevel - 1)));
      BinBits& digit = digits_[kLevel - 1];
      return {add_to_digit(digit[0], a[0], b[0]), add_to_digit(digit[1], a[1], b[1])};
    }
  }

  Array<BinBits, kDigits> digits_;
  unsigned batches_ = 0;
};

}  // namespace tenfold::HWY_NAMESPACE
