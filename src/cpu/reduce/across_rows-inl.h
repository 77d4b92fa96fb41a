// The short-row kernel: a lane is a row, and leaves are transposed in registers.
//
// It serves long rows too when the order matters, since a row is then cut into subtrees that are
// reduced side by side.

namespace tenfold::HWY_NAMESPACE {

template <class Format, class Reducer>
void reduce_across_rows(const Recipe& recipe, const cpu::Rows& work, const cpu::Stack& target) {
  using T = typename Reducer::Input;
  using V = Across<T>;
  constexpr int kParts = Reducer::kParts;
  constexpr int64_t kElementBytes = kParts * sizeof(typename Format::Stored);
  constexpr int64_t kLeafBytes = kLeaf * kElementBytes;
  // Copies, which stores to the stack cannot alias.
  const Reducer reducer(recipe);
  const cpu::Stack stack = target;

  const int64_t whole_bytes = work.length / kLeaf * kLeafBytes;
  const int rest = static_cast<int>(work.length % kLeaf);
  for (int64_t row = 0; row < work.count; row += V::kCount) {
    const std::byte* rows[V::kCount];
    uintptr_t room = UINTPTR_MAX;
#pragma GCC unroll 32
    for (int i = 0; i < V::kCount; ++i) {
      rows[i] = work.rows[row + i];
      room = std::min(room, cpu::room_before(work.limit, rows[i] + work.offset));
    }

    for (int64_t repeat = 0; repeat < work.repeats; ++repeat) {
      std::byte* lanes = stack.bottom.data + (repeat * work.count + row) * kStateBytes<Reducer>;
      int64_t offset = work.offset + repeat * work.step;
      int64_t leaf = stack.leaves;
      for (const int64_t end = offset + whole_bytes; offset != end; offset += kLeafBytes, ++leaf) {
        if ((offset & (cpu::kCacheLine - 1)) < kLeafBytes) {
          for (const std::byte* start : rows) __builtin_prefetch(start + offset + work.prefetch);
        }
        const auto x = load_across<Format, T, kParts>(rows, offset, kLeaf);
        push(reducer, stack, lanes, leaf, reducer.leaf(x));
      }
      if (rest == 0) continue;

      if (room - static_cast<uintptr_t>(offset - work.offset) < kLeafBytes) [[unlikely]] {
        cpu::rows_at_edge(reduce_across_rows<Format, Reducer>, recipe, work, work.rows + row,
                          V::kCount, offset, target.at(lanes - stack.bottom.data, leaf));
        continue;
      }
      auto x = load_across<Format, T, kParts>(rows, offset, rest);
      pad_leaf<Reducer, V>(reducer, x, rest);
      push(reducer, stack, lanes, leaf, reducer.leaf(x));
    }
  }
}

}  // namespace tenfold::HWY_NAMESPACE
