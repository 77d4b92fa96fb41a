// Reads aligned elements of one output as they are: the fast path of rows and of narrow columns.
#pragma once

#include "gpu/kernels/load.h"
#include "gpu/kernels/piece.h"
#include "gpu/kernels/skipping.h"

namespace tenfold::TENFOLD_TARGET {

template <class Format, class Reducer, bool kSkipping>
struct DirectReader {
  using State = OneState<Reducer>;
  using Lane = typename Format::Stored;
  using StoredLeaf = Leaf<Lane, Reducer::kParts>;
  static constexpr int kOutputs = 1;
  static constexpr bool kSkips = kSkipping;

  // 64 bytes keep enough loads in flight. With more, a warp's load would touch too many lines.
  static constexpr int kLeaves =
      std::clamp<int>(64 / sizeof(StoredLeaf), 1, Reducer::kOrdered ? 4 : 8);
  static constexpr int kPiece = kLeaves * kLeaf;
  using Piece = Array<Array<Lane, Reducer::kParts>, kPiece>;
  using Words = WordsOf<Piece>;

  TENFOLD_DEVICE Array<State, 1> read(const Reducer& reducer, const gpu::ReduceJob& job,
                                      const Span& span, int at) {
    const Place place{span.begin + at, least_of(kPiece, span.length - at)};
    Words words = elements_.load(job, span, at, place.count);
    if constexpr (kSkips) skip_and_count(job, words, load_flags(job, span, at, place.count), place);
    if (place.count < kPiece) return {state_of_part<Format, kLeaves>(reducer, words, place)};
    return {state_of_whole<Format>(reducer, reinterpreted<Leaves>(words), place.position)};
  }

  TENFOLD_DEVICE Kept take_kept() const { return {count_, first_}; }

 private:
  using Leaves = Array<StoredLeaf, kLeaves>;
  using Lanes = Packed<sizeof(Lane)>;

  // Those past `count` are 0.
  TENFOLD_DEVICE Flags<kPiece> load_flags(const gpu::ReduceJob& job, const Span& span, int at,
                                          int count) {
    Flags<kPiece> flags;
    TENFOLD_UNROLL
    for (int i = 0; i < flags.kSize; ++i) flags[i] = Packed<1>::kOnes;
    if (job.mask != nullptr)
      flags = as_keep_flags(mask_.load(job, span, at, count), job.inverts_mask);
    if (count == kPiece) return flags;
    TENFOLD_UNROLL
    for (int i = 0; i < flags.kSize; ++i) {
      const int real = count - 4 * i;
      if (real < 4) flags[i] &= real > 0 ? (1U << 8 * real) - 1 : 0;
    }
    return flags;
  }

  TENFOLD_DEVICE void skip_and_count(const gpu::ReduceJob& job, Words& words,
                                     const Flags<kPiece>& flags, Place place) {
    const auto kept = skip<sizeof(Lane), kPiece>(job.preparation, words, flags);
    if (kFindsFirst<Reducer> && count_ == 0) {
      int first = kPiece;
      TENFOLD_UNROLL
      for (int i = kPiece - 1; i >= 0; --i) {
        if ((kept[i / Lanes::kLanes] >> i % Lanes::kLanes * Lanes::kBits & 1) != 0) first = i;
      }
      if (first < kPiece) first_ = place.position + first;
    }
    typename Lanes::Word counts = 0;
    TENFOLD_UNROLL
    for (int i = 0; i < kept.kSize; ++i) counts += kept[i];
    count_ += Lanes::total(counts);
  }

  Cursor<Piece, sizeof(Lane), &Offsets::input> elements_;
  Cursor<Array<uint8_t, kPiece>, 1, &Offsets::mask> mask_;
  int count_ = 0;
  int64_t first_ = Kept::kNowhere;
};

}  // namespace tenfold::TENFOLD_TARGET
