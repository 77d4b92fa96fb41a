// The column kernel: a lane is an output, and a leaf is eight rows.

namespace tenfold::HWY_NAMESPACE {

template <class T>
using Along = Lanes<T, kVectorBytes / sizeof(T)>;

template <class Format, class Reducer>
void reduce_columns(const Recipe& recipe, const cpu::Columns& work, const cpu::Stack& target) {
  using V = Along<typename Reducer::Input>;
  constexpr int kParts = Reducer::kParts;
  constexpr int64_t kStepBytes = V::kCount * sizeof(typename Format::Stored) * kParts;
  // Copies, which stores to the stack cannot alias.
  const Reducer reducer(recipe);
  const cpu::Stack stack = target;
  const std::array<int64_t, kLeaf> offsets = work.row_offsets;

  const int count = static_cast<int>(std::min<int64_t>(kLeaf, work.rows));
  const int64_t row_bytes = (work.width + V::kCount - 1) / V::kCount * kStepBytes;
  const int64_t furthest = *std::max_element(offsets.begin(), offsets.end());
  const int64_t prefetch_step = work.prefetch != 0 ? kLeaf * kStepBytes : 0;
  int64_t start = 0;
  for (int64_t leaf = stack.leaves, rest = work.rows; rest > 0; ++leaf, rest -= kLeaf) {
    // In this order, the spare lanes of a segment's last vector are overwritten by the next one.
    for (int64_t segment = 0; segment < work.segment_count; ++segment) {
      const std::byte* from = work.segments[segment] + start;
      const bool at_edge = cpu::room_before(work.limit, from + furthest) < static_cast<uintptr_t>(row_bytes);
      const std::byte* const end = from + row_bytes - (at_edge ? kStepBytes : 0);
      const std::byte* ahead = from + offsets[0] + work.prefetch;
      std::byte* lanes = stack.bottom.data + segment * work.width * kStateBytes<Reducer>;
      for (; from != end; from += kStepBytes, lanes += V::kCount * kStateBytes<Reducer>) {
        for (int64_t line = 0; line < kLeaf * kStepBytes; line += cpu::kCacheLine) {
          __builtin_prefetch(ahead + line);
        }
        ahead += prefetch_step;
        auto x = load_down<Format, V, kParts>(from, offsets);
        if (count < kLeaf) [[unlikely]] {
          pad_leaf<Reducer, V>(reducer, x, count);
        }
        push(reducer, stack, lanes, leaf, reducer.leaf(x));
      }
      if (at_edge) [[unlikely]] {
        cpu::columns_at_edge(reduce_columns<Format, Reducer>, recipe, work, from, kStepBytes,
                             target.at(lanes - stack.bottom.data, leaf));
      }
    }
    start += work.leaf_step;
  }
}

}  // namespace tenfold::HWY_NAMESPACE
