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
//   kHasQuickBatch     whether the reducer's try_batch can read from its cursors
//   kFillsSheets       whether all batches go to a sheet, and not just those that are declined
//   enter(steps, entries, count, tally, pace)   puts whole leaves on sheets; see fold/sheet-inl.h
//   close(sheet, lines, tally)                  comes once a sheet is full

namespace tenfold::HWY_NAMESPACE {

// Where a loader that skips should count a leaf: `count` lanes from `lane`, or a whole vector.
struct TallyLanes {
  TallyLanes from(int64_t lanes) const { return {tallies, lane + lanes, count - lanes}; }

  cpu::Tallies tallies;
  int64_t lane;
  int64_t count = cpu::kMaxLanes;
};

// A leaf of columns, counted from a cursor.
struct Spot {
  int64_t leaf;
  int64_t vector;
};

template <class Format, class Lanes, int kParts>
struct LeavesDown {
  using V = Lanes;
  static constexpr bool kJoinsAsItLoads = false;
  static constexpr int64_t kStepBytes = V::kCount * kParts * sizeof(typename Format::Stored);

  TENFOLD_INLINE explicit LeavesDown(const cpu::Columns& work)
      : offsets(work.operands[kInput].row_offsets), leaf_step(work.operands[kInput].leaf_step) {}

  TENFOLD_INLINE void seek(const cpu::Columns& work, int64_t segment, int64_t leaf) {
    from = work.operands[kInput].segments[segment] + leaf * leaf_step;
  }
  TENFOLD_INLINE void next(int64_t vectors = 1) { from += vectors * kStepBytes; }

  TENFOLD_INLINE bool would_cross_limit(const cpu::Columns& work, int64_t vectors) const {
    const cpu::Columns::Operand& input = work.operands[kInput];
    return cpu::room_before(input.limit, from + input.furthest) <
           static_cast<uintptr_t>(vectors * kStepBytes);
  }

  TENFOLD_INLINE const std::byte* address(Spot spot) const {
    return from + spot.leaf * leaf_step + spot.vector * kStepBytes;
  }

  TENFOLD_INLINE auto elements(Spot spot, int /*count*/) const {
    const std::byte* first = address(spot);
    asm("" : "+r"(first));  // or the compiler works out 32 offsets, and has to keep them in memory
    return load_down<Format, V, kParts>(first, offsets);
  }
  TENFOLD_INLINE auto elements(int leaf, int count) const { return elements({leaf, 0}, count); }
  TENFOLD_INLINE auto operator()(int leaf) const { return elements(leaf, kLeaf); }

  template <class Term>
  TENFOLD_INLINE Four<V> totals(Term term) const {
    return {pairwise(Add{}, term, (*this)(0)), pairwise(Add{}, term, (*this)(1)),
            pairwise(Add{}, term, (*this)(2)), pairwise(Add{}, term, (*this)(3))};
  }

  // What lies `step` bytes on in each row, once for each cache line. It goes to the second level of
  // the cache, unless it is needed at once.
  template <bool kIsNear = false>
  TENFOLD_INLINE void prefetch(int64_t step, Spot spot = {}) const {
    const std::byte* first = address(spot);
    if (reinterpret_cast<uintptr_t>(first) % cpu::kCacheLine >= kStepBytes) return;
    first += step;
    asm("" : "+r"(first));
    TENFOLD_UNROLL
    for (int k = 0; k < kLeaf; ++k) __builtin_prefetch(first + offsets[k], 0, kIsNear ? 3 : 2);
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
  static constexpr bool kJoinsAsItLoads = kLoadsWholeLines;
  static constexpr int kLeafBytes = kLeaf * kParts * sizeof(typename Format::Stored);

  TENFOLD_INLINE explicit LeavesAcross(const cpu::Rows& work, int64_t first_row)
      : listed(work.operands[kInput].rows + first_row),
        offset(work.operands[kInput].offset),
        step(work.operands[kInput].step),
        distance(work.prefetch) {
    TENFOLD_UNROLL
    for (int i = 0; i < V::kCount; ++i) rows[i] = listed[i];
    if (work.in_one_stream) next_rows = stream_after(listed, offset, distance);
  }

  // Where prefetch_next_rows() counts from, for rows that begin at `start`.
  TENFOLD_INLINE static uintptr_t stream_after(const std::byte* const* list, int64_t start,
                                               int64_t least_lead) {
    const int64_t lead = std::max<int64_t>(V::kCount * (list[1] - list[0]), least_lead);
    return reinterpret_cast<uintptr_t>(list[0]) + start + lead - V::kCount * start;
  }

  // Keeps the compiler from moving each row along in a loop, and running out of registers.
  TENFOLD_INLINE void hide_offset() { asm("" : "+r"(offset)); }

  TENFOLD_INLINE void seek(const cpu::Rows& work, int64_t repeat, int64_t leaf) {
    offset = work.operands[kInput].offset + repeat * work.operands[kInput].step + leaf * kLeafBytes;
  }
  TENFOLD_INLINE void advance(int leaves) { offset += leaves * kLeafBytes; }
  TENFOLD_INLINE void next_repeat() { offset += step; }

  TENFOLD_INLINE int64_t repeats_within_limit(const cpu::Rows& work, int64_t first_row,
                                              int64_t most) const {
    return repeats_with_room(work.operands[kInput], first_row, V::kCount, offset, kLeafBytes, most);
  }

  TENFOLD_INLINE auto operator()(int leaf) const { return elements(leaf, kLeaf); }
  TENFOLD_INLINE auto elements(int64_t leaf, int count) const {
    return load_across<Format, V, kParts>(rows, offset + leaf * kLeafBytes, count);
  }

  template <class Term>
  TENFOLD_INLINE Four<V> totals(Term term) const {
    return totals_across<Format, V>(term, rows, offset);
  }
  TENFOLD_INLINE auto half_products(int leaf) const {
    return half_products_across<Format, V>(rows, offset + leaf * kLeafBytes);
  }

  // In one stream, rows lie back to back. While the cursor moves kBytes on from `at` in each of
  // its own, as much of the next ones is fetched, in the order of memory.
  template <int64_t kBytes>
  TENFOLD_INLINE void prefetch_next_rows(int64_t at) const {
    prefetch_twice<V::kCount * kBytes>(next_rows, V::kCount * at);
  }

  TENFOLD_INLINE void prefetch_batch() const {
    if (next_rows != 0) return prefetch_next_rows<kQuickBatch * kLeafBytes>(offset);
    TENFOLD_UNROLL
    for (int line = 0; line < kQuickBatch * kLeafBytes; line += cpu::kCacheLine) {
      TENFOLD_UNROLL
      for (int i = 0; i < V::kCount; ++i) __builtin_prefetch(rows[i] + offset + distance + line);
    }
  }

  // The rows take turns, and each prefetches for as many steps as there are rows.
  template <int kLeaves = 1>
  TENFOLD_INLINE void prefetch_step(int64_t leaf, int64_t lead = 0) const {
    constexpr uint64_t kStepBytes = kLeaves * kLeafBytes;
    const auto at = static_cast<uint64_t>(offset + leaf * kLeafBytes);
    if (next_rows != 0) return prefetch_next_rows<kStepBytes>(static_cast<int64_t>(at));
    const std::byte* from =
        listed[cpu::stream_in_turn(at / kStepBytes % V::kCount)] + at + distance + lead;
    TENFOLD_UNROLL
    for (uint64_t line = 0; line < V::kCount * kStepBytes; line += cpu::kCacheLine)
      __builtin_prefetch(from + line);
  }

  // Outside a batch: prefetches for all rows, whenever `bytes` more take them to a new line.
  TENFOLD_INLINE void prefetch(int64_t bytes) const {
    if (next_rows != 0) return prefetch_next_rows<kLeafBytes>(offset);
    if ((offset & (cpu::kCacheLine - 1)) < bytes) prefetch_rows(0, 1);
  }

  TENFOLD_INLINE void prefetch_rows(int64_t first, int64_t bytes) const {
    for (int64_t line = first; line < first + bytes && distance != 0; line += cpu::kCacheLine) {
      TENFOLD_UNROLL
      for (int i = 0; i < V::kCount; ++i) __builtin_prefetch(rows[i] + offset + distance + line);
    }
  }

  TENFOLD_INLINE void prefetch_compact(int64_t bytes) const {
    for (int64_t ahead = 0; ahead < bytes; ahead += 4 * cpu::kCacheLine) {
      prefetch_stream<4 * cpu::kCacheLine>(reinterpret_cast<uintptr_t>(rows[0] + offset + ahead));
    }
  }

  const std::byte* const* listed;
  const std::byte* rows[V::kCount];  // a copy that can stay in registers
  int64_t offset;
  int64_t step;
  int64_t distance;
  uintptr_t next_rows = 0;  // 0 unless the rows are in one stream
};

// A run of whole leaves, for a sheet: steps(i) loads one, and prefetches as much as it reads.
// steps.reach(i) only prefetches, and says where the leaf is for steps.leaves.

// Along the rows of a Transposed cursor.
template <class Leaves>
struct StepsAlong {
  static constexpr bool kMayGoSideways = false;

  TENFOLD_INLINE int64_t reach(int64_t step) const {
    leaves.prefetch_step(step);
    return step;
  }
  TENFOLD_INLINE auto operator()(int64_t step) const { return leaves.elements(reach(step), kLeaf); }
  TENFOLD_INLINE auto again(int64_t step) const { return leaves.elements(step, kLeaf); }
  TENFOLD_INLINE auto without_flags() const { return StepsAlong<typename Leaves::Base>{leaves}; }

  Leaves leaves;
};

// The same with twice the lanes, for the widest vectors. The upper ones are `half` leaves further
// on.
template <class Format, class Leaves>
struct StepsInHalves {
  using V = Along<typename Leaves::V::Lane>;
  static constexpr bool kMayGoSideways = false;

  struct List {
    TENFOLD_INLINE const std::byte* operator[](int lane) const {
      return leaves.rows[lane % Leaves::V::kCount] + offsets[lane / Leaves::V::kCount];
    }
    const Leaves& leaves;
    int64_t offsets[2];
  };

  TENFOLD_INLINE auto operator()(int64_t step) const {
    leaves.template prefetch_step<2>(2 * step, half * Leaves::kLeafBytes);
    return again(step);
  }
  TENFOLD_INLINE auto again(int64_t step) const {
    int64_t first = leaves.offset + step * Leaves::kLeafBytes;
    int64_t second = first + half * Leaves::kLeafBytes;
    asm("" : "+r"(first), "+r"(second));  // or each lane gets an address that is kept in memory
    return load_across<Format, V, 1>(List{leaves, {first, second}}, 0, kLeaf);
  }

  const Leaves& leaves;  // a copy would take as long as a short row does
  int64_t half;
};

// From one leaf of a Down cursor to those below it, or to those beside it.
template <class Leaves>
struct StepsOfColumns {
  static constexpr bool kMayGoSideways = true;
  static constexpr int64_t kBytes = kLeaf * Leaves::kStepBytes;

  TENFOLD_INLINE Spot spot_of(int64_t step) const {
    return {.leaf = sideways ? leaf : step, .vector = sideways ? step : 0};
  }

  TENFOLD_INLINE Spot reach(int64_t step) const {
    const Spot spot = spot_of(step);
    if (window != 0) {
      prefetch_stream<kBytes>(window + step * kBytes);
    } else if (ahead != 0) {
      leaves.prefetch(ahead, spot);
    }
    return spot;
  }
  TENFOLD_INLINE auto operator()(int64_t step) const { return leaves.elements(reach(step), kLeaf); }
  TENFOLD_INLINE auto again(int64_t step) const { return leaves.elements(spot_of(step), kLeaf); }
  TENFOLD_INLINE auto without_flags() const {
    return StepsOfColumns<typename Leaves::Base>{leaves, sideways, leaf, ahead, window};
  }

  Leaves leaves;
  bool sideways = false;
  int leaf = 0;          // if sideways
  int64_t ahead = 0;     // from a leaf to one that will soon be needed, or 0
  uintptr_t window = 0;  // how far it has come through rows that lie back to back, or 0
};

// The state of a leaf whose elements past the place's count may hold anything.
template <class Reducer, class V, int kCount>
TENFOLD_INLINE auto padded_state(const Reducer& reducer, Array<V, kCount> x, Place place) {
  if (place.count < kLeaf) pad_leaf<Reducer, V>(reducer, x, place.count);
  return leaf_state(reducer, x, place);
}

// Whether merging two states takes nearly as long as making one.
constexpr bool is_costly(Family family) {
  return family == Family::kMoments || family == Family::kStats || family == Family::kLogSumExp;
}

template <class TheFormat, class TheReducer>
struct DirectLoader {
  using Format = TheFormat;
  using Reducer = TheReducer;
  using Down = LeavesDown<Format, Along<typename Reducer::Input>, Reducer::kParts>;
  template <class V>
  using Transposed = LeavesAcross<Format, V, Reducer::kParts>;
  static constexpr bool kSkips = false;
  static constexpr bool kHasQuickBatch =
      Reducer::kParts == 1 &&
      requires(Reducer own, Down down, typename Reducer::template State<typename Down::V> state) {
    own.try_batch(down, state);
  };
  static constexpr bool kFillsSheets = is_costly(kFamily);

  TENFOLD_INLINE explicit DirectLoader(const Recipe& recipe) : reducer(recipe) {}
  TENFOLD_INLINE explicit DirectLoader(const Reducer& given) : reducer(given) {}

  template <class Leaves>
  TENFOLD_INLINE auto state(const Leaves& leaves, Place place, TallyLanes /*tally*/) const {
    return padded_state(reducer, leaves.elements(0, place.count), place);
  }

  template <class Steps, class Sheet>
  TENFOLD_INLINE void enter(const Steps& steps, Entries<Sheet> entries, int count,
                            TallyLanes /*tally*/, cpu::Pace& pace) const {
    if constexpr (Sheet::kWays.size() > 1) {
      enter_in_place(reducer, steps, entries, count, pace);
    } else {
      enter_copies(reducer, steps, entries, count, pace);
    }
  }

  template <class Sheet>
  void close(const Sheet& /*sheet*/, int /*lines*/, TallyLanes /*tally*/) const {}

  Reducer reducer;
};

}  // namespace tenfold::HWY_NAMESPACE
