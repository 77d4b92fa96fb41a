// The column kernel: a lane is an output, and a leaf is eight rows.

namespace tenfold::HWY_NAMESPACE {

template <class T>
using Along = Lanes<T, kVectorBytes / sizeof(T)>;

template <class Format, class V, int kParts>
struct LeavesDown {
  TENFOLD_INLINE auto operator()(int leaf) const {
    const std::byte* first = from + leaf * leaf_step;
    asm("" : "+r"(first));  // or the compiler works out 32 offsets, and has to keep them in memory
    return load_down<Format, V, kParts>(first, offsets);
  }

  TENFOLD_INLINE auto again(int leaf) const { return (*this)(leaf); }

  // The same columns of the next leaf, once for each cache line.
  TENFOLD_INLINE void prefetch_next(int64_t step) const {
    constexpr size_t kBytes = V::kCount * kParts * sizeof(typename Format::Stored);
    if (reinterpret_cast<uintptr_t>(from) % cpu::kCacheLine >= kBytes) return;
    TENFOLD_UNROLL
    for (int k = 0; k < kLeaf; ++k) __builtin_prefetch(from + step + offsets[k], 0, 2);
  }

  template <class Term>
  TENFOLD_INLINE V sum(Term term, int leaf) const {
    return pairwise(Add{}, term, (*this)(leaf));
  }

  std::array<int64_t, kLeaf> offsets;
  int64_t leaf_step;
  const std::byte* from;
};

template <class Format, class Reducer>
void reduce_columns(const Recipe& recipe, const cpu::Columns& work, const cpu::Stack& target) {
  using V = Along<typename Reducer::Input>;
  constexpr int kParts = Reducer::kParts;
  constexpr int64_t kStepBytes = V::kCount * sizeof(typename Format::Stored) * kParts;
  constexpr int64_t kStepStates = V::kCount * kStateBytes<Reducer>;
  // Copies, which stores to the stack cannot alias.
  const Reducer reducer(recipe);
  const cpu::Stack stack = target;
  LeavesDown<Format, V, kParts> leaves{work.row_offsets, work.leaf_step, nullptr};

  const int count = static_cast<int>(std::min<int64_t>(kLeaf, work.rows));
  const int64_t end = stack.leaves + (work.rows + kLeaf - 1) / kLeaf;
  const int64_t row_bytes = (work.width + V::kCount - 1) / V::kCount * kStepBytes;
  // Compact rows ascend, so only the last few can be near the limit.
  const bool batches = work.compact && row_bytes <= 512;  // longer rows would evict each other
  const int64_t batch_end = batches ? end - 1 - kStepBytes / work.leaf_step : 0;
  for (int64_t leaf = stack.leaves; leaf < end;) {
    const int batch = batch_size<Reducer>(leaf, batch_end);
    const int64_t next_step = leaf + 1 < end ? work.leaf_step : work.next_step;
    // In this order, the spare lanes of a segment's last vector are overwritten by the next one.
    for (int64_t segment = 0; segment < work.segment_count; ++segment) {
      leaves.from = work.segments[segment] + (leaf - stack.leaves) * leaves.leaf_step;
      const std::byte* row_end = leaves.from + row_bytes;
      auto position = reinterpret_cast<uintptr_t>(leaves.from + work.furthest);
      std::byte* lanes = stack.bottom.data + segment * work.width * kStateBytes<Reducer>;
      if (batch > 1) {
        for (; leaves.from != row_end; leaves.from += kStepBytes, lanes += kStepStates) {
          for (int i = 0; i < batch && work.prefetch; i += 4, position += 4 * kLeaf * kStepBytes) {
            prefetch_next_window<4 * kLeaf * kStepBytes>(position);
          }
          if (!push_batch(reducer, stack, lanes, leaf, batch, leaves)) [[unlikely]] {
            cpu::columns_leaf_by_leaf(reduce_columns<Format, Reducer>, recipe, work, leaves.from,
                                      batch, target.at(lanes - stack.bottom.data, leaf));
          }
        }
        continue;
      }

      const bool at_edge = cpu::room_before(work.limit, leaves.from + work.furthest) <
                           static_cast<uintptr_t>(row_bytes);
      if (at_edge) row_end -= kStepBytes;
      for (; leaves.from != row_end; leaves.from += kStepBytes, lanes += kStepStates) {
        if (work.prefetch) {
          work.compact ? prefetch_next_window<kLeaf * kStepBytes>(position)
                       : leaves.prefetch_next(next_step);
        }
        position += kLeaf * kStepBytes;
        auto x = leaves(0);
        if (count < kLeaf) [[unlikely]] {
          pad_leaf<Reducer, V>(reducer, x, count);
        }
        push_leaf(reducer, stack, lanes, leaf, x, count);
      }
      if (at_edge) [[unlikely]] {
        cpu::columns_at_edge(reduce_columns<Format, Reducer>, recipe, work, leaves.from, kStepBytes,
                             target.at(lanes - stack.bottom.data, leaf));
      }
    }
    leaf += batch;
  }
}

}  // namespace tenfold::HWY_NAMESPACE
