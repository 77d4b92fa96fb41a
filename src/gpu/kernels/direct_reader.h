// Reads aligned elements of one output as they are: the fast path of rows and of narrow columns.
#pragma once

#include "gpu/kernels/load.h"

namespace tenfold::TENFOLD_TARGET {

template <class Format, class Reducer>
struct DirectReader {
  using Item = OneState<Reducer>;
  using Lane = typename Format::Stored;
  using Element = Array<Lane, Reducer::kParts>;
  static constexpr bool kReadsGroups = false;
  static constexpr int kOutputs = 1;

  // 64 bytes keep enough loads in flight. With more, a warp's load would touch too many lines.
  static constexpr int kLeaves = std::clamp<int>(64 / (kLeaf * sizeof(Element)), 1, 4);
  static constexpr int kPiece = kLeaves * kLeaf;
  using Piece = Array<Element, kPiece>;

  TENFOLD_DEVICE static Item merge(const Reducer& reducer, const Item& a, const Item& b) {
    return reducer.merge(a, b);
  }

  TENFOLD_DEVICE static Partial<Item> take_partial(const Item& state, int count) {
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
    const int bytes = count * static_cast<int>(sizeof(Element));
    if (spot.rest_of_run < count) return load_across_runs(job, row, position, count);
    if (stride == sizeof(Element) && can_load_vectors(job.bounds, from, bytes)) {
      Covering<sizeof(Piece), sizeof(Lane)> covering;
      covering.load(from, bytes);
      return covering.template as<Piece>();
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
    Indexer::Spot spot{};
    TENFOLD_KEEP_LOOP
    for (int i = 0; i < count; ++i, --spot.rest_of_run) {
      if (spot.rest_of_run == 0) spot = job.reduced.locate(position + i);
      piece[i] = *reinterpret_cast<const Element*>(row + spot.input);
      spot.input += job.reduced.run_stride().input;
    }
    return in_registers(piece);
  }

  template <int kFirst, int kCount>
  TENFOLD_DEVICE static Item subtree(const Reducer& reducer, const Piece& piece, Place place) {
    if constexpr (kCount == 1) {
      return state_of_stored<Format>(
          reducer, reinterpreted<Leaf<Lane, Reducer::kParts>>(slice<kFirst * kLeaf, kLeaf>(piece)),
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
