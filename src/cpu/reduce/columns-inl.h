// The column kernel: a lane is an output, and a leaf is eight rows.

namespace tenfold::HWY_NAMESPACE {

template <class T>
using Along = Lanes<T, kVectorBytes / sizeof(T)>;

template <class Format, class Reducer>
void reduce_columns(const Recipe& recipe, const cpu::Columns& columns, const cpu::Stack& target) {
  using V = Along<typename Reducer::Input>;
  constexpr int kParts = Reducer::kParts;
  constexpr int kElementBytes = sizeof(typename Format::Stored) * kParts;
  constexpr int kStepBytes = V::kCount * kElementBytes;
  // Copies, which stores to the stack cannot alias.
  const Reducer reducer(recipe);
  const cpu::Columns work = columns;
  const cpu::Stack stack = target;

  int64_t leaf = stack.leaves;
  for (int64_t row = 0; row < work.rows; row += kLeaf, ++leaf) {
    const int count = static_cast<int>(std::min<int64_t>(kLeaf, work.rows - row));
    // In this order, the spare lanes of a segment's last vector are overwritten by the next one.
    for (int64_t segment = 0; segment < work.segment_count; ++segment) {
      const std::byte* rows[kLeaf];
      for (int k = 0; k < kLeaf; ++k) {
        rows[k] = work.segments[segment] + work.row_offsets[row + std::min(k, count - 1)];
      }
      for (int64_t column = 0; column < work.width; column += V::kCount) {
        const int64_t offset = column * kElementBytes;
        if (work.prefetch != 0 && (kStepBytes >= cpu::kCacheLine || offset % cpu::kCacheLine == 0)) {
          for (const std::byte* start : rows) __builtin_prefetch(start + offset + work.prefetch);
        }
        Leaf<V, kParts> x;
        if (column + V::kCount <= work.width) [[likely]] {
          x = load_down<Format, V, kParts>(rows, offset);
        } else {
          Array<std::byte, kStepBytes> spare[kLeaf];
          const std::byte* ends[kLeaf];
          for (int k = 0; k < kLeaf; ++k) ends[k] = readable(rows[k] + offset, work.limit, spare[k]);
          x = load_down<Format, V, kParts>(ends, 0);
        }
        if (count < kLeaf) pad_leaf<Reducer, V>(reducer, x, count);
        push(reducer, stack, segment * work.width + column, leaf, reducer.leaf(x));
      }
    }
  }
}

}  // namespace tenfold::HWY_NAMESPACE
