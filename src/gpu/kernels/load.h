// Loads a piece of one output: through whole vectors if its bytes are adjacent, wherever they
// begin.
#pragma once

#include "gpu/kernels/prelude.h"

namespace tenfold::TENFOLD_TARGET {

// The vectors that cover up to kBytes from an address that is a multiple of kAlignment. Loading is
// apart from using, so that a thread can have several in flight.
template <int kBytes, int kAlignment>
struct Covering {
  static constexpr int kVectors = (kBytes + 2 * kVectorBytes - kAlignment - 1) / kVectorBytes;
  using Words = Array<uint32_t, kVectors * kVectorBytes / 4>;

  TENFOLD_DEVICE void load(const std::byte* from, int bytes) {
    skew = static_cast<int>(reinterpret_cast<uintptr_t>(from) % kVectorBytes) & -kAlignment;
    TENFOLD_UNROLL
    for (int i = 0; i < kVectors; ++i) {
      const int offset = i * kVectorBytes - skew;
      vectors[i] = i == 0 || offset < bytes ? load_vector(from + offset) : Vector{};
    }
  }

  // Bytes past those that were asked for may be anything.
  template <class T>
  TENFOLD_DEVICE T as() const {
    auto words = reinterpreted<Words>(vectors);
    if (skew != 0) {
      // Registers cannot be indexed, so each bit of the skew has its own shift.
      if constexpr (kAlignment <= 8) shift_if<2>((skew & 8) != 0, words);
      if constexpr (kAlignment <= 4) shift_if<1>((skew & 4) != 0, words);
      if constexpr (kAlignment <= 2) {
        TENFOLD_UNROLL
        for (int i = 0; i + 1 < Words::kSize; ++i) {
          words[i] = (uint64_t{words[i + 1]} << 32 | words[i]) >> (8 * skew & 31);
        }
      }
    }
    return reinterpreted<T>(words);
  }

  template <int kWords>
  TENFOLD_DEVICE static void shift_if(bool wanted, Words& words) {
    TENFOLD_UNROLL
    for (int i = 0; i + kWords < Words::kSize; ++i)
      words[i] = wanted ? words[i + kWords] : words[i];
  }

  Array<Vector, kVectors> vectors;
  int skew;
};

// Goes through a span of one array, the input or the mask, a Piece at a time. That is an Array of
// elements. It comes as words, since narrower elements would take a register each wherever two
// branches meet.
template <class Piece, int kAlignment, int64_t Offsets::*kArray>
class Cursor {
 public:
  using Words = WordsOf<Piece>;

  // The first `count` elements, from `at` elements into the span.
  TENFOLD_DEVICE Words load(const gpu::ReduceJob& job, const Span& span, int at, int count) {
    if (at >= run_end_ || vectors_end_ == kNotYet) enter_run(job, span, at);
    const int64_t stride = job.reduced.run_stride().*kArray;
    const std::byte* from = origin_ + at * stride;
    // Along a row, any element of the next piece will do. Down columns, neighbouring threads ask
    // for different rows, and so cover all of them.
    const int ahead = (kCount << job.shape.team_bits) + static_cast<int>(span.output % kCount);
    if (at + ahead < run_end_) prefetch(from + ahead * stride);

    if (at + kCount <= vectors_end_ && is_aligned(from, kVectorBytes))
      return load_vectors<kVectorBytes>(from, kCount);
    if (at + count <= vectors_end_) return load_vectors<kAlignment>(from, count);
    const int in_run = least_of(count, run_end_ - at);
    if (in_run < count) {
      if (count - in_run > job.reduced.inner[0].size) return load_many_runs(job, span, at, count);
      enter_run(job, span, run_end_);
    }
    Piece piece{};
    const std::byte* next_run = origin_ + (at + in_run) * stride;
    TENFOLD_UNROLL
    for (int i = 0; i < kCount; ++i, from = i == in_run ? next_run : from + stride) {
      if (i < count) piece[i] = *reinterpret_cast<const Element*>(from);
    }
    return reinterpreted<Words>(piece);
  }

 private:
  using Element = typename Piece::Item;
  static constexpr int kCount = Piece::kSize;
  static constexpr int kBytes = sizeof(Element);
  static constexpr int kNotYet = -1;  // the piece begins before the array's first whole vector
  static constexpr bool kIsMask = kArray == &Offsets::mask;

  TENFOLD_DEVICE void enter_run(const gpu::ReduceJob& job, const Span& span, int at) {
    const Indexer::Spot spot = job.reduced.locate(span.row.start + span.begin + at);
    const std::byte* from = (kIsMask ? job.mask : job.input) + span.row.*kArray + spot.*kArray;
    const int64_t stride = job.reduced.run_stride().*kArray;
    const auto rest = static_cast<int>(least_of<int64_t>(span.length - at, spot.rest_of_run));
    origin_ = from - at * stride;
    run_end_ = at + rest;
    // Whole vectors must hold nothing from outside the array.
    const gpu::Bounds& bounds = kIsMask ? job.mask_bounds : job.bounds;
    const auto address = reinterpret_cast<uintptr_t>(from);
    const uintptr_t room = (bounds.end - least_of(bounds.end, address)) / kBytes;
    vectors_end_ = stride != kBytes ? 0
                   : address < bounds.begin
                       ? kNotYet
                       : at + static_cast<int>(least_of<uintptr_t>(rest, room));
  }

  template <int kAlignedTo>
  TENFOLD_DEVICE static Words load_vectors(const std::byte* from, int count) {
    Covering<sizeof(Piece), kAlignedTo> covering;
    covering.load(from, count * kBytes);
    return covering.template as<Words>();
  }

  TENFOLD_DEVICE Words load_many_runs(const gpu::ReduceJob& job, const Span& span, int at,
                                      int count) {
    Piece piece{};
    TENFOLD_KEEP_LOOP
    for (int i = 0; i < count; ++i, ++at) {
      if (at >= run_end_) enter_run(job, span, at);
      piece[i] = *reinterpret_cast<const Element*>(origin_ + at * job.reduced.run_stride().*kArray);
    }
    // A copy with constant indices, so that only this rare path keeps the array in memory.
    return reinterpreted<Words>(slice<0, kCount>(piece));
  }

  // Up to the run's end, an element's place in the span is its number of strides from the origin.
  const std::byte* origin_ = nullptr;
  int run_end_ = 0;
  int vectors_end_ = 0;
};

}  // namespace tenfold::TENFOLD_TARGET
