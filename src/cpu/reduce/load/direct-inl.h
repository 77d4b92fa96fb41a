// The loader that gives a reducer every element, as it lies in memory.
//
// A kernel is a template over its loader. It moves one of the loader's two cursors through the
// work, and asks the loader for the state of the leaf at the cursor:
//
//   Reducer, reducer   what the leaves are for
//   Down               the cursor whose lanes are columns
//   Transposed<V>      the cursor whose lanes are rows
//   kSkips             whether it skips elements, and counts the others in `tally`
//   state(leaves, place, tally)
//   kBatch             the most leaves that it can take at once: 1, 4 or 16
//   try_batch(leaves, place, tally, state)    for 4 or kBatch whole leaves; it may decline

namespace tenfold::HWY_NAMESPACE {

// Where a loader that skips should count a leaf: `count` lanes from `lane`, or a whole vector.
struct TallyLanes {
  cpu::Tallies tallies;
  int64_t lane;
  int64_t count = cpu::kMaxLanes;
};

template <class Format, class Lanes, int kParts>
struct LeavesDown {
  using V = Lanes;
  static constexpr int64_t kStepBytes = V::kCount * kParts * sizeof(typename Format::Stored);

  TENFOLD_INLINE explicit LeavesDown(const cpu::Columns& work)
      : offsets(work.operands[kInput].row_offsets), leaf_step(work.operands[kInput].leaf_step) {}

  TENFOLD_INLINE void seek(const cpu::Columns& work, int64_t segment, int64_t leaf) {
    from = work.operands[kInput].segments[segment] + leaf * leaf_step;
  }
  TENFOLD_INLINE void next() { from += kStepBytes; }

  TENFOLD_INLINE bool would_cross_limit(const cpu::Columns& work, int64_t vectors) const {
    const cpu::Columns::Operand& input = work.operands[kInput];
    return cpu::room_before(input.limit, from + input.furthest) <
           static_cast<uintptr_t>(vectors * kStepBytes);
  }

  TENFOLD_INLINE auto operator()(int leaf) const {
    const std::byte* first = from + leaf * leaf_step;
    asm("" : "+r"(first));  // or the compiler works out 32 offsets, and has to keep them in memory
    return load_down<Format, V, kParts>(first, offsets);
  }
  TENFOLD_INLINE auto again(int leaf) const { return (*this)(leaf); }
  TENFOLD_INLINE auto elements(int leaf, int /*count*/) const { return (*this)(leaf); }

  template <class Term>
  TENFOLD_INLINE V sum(Term term, int leaf) const {
    return pairwise(Add{}, term, (*this)(leaf));
  }

  // What lies `step` bytes on in each row, once for each cache line.
  TENFOLD_INLINE void prefetch(int64_t step) const {
    if (reinterpret_cast<uintptr_t>(from) % cpu::kCacheLine >= kStepBytes) return;
    TENFOLD_UNROLL
    for (int k = 0; k < kLeaf; ++k) __builtin_prefetch(from + step + offsets[k], 0, 2);
  }

  std::array<int64_t, kLeaf> offsets;
  int64_t leaf_step;
  const std::byte* from = nullptr;
};

// How many repeats can load `bytes` at `offset` in each of these rows, up to `most`.
TENFOLD_INLINE int64_t repeats_with_room(const cpu::Rows::Operand& operand, int64_t first_row,
                                         int rows, int64_t offset, uintptr_t bytes, int64_t most) {
  uintptr_t room = UINTPTR_MAX;
  for (int i = 0; i < rows; ++i) {
    room = std::min(room, cpu::room_before(operand.limit, operand.rows[first_row + i] + offset));
  }
  return cpu::steps_within(room, bytes, operand.step, most);
}

template <class Format, class Lanes, int kParts>
struct LeavesAcross {
  using V = Lanes;
  static constexpr int kLeafBytes = kLeaf * kParts * sizeof(typename Format::Stored);

  TENFOLD_INLINE explicit LeavesAcross(const cpu::Rows& work, int64_t first_row)
      : offset(work.operands[kInput].offset),
        step(work.operands[kInput].step),
        distance(work.prefetch) {
    TENFOLD_UNROLL
    for (int i = 0; i < V::kCount; ++i) rows[i] = work.operands[kInput].rows[first_row + i];
  }

  TENFOLD_INLINE void seek(const cpu::Rows& work, int64_t repeat, int64_t leaf) {
    offset = work.operands[kInput].offset + repeat * work.operands[kInput].step + leaf * kLeafBytes;
  }
  TENFOLD_INLINE void advance(int leaves) { offset += leaves * kLeafBytes; }
  TENFOLD_INLINE void next_repeat() { offset += step; }

  TENFOLD_INLINE int64_t repeats_within_limit(const cpu::Rows& work, int64_t first_row,
                                              int64_t most) const {
    return repeats_with_room(work.operands[kInput], first_row, V::kCount, offset, kLeafBytes, most);
  }

  // The leaves of a batch. Between them, they prefetch a line for each line that they read.
  TENFOLD_INLINE auto operator()(int leaf) const {
    prefetch_share(leaf);
    return again(leaf);
  }
  TENFOLD_INLINE auto again(int leaf) const { return elements(leaf, kLeaf); }
  TENFOLD_INLINE auto elements(int leaf, int count) const {
    return load_across<Format, V, kParts>(rows, offset + leaf * kLeafBytes, count);
  }

  template <class Term>
  TENFOLD_INLINE V sum(Term term, int leaf) const {
    prefetch_share(leaf);
    return sum_across<Format, V>(term, rows, offset + leaf * kLeafBytes);
  }

  TENFOLD_INLINE void prefetch_share(int leaf) const {
    constexpr int kLeavesPerLine = std::clamp<int>(cpu::kCacheLine / kLeafBytes, 1, 4);
    TENFOLD_UNROLL
    for (int i = 0; i < V::kCount; ++i) {
      if (i % kLeavesPerLine != leaf % kLeavesPerLine) continue;
      __builtin_prefetch(rows[i] + offset + leaf * kLeafBytes + distance);
    }
  }

  // Outside a batch: prefetches for all rows, whenever `bytes` more take them to a new line.
  TENFOLD_INLINE void prefetch(int64_t bytes) const {
    if ((offset & (cpu::kCacheLine - 1)) < bytes) prefetch_rows(1);
  }

  TENFOLD_INLINE void prefetch_rows(int64_t bytes) const {
    for (int64_t line = 0; line < bytes && distance != 0; line += cpu::kCacheLine) {
      TENFOLD_UNROLL
      for (int i = 0; i < V::kCount; ++i) __builtin_prefetch(rows[i] + offset + distance + line);
    }
  }

  TENFOLD_INLINE void prefetch_compact(int64_t bytes) const {
    for (int64_t ahead = 0; ahead < bytes; ahead += 4 * cpu::kCacheLine) {
      prefetch_next_window<4 * cpu::kCacheLine>(
          reinterpret_cast<uintptr_t>(rows[0] + offset + ahead));
    }
  }

  const std::byte* rows[V::kCount];
  int64_t offset;
  int64_t step;
  int64_t distance;
};

// The state of a leaf whose elements past the place's count may hold anything.
template <class Reducer, class V, int kCount>
TENFOLD_INLINE auto padded_state(const Reducer& reducer, Array<V, kCount> x, Place place) {
  if (place.count < kLeaf) pad_leaf<Reducer, V>(reducer, x, place.count);
  return leaf_state(reducer, x, place);
}

template <class TheFormat, class TheReducer>
struct DirectLoader {
  using Format = TheFormat;
  using Reducer = TheReducer;
  using Down = LeavesDown<Format, Along<typename Reducer::Input>, Reducer::kParts>;
  template <class V>
  using Transposed = LeavesAcross<Format, V, Reducer::kParts>;
  static constexpr bool kSkips = false;
  static constexpr int kBatch = [] {
    if constexpr (Reducer::kParts == 1 && requires { Reducer::kBatch; }) return Reducer::kBatch;
    return 1;
  }();

  TENFOLD_INLINE explicit DirectLoader(const Recipe& recipe) : reducer(recipe) {}

  template <class Leaves>
  TENFOLD_INLINE auto state(const Leaves& leaves, Place place, TallyLanes /*tally*/) const {
    return padded_state(reducer, leaves.elements(0, place.count), place);
  }

  template <class Leaves, class State>
  TENFOLD_INLINE bool try_batch(const Leaves& leaves, Place batch, TallyLanes /*tally*/,
                                State& state) const {
    return reducer.try_batch(leaves, batch.count / kLeaf, batch.position, state);
  }

  Reducer reducer;
};

}  // namespace tenfold::HWY_NAMESPACE
