// Reads a leaf each of as many adjacent columns as fill a vector: the fast path of wide columns.
//
// The columns of a bundle lie side by side, and the rows of a leaf lie along one axis; see
// is_bundled() in gpu/first_pass.cc.
#pragma once

#include "gpu/kernels/elements.h"
#include "gpu/kernels/skipping.h"

namespace tenfold::TENFOLD_TARGET {

template <class Format, class Reducer, bool kSkipping>
struct BundleReader {
  using Lane = typename Format::Stored;
  using Element = Array<Lane, Reducer::kParts>;
  static constexpr int kOutputs = kVectorBytes / sizeof(Element);
  static constexpr int kPiece = kLeaf;
  static constexpr bool kSkips = kSkipping;
  using States = Array<OneState<Reducer>, kOutputs>;

  // Wide elements load well enough one by one, and large states would not fit in registers.
  static constexpr bool kPays = sizeof(Element) <= 4 && sizeof(States) <= 64 && kOutputs <= 8 &&
                                !(kSkips && kFindsFirst<Reducer>);

  TENFOLD_DEVICE States read(const Reducer& reducer, const gpu::ReduceJob& job, const Span& span,
                             int at) {
    const Rows rows(job, span, at);
    Leaf<Words> words = load(job, rows);
    if constexpr (kSkips) skip_and_count(job, words, rows);
    States states;
    TENFOLD_UNROLL
    for (int column = 0; column < kOutputs; ++column) {
      Leaf<Element> leaf;
      TENFOLD_UNROLL
      for (int i = 0; i < kLeaf; ++i) leaf[i] = reinterpreted<Bundle>(words[i])[column];
      states[column] = state_of_stored<Format>(
          reducer, reinterpreted<Leaf<Lane, Reducer::kParts>>(leaf), {span.begin + at, rows.count});
    }
    return states;
  }

  TENFOLD_DEVICE Kept take_kept() {
    const Kept kept{counts_[0] & Lanes::kLane, 0};
    TENFOLD_UNROLL
    for (int i = 0; i < Words::kSize; ++i) {
      const uint64_t next = i + 1 < Words::kSize ? counts_[i + 1] : 0;
      counts_[i] = (next << 32 | counts_[i]) >> Lanes::kBits;
    }
    return kept;
  }

 private:
  using Bundle = Array<Element, kOutputs>;
  using Words = WordsOf<Bundle>;
  using Lanes = Packed<sizeof(Element)>;
  static_assert(gpu::kMostSteps * kLeaf <= UINT16_MAX, "a count must fit in its column's lane");

  // Where a leaf's rows are.
  struct Rows {
    TENFOLD_DEVICE Rows(const gpu::ReduceJob& job, const Span& span, int at)
        : first(span.row),
          count(least_of(kLeaf, span.length - at)),
          columns(static_cast<int>(least_of<int64_t>(kOutputs, job.outputs - span.output))) {
      const int64_t place = span.row.start + span.begin + at;
      if (job.runs.order != nullptr) {
        order = job.runs.order + place;
      } else {
        Indexer::advance(first, job.reduced.locate(place), 1);
      }
    }

    // Past the leaf's end, the last row repeats.
    TENFOLD_DEVICE Offsets offsets(const gpu::ReduceJob& job, int row) const {
      row = least_of(row, count - 1);
      Offsets at = first;
      Indexer::advance(at, job.reduced.run_stride(),
                       static_cast<uint32_t>(order != nullptr ? order[row] : row));
      return at;
    }

    Offsets first;
    const int32_t* order = nullptr;
    int count;
    int columns;
  };

  TENFOLD_DEVICE static Leaf<Words> load(const gpu::ReduceJob& job, const Rows& rows) {
    Leaf<Words> words;
    if (rows.columns == kOutputs && is_aligned(job.input + rows.first.input, kVectorBytes) &&
        job.reduced.run_stride().input % kVectorBytes == 0) {
      TENFOLD_UNROLL
      for (int i = 0; i < kLeaf; ++i)
        words[i] = reinterpreted<Words>(load_vector(job.input + rows.offsets(job, i).input));
      return words;
    }
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) {
      words[i] = load_columns<Bundle>(job.input + rows.offsets(job, i).input, sizeof(Element),
                                      rows.columns);
    }
    return words;
  }

  template <class Columns>
  TENFOLD_DEVICE static WordsOf<Columns> load_columns(const std::byte* from, int64_t stride,
                                                      int count) {
    Columns columns{};
    TENFOLD_UNROLL
    for (int i = 0; i < kOutputs; ++i) {
      if (i < count)
        columns[i] = *reinterpret_cast<const typename Columns::Item*>(from + i * stride);
    }
    return reinterpreted<WordsOf<Columns>>(columns);
  }

  TENFOLD_DEVICE static Flags<kOutputs> flags_of(const gpu::ReduceJob& job, const Rows& rows,
                                                 int row) {
    Flags<kOutputs> flags;
    TENFOLD_UNROLL
    for (int i = 0; i < flags.kSize; ++i) flags[i] = row < rows.count ? Packed<1>::kOnes : 0;
    if (job.mask == nullptr || row >= rows.count) return flags;
    const std::byte* from = job.mask + rows.offsets(job, row).mask;
    const int64_t stride = job.kept.run_stride().mask;
    if (stride == 1 && rows.columns == kOutputs && is_aligned(from, sizeof(uint32_t))) {
      flags = *reinterpret_cast<const Flags<kOutputs>*>(from);
    } else if (stride != 0) {
      flags = load_columns<Array<uint8_t, kOutputs>>(from, stride, rows.columns);
    } else {
      TENFOLD_UNROLL
      for (int i = 0; i < flags.kSize; ++i) flags[i] *= static_cast<uint8_t>(*from);
    }
    return as_keep_flags(flags, job.inverts_mask);
  }

  TENFOLD_DEVICE void skip_and_count(const gpu::ReduceJob& job, Leaf<Words>& words,
                                     const Rows& rows) {
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) {
      counts_ = add_each(counts_, skip<sizeof(Element), kOutputs>(job.preparation, words[i],
                                                                  flags_of(job, rows, i)));
    }
  }

  Words counts_{};  // each in the place of its column
};

}  // namespace tenfold::TENFOLD_TARGET
