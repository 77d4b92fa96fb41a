// Puts the filler in place of masked elements and NaNs, in all the lanes of a word at once.
#pragma once

#include "gpu/kernels/prelude.h"

namespace tenfold::TENFOLD_TARGET {

// The elements of kBytes that share a word.
template <int kBytes>
struct Packed {
  using Word = Unsigned<std::max(kBytes, 4)>;
  static constexpr int kBits = 8 * kBytes;
  static constexpr int kLanes = sizeof(Word) / kBytes;
  static constexpr Word kLane = static_cast<Unsigned<kBytes>>(-1);
  static constexpr Word kOnes = ~Word{0} / kLane;
  static constexpr Word kMagnitudes = kOnes * (kLane >> 1);

  // 1 in each lane whose magnitude is greater than `limit`, and 0 in the others.
  TENFOLD_DEVICE static Word exceeds(Word word, Word limit) {
    return ((word & kMagnitudes) + (kMagnitudes - limit * kOnes)) >> (kBits - 1) & kOnes;
  }

  TENFOLD_DEVICE static int total(Word small_numbers) {
    return static_cast<int>(small_numbers * kOnes >> (kLanes - 1) * kBits);
  }
};

template <int kCount>
using Flags = WordsOf<Array<uint8_t, kCount>>;

// From a mask's bytes to 1 for each element that it keeps, and 0 for the others.
template <int kWords>
TENFOLD_DEVICE Array<uint32_t, kWords> as_keep_flags(Array<uint32_t, kWords> bytes, bool inverts) {
  using Bytes = Packed<1>;
  TENFOLD_UNROLL
  for (int i = 0; i < kWords; ++i) {
    const uint32_t is_set = Bytes::exceeds(bytes[i], 0) | (bytes[i] >> 7 & Bytes::kOnes);
    bytes[i] = is_set ^ (inverts ? Bytes::kOnes : 0);
  }
  return bytes;
}

// For the elements of one word, given the flags that begin with theirs. Returns 1 in each lane
// that is kept.
template <int kBytes, class Word>
TENFOLD_DEVICE Word skip_in_word(const gpu::Preparation& preparation, Word& word, uint32_t flags,
                                 Word& nans_met) {
  using Lanes = Packed<kBytes>;
  Word kept = kBytes == 2 ? (flags & 0xFFFF) * 0x101 & Lanes::kOnes : flags & 1;
  const Word nans =
      Lanes::exceeds(word, preparation.looks_for_nans ? preparation.format.top : Lanes::kLane >> 1);
  nans_met |= kept & nans;
  kept &= ~nans;
  const Word filler = (preparation.filler[0] & Lanes::kLane) * Lanes::kOnes;
  word = filler ^ ((word ^ filler) & kept * Lanes::kLane);
  return kept;
}

// The same for kCount elements of kBytes, and their flags.
template <int kBytes, int kCount, class Words>
TENFOLD_DEVICE auto skip(const gpu::Preparation& preparation, Words& elements,
                         const Flags<kCount>& flags) {
  using Lanes = Packed<kBytes>;
  auto words = reinterpreted<Array<typename Lanes::Word, kCount / Lanes::kLanes>>(elements);
  decltype(words) kept;
  typename Lanes::Word nans_met = 0;
  TENFOLD_UNROLL
  for (int i = 0; i < words.kSize; ++i) {
    const int first = i * Lanes::kLanes;
    kept[i] =
        skip_in_word<kBytes>(preparation, words[i], flags[first / 4] >> first % 4 * 8, nans_met);
  }
  if (preparation.refused != nullptr && nans_met != 0) *preparation.refused = 1;
  elements = reinterpreted<Words>(words);
  return kept;
}

}  // namespace tenfold::TENFOLD_TARGET
