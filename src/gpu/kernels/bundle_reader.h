// Reads a leaf each of as many adjacent columns as fill a vector: the fast path of wide columns.
//
// The columns of a bundle lie side by side, and the rows of a leaf are evenly spaced; see
// is_bundled() in gpu/reduce.cc.
#pragma once

#include "gpu/kernels/load.h"

namespace tenfold::TENFOLD_TARGET {

template <class Format, class Reducer>
struct BundleReader {
  using Lane = typename Format::Stored;
  using Element = Array<Lane, Reducer::kParts>;
  static constexpr bool kReadsGroups = false;
  static constexpr int kOutputs = kVectorBytes / sizeof(Element);
  using Item = Array<OneState<Reducer>, kOutputs>;
  using Row = Array<Element, kOutputs>;

  // Wide elements load well enough one by one, and large states would not fit in registers.
  static constexpr bool kPays = sizeof(Element) <= 4 && sizeof(Item) <= 64 && kOutputs <= 8;

  TENFOLD_DEVICE static Item merge(const Reducer& reducer, Item a, const Item& b) {
    TENFOLD_UNROLL
    for (int i = 0; i < kOutputs; ++i) a[i] = reducer.merge(a[i], b[i]);
    return a;
  }

  // That of the first output. The others move up, so that no index is a variable.
  TENFOLD_DEVICE static Partial<OneState<Reducer>> take_partial(Item& states, int count) {
    const OneState<Reducer> first = states[0];
    states = joined(slice<1, kOutputs - 1>(states), slice<0, 1>(states));
    return {first, count, 0};
  }

  TENFOLD_DEVICE static Item read(const Reducer& reducer, const gpu::ReduceJob& job, int64_t output,
                                  const Offsets& row, int64_t position) {
    const Place place{position, static_cast<int>(least_of<int64_t>(kLeaf, job.length - position))};
    const Leaf<Vector> rows =
        load(job, job.input + row.input + job.reduced.locate(position).input, place.count,
             static_cast<int>(least_of<int64_t>(kOutputs, job.outputs - output)));
    Item states;
    TENFOLD_UNROLL
    for (int column = 0; column < kOutputs; ++column) {
      Leaf<Element> leaf;
      TENFOLD_UNROLL
      for (int i = 0; i < kLeaf; ++i) leaf[i] = reinterpreted<Row>(rows[i])[column];
      states[column] =
          state_of_stored<Format>(reducer, reinterpreted<Leaf<Lane, Reducer::kParts>>(leaf), place);
    }
    return states;
  }

  TENFOLD_DEVICE static Leaf<Vector> load(const gpu::ReduceJob& job, const std::byte* from,
                                          int count, int columns) {
    const int64_t pitch = job.reduced.run_stride().input;
    if (count == kLeaf && can_load_vectors(job.bounds, from, (kLeaf - 1) * pitch + kVectorBytes)) {
      const bool aligned = (reinterpret_cast<uintptr_t>(from) | pitch) % kVectorBytes == 0;
      return aligned ? load_whole<kVectorBytes>(from, pitch)
                     : load_whole<sizeof(Lane)>(from, pitch);
    }
    Leaf<Row> rows{};
    TENFOLD_KEEP_LOOP
    for (int i = 0; i < count; ++i, from += pitch) {
      TENFOLD_UNROLL
      for (int column = 0; column < kOutputs; ++column) {
        if (column < columns) rows[i][column] = reinterpret_cast<const Element*>(from)[column];
      }
    }
    return reinterpreted<Leaf<Vector>>(in_registers(rows));
  }

  template <int kAlignment>
  TENFOLD_DEVICE static Leaf<Vector> load_whole(const std::byte* from, int64_t pitch) {
    Leaf<Covering<kVectorBytes, kAlignment>> coverings;
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) coverings[i].load(from + i * pitch, kVectorBytes);
    Leaf<Vector> rows;
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) rows[i] = coverings[i].template as<Vector>();
    return rows;
  }
};

}  // namespace tenfold::TENFOLD_TARGET
