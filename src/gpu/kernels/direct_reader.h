// Reads aligned elements as they are: the fast path of every shape.
#pragma once

#include "gpu/kernels/prelude.h"

namespace tenfold::TENFOLD_TARGET {

template <class Format, class Reducer>
struct DirectReader {
  using Item = OneState<Reducer>;
  using Lane = typename Format::Stored;
  using Element = Array<Lane, Reducer::kParts>;

  // 64 bytes keep enough loads in flight, and share the shuffles out. A large state is bound by
  // its arithmetic instead, and needs the registers.
  static constexpr int kLeaves = sizeof(Item) > 24
                                     ? 1
                                     : std::clamp<int>(64 / (kLeaf * sizeof(Element)), 1, 4);
  static constexpr int kPiece = kLeaves * kLeaf;
  using Piece = Array<Element, kPiece>;

  TENFOLD_DEVICE static Item merge(const Reducer& reducer, const Item& a, const Item& b) {
    return reducer.merge(a, b);
  }

  TENFOLD_DEVICE static Partial<Item> as_partial(const Item& state, int64_t count) {
    return {state, count, 0};
  }

  TENFOLD_DEVICE static Item read(const Reducer& reducer, const gpu::ReduceJob& job,
                                  int64_t /*output*/, const Offsets& row, int64_t position) {
    const auto count = static_cast<int>(least_of<int64_t>(kPiece, job.length - position));
    return subtree<0, kLeaves>(reducer, load(job, job.input + row.input, position, count),
                               {position, count});
  }

  TENFOLD_DEVICE static Piece load(const gpu::ReduceJob& job, const std::byte* row,
                                   int64_t position, int count) {
    const Indexer::Spot spot = job.reduced.locate(position);
    const std::byte* from = row + spot.input;
    const int64_t stride = job.reduced.run_stride().input;
    if (spot.rest_of_run < count) return load_across_runs(job, row, position, count);
    if (count == kPiece && stride == sizeof(Element) &&
        reinterpret_cast<uintptr_t>(from) % kVectorBytes == 0) {
      Array<Vector, sizeof(Piece) / kVectorBytes> vectors;
      TENFOLD_UNROLL
      for (int i = 0; i < vectors.kSize; ++i) vectors[i] = load_vector(from + i * kVectorBytes);
      return reinterpreted<Piece>(vectors);
    }
    Piece piece{};
    TENFOLD_UNROLL
    for (int i = 0; i < kPiece; ++i, from += stride) {
      if (i < count) piece[i] = *reinterpret_cast<const Element*>(from);
    }
    return piece;
  }

  TENFOLD_DEVICE static Piece load_across_runs(const gpu::ReduceJob& job, const std::byte* row,
                                               int64_t position, int count) {
    Piece piece{};
    TENFOLD_KEEP_LOOP
    for (int i = 0; i < count;) {
      const Indexer::Spot spot = job.reduced.locate(position + i);
      const std::byte* from = row + spot.input;
      TENFOLD_KEEP_LOOP
      for (const int64_t end = least_of<int64_t>(count, i + spot.rest_of_run); i < end; ++i) {
        piece[i] = *reinterpret_cast<const Element*>(from);
        from += job.reduced.run_stride().input;
      }
    }
    // A copy with constant indices, so that only this path keeps its piece in memory.
    Piece copy;
    TENFOLD_UNROLL
    for (int i = 0; i < kPiece; ++i) copy[i] = piece[i];
    return copy;
  }

  template <int kFirst, int kCount>
  TENFOLD_DEVICE static Item subtree(const Reducer& reducer, const Piece& piece, Place place) {
    if constexpr (kCount == 1) {
      Leaf<Lane, Reducer::kParts> leaf;
      TENFOLD_UNROLL
      for (int i = 0; i < leaf.kSize; ++i) {
        leaf[i] = piece[kFirst * kLeaf + i / Reducer::kParts][i % Reducer::kParts];
      }
      return state_of_stored<Format>(
          reducer, leaf,
          {place.position + kFirst * kLeaf, least_of(kLeaf, place.count - kFirst * kLeaf)});
    } else {
      constexpr int kMiddle = kFirst + kCount / 2;
      const Item left = subtree<kFirst, kCount / 2>(reducer, piece, place);
      if (place.count <= kMiddle * kLeaf) return left;
      return reducer.merge(left, subtree<kMiddle, kCount / 2>(reducer, piece, place));
    }
  }
};

}  // namespace tenfold::TENFOLD_TARGET
