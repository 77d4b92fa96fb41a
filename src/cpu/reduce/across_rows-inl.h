// The short-row kernel: a lane is a row, and leaves are transposed in registers.
//
// It serves long rows too when the order matters, since a row is then cut into subtrees that are
// reduced side by side.

namespace tenfold::HWY_NAMESPACE {

template <class Format, class T, int kParts>
struct LeavesAcross {
  static constexpr int64_t kLeafBytes = kLeaf * kParts * sizeof(typename Format::Stored);

  TENFOLD_INLINE auto operator()(int leaf) const {
    return load_across<Format, T, kParts>(rows, offset + leaf * kLeafBytes, kLeaf);
  }

  // Once for each cache line in the next `bytes` of every row.
  TENFOLD_INLINE void prefetch(int64_t bytes, int64_t distance) const {
    if ((offset & (cpu::kCacheLine - 1)) >= bytes) return;
    for (int64_t line = 0; line < bytes; line += cpu::kCacheLine) {
      TENFOLD_UNROLL
for (int i = 0; i < Across<T>::kCount; ++i) __builtin_prefetch(rows[i] + offset + distance + line);
    }
  }

  const std::byte* rows[Across<T>::kCount];
  int64_t offset;
};

template <class Format, class Reducer>
void reduce_across_rows(const Recipe& recipe, const cpu::Rows& work, const cpu::Stack& target) {
  using T = typename Reducer::Input;
  using V = Across<T>;
  constexpr int kParts = Reducer::kParts;
  using Leaves = LeavesAcross<Format, T, kParts>;
  constexpr int64_t kLeafBytes = Leaves::kLeafBytes;
  // Copies, which stores to the stack cannot alias.
  const Reducer reducer(recipe);
  const cpu::Stack stack = target;

  const int64_t end = stack.leaves + work.length / kLeaf;
  const int rest = static_cast<int>(work.length % kLeaf);
  for (int64_t row = 0; row < work.count; row += V::kCount) {
    Leaves leaves;
    uintptr_t room = UINTPTR_MAX;
    TENFOLD_UNROLL
    for (int i = 0; i < V::kCount; ++i) {
      leaves.rows[i] = work.rows[row + i];
      room = std::min(room, cpu::room_before(work.limit, leaves.rows[i] + work.offset));
    }

    for (int64_t repeat = 0; repeat < work.repeats; ++repeat) {
      std::byte* lanes = stack.bottom.data + (repeat * work.count + row) * kStateBytes<Reducer>;
      leaves.offset = work.offset + repeat * work.step;
      for (int64_t leaf = stack.leaves; leaf < end;) {
        if (kInBatches<Reducer> && leaf % kBatch == 0 && leaf + kBatch <= end) {
          leaves.prefetch(kBatch * kLeafBytes, work.prefetch);
          if constexpr (kInBatches<Reducer>) push_batch(reducer, stack, lanes, leaf, leaves);
          leaves.offset += kBatch * kLeafBytes;
          leaf += kBatch;
        } else {
          leaves.prefetch(kLeafBytes, work.prefetch);
          push_leaf(reducer, stack, lanes, leaf++, leaves(0));
          leaves.offset += kLeafBytes;
        }
      }
      if (rest == 0) continue;

      if (room - static_cast<uintptr_t>(leaves.offset - work.offset) < kLeafBytes) [[unlikely]] {
        cpu::rows_at_edge(reduce_across_rows<Format, Reducer>, recipe, work, work.rows + row,
                          V::kCount, leaves.offset, target.at(lanes - stack.bottom.data, end));
        continue;
      }
      leaves.prefetch(std::min(kLeafBytes, work.step), work.prefetch);
      auto x = load_across<Format, T, kParts>(leaves.rows, leaves.offset, rest);
      pad_leaf<Reducer, V>(reducer, x, rest);
      push_leaf(reducer, stack, lanes, end, x, rest);
    }
  }
}

}  // namespace tenfold::HWY_NAMESPACE
