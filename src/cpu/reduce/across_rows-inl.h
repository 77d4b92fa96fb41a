// The short-row kernel: a lane is a row, and leaves are transposed in registers.
//
// It serves long rows too when the order matters, since a row is then cut into subtrees that are
// reduced side by side.

namespace tenfold::HWY_NAMESPACE {

template <class Format, class Reducer>
void reduce_across_rows(const Recipe& recipe, const cpu::Rows& all_rows, const cpu::Stack& target) {
  using T = typename Reducer::Input;
  using V = Across<T>;
  constexpr int kParts = Reducer::kParts;
  constexpr int kLeafBytes = kLeaf * kParts * sizeof(typename Format::Stored);
  // Copies, which stores to the stack cannot alias.
  const Reducer reducer(recipe);
  const cpu::Rows work = all_rows;
  const cpu::Stack stack = target;

  const int64_t whole_leaves = work.length / kLeaf;
  const int rest = static_cast<int>(work.length % kLeaf);
  for (int64_t lane = 0; lane < work.count; lane += V::kCount) {
    const std::byte* rows[V::kCount];
    for (int i = 0; i < V::kCount; ++i) rows[i] = work.rows[lane + i];

    int64_t offset = work.offset;
    for (int64_t leaf = 0; leaf < whole_leaves; ++leaf, offset += kLeafBytes) {
      const auto x = load_across<Format, T, kParts>(rows, offset, kLeaf);
      push(reducer, stack, lane, stack.leaves + leaf, reducer.leaf(x));
    }
    if (rest == 0) continue;

    Array<std::byte, kLeafBytes> spare[V::kCount];
    for (int i = 0; i < V::kCount; ++i) rows[i] = readable(rows[i] + offset, work.limit, spare[i]);
    auto x = load_across<Format, T, kParts>(rows, 0, rest);
    pad_leaf<Reducer, V>(reducer, x, rest);
    push(reducer, stack, lane, stack.leaves + whole_leaves, reducer.leaf(x));
  }
}

}  // namespace tenfold::HWY_NAMESPACE
