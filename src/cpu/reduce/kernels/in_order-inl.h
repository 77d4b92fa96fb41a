// The kernel that runs along one row and keeps the order, with whole vectors of any width.
//
// Its lanes are consecutive subtrees of the row. Two such vectors merge into one by pairing each
// even lane with the odd one after it, which is exactly the next level of the tree.

namespace tenfold::HWY_NAMESPACE {

// Stands in for the reducer when states are pushed.
template <class Reducer>
struct InPairs {
  template <int kFirst, class State>
  TENFOLD_INLINE static State side(const State& a, const State& b) {
    State state;
    TENFOLD_UNROLL
    for (int i = 0; i < State::kSize; ++i) state[i] = every_other<kFirst>(a[i], b[i]);
    return state;
  }

  template <class State>
  TENFOLD_INLINE State merge(const State& a, const State& b) const {
    return reducer.merge(side<0>(a, b), side<1>(a, b));
  }

  // For the first `count` lanes of the two. One that has no partner is carried as it is.
  template <class State>
  TENFOLD_INLINE State merge_some(const State& a, const State& b, int count) const {
    return select_each(first_lanes<typename State::Item>(count / 2), merge(a, b), side<0>(a, b));
  }

  const Reducer& reducer;
};

// With AVX-512, this kernel also takes the long rows of reducers that are limited by arithmetic.
// Each lane then enters this many leaves on a sheet.
inline constexpr int kDeepBatch = 16;

// The least length of such a row. The slower a leaf is, the less the joining of lanes matters.
template <class Loader>
constexpr int64_t in_order_length() {
  constexpr int64_t kBatch = kDeepBatch * Along<typename Loader::Reducer::Input>::kCount * kLeaf;
  constexpr bool kReadsFloat8 = sizeof(typename Loader::Format::Stored) == 1;
  if (!kOutrunsAcross || !(Loader::kFillsSheets || kReadsFloat8)) return INT64_MAX;
  return kFamily == Family::kLogSumExp ? kBatch / 2 : 8 * kBatch;
}

// A batch in which each lane has kDepth consecutive leaves.
template <class Format, class V, int kDepth = kQuickBatch>
struct BatchAlong {
  static constexpr bool kJoinsAsItLoads = kLoadsWholeLines;
  static constexpr int64_t kLeafBytes = kLeaf * sizeof(typename Format::Stored);

  TENFOLD_INLINE const std::byte* operator[](int lane) const {
    return from + lane * kDepth * kLeafBytes;
  }

  TENFOLD_INLINE auto operator()(int leaf) const {
    return load_across<Format, V, 1>(*this, leaf * kLeafBytes, kLeaf);
  }
  template <class Term>
  TENFOLD_INLINE Four<V> totals(Term term) const {
    return totals_across<Format, V>(term, *this, 0);
  }
  TENFOLD_INLINE auto half_products(int leaf) const {
    return half_products_across<Format, V>(*this, leaf * kLeafBytes);
  }

  const std::byte* from;
};

// A batch is read out of order, which the hardware cannot follow. This fetches kSteps steps, a deep
// batch ahead.
template <int64_t kStepBytes, int kSteps>
TENFOLD_INLINE void prefetch_in_order(const std::byte* from) {
  for (int64_t line = 0; line < kSteps * kStepBytes; line += cpu::kCacheLine) {
    __builtin_prefetch(from + kDeepBatch * kStepBytes + line);
  }
}

// The steps of a deep batch, for a sheet.
template <class Format, class V>
struct StepsInOrder {
  static constexpr bool kMayGoSideways = false;
  static constexpr int64_t kStepBytes = V::kCount * BatchAlong<Format, V>::kLeafBytes;

  TENFOLD_INLINE auto operator()(int64_t step) const {
    prefetch_in_order<kStepBytes, 1>(leaves.from + step * kStepBytes);
    return again(step);
  }
  TENFOLD_INLINE auto again(int64_t step) const { return leaves(static_cast<int>(step)); }

  BatchAlong<Format, V, kDeepBatch> leaves;
};

template <class Loader, class Steps>
TENFOLD_OUT_OF_LINE auto state_of_deep_batch(const Loader loader, const Steps steps,
                                             cpu::Pace& pace) {
  Sheet<typename Loader::Reducer, LanesOf<Steps>, kDeepBatch> sheet;
  fill_sheet(loader, sheet, kDeepBatch, steps, {}, pace);
  pace.review();
  return sheet.join(loader.reducer, kDeepBatch, 0);
}

// Leaves count their positions from 0. This puts the first lane's at `position`, and each further
// one so many leaves on.
template <class Reducer, class State>
TENFOLD_INLINE State placed(const Reducer& reducer, State state, int64_t position, int leaves) {
  using W = typename State::Item;
  if constexpr (requires { reducer.lanes_moved(state, state[0]); }) {
    return reducer.lanes_moved(state, W::splat(static_cast<double>(position)) +
                                          lane_numbers<W>() * W::splat(leaves * kLeaf));
  } else {
    return state;
  }
}

// The state of the first `count` elements of each of `leaves` leaves. Spare lanes repeat the last.
template <class Format, class Reducer>
TENFOLD_OUT_OF_LINE auto state_of_leaves(const Reducer reducer, const std::byte* from, int leaves,
                                         int count) {
  using V = Along<typename Reducer::Input>;
  const std::byte* rows[V::kCount];
  TENFOLD_UNROLL
  for (int i = 0; i < V::kCount; ++i) {
    rows[i] = from + std::min(i, leaves - 1) * BatchAlong<Format, V>::kLeafBytes;
  }
  return padded_state(reducer, load_across<Format, V, 1>(rows, 0, count), {0, count});
}

template <class Reducer, class Leaves>
TENFOLD_OUT_OF_LINE auto state_through_sheet(const Reducer reducer, const Leaves leaves,
                                             cpu::Pace& pace) {
  Sheet<Reducer, LanesOf<Leaves>, kColumnLines> sheet;
  sheet.clear();
  enter_copies(reducer, leaves, Entries<decltype(sheet)>{&sheet}, kQuickBatch, pace);
  pace.review();
  return sheet.join(reducer, kQuickBatch, 0);
}

template <class Loader, class Leaves>
TENFOLD_INLINE auto state_of_batch(const typename Loader::Reducer& reducer, const Leaves& leaves,
                                   cpu::Pace& pace) {
  if constexpr (Loader::kHasQuickBatch) {
    if (takes_quick_batches<Loader>(pace)) [[likely]] {
      typename Loader::Reducer::template State<LanesOf<Leaves>> state;
      if (reducer.try_batch(leaves, state)) [[likely]] {
        pace.took(kQuickBatch);
        return state;
      }
    }
  }
  return state_through_sheet(reducer, leaves, pace);
}

// The row's state, in the first lane.
template <class Loader>
TENFOLD_INLINE auto reduce_row_in_order(const Loader& loader, const std::byte* from,
                                        const cpu::Rows& work, int64_t position, cpu::Pace& pace) {
  using Format = typename Loader::Format;
  using V = Along<typename Loader::Reducer::Input>;
  using State = typename Loader::Reducer::template State<V>;
  constexpr int64_t kLeafBytes = BatchAlong<Format, V>::kLeafBytes;
  constexpr int64_t kStepBytes = V::kCount * kLeafBytes;
  constexpr int64_t kStep = V::kCount * kLeaf;
  const auto& reducer = loader.reducer;
  const int64_t length = work.length;
  const int64_t prefetch = work.prefetch;
  const std::byte* limit = work.operands[kInput].limit;
  const InPairs<typename Loader::Reducer> pairs{reducer};
  alignas(cpu::kCacheLine) std::byte levels[cpu::kInOrderLevels * sizeof(State)];
  const cpu::Stack stack{.bottom = {levels, sizeof(State) / State::kSize},
                         .level_bytes = sizeof(State)};

  // A step is a leaf for each lane.
  const int64_t steps = length / kStep;
  int64_t step = 0;
  if constexpr (kTakesBatches<Loader>) {
    while (step + kQuickBatch <= steps) {
      const std::byte* batch = from + step * kStepBytes;
      if constexpr (kOutrunsAcross) {
        if (batch_size<Loader, kDeepBatch>(step, steps, pace) == kDeepBatch) {
          const State state = state_of_deep_batch(loader, StepsInOrder<Format, V>{{batch}}, pace);
          push_batch(pairs, stack, levels, step, kDeepBatch,
                     placed(reducer, state, position + step * kStep, kDeepBatch));
          step += kDeepBatch;
          continue;
        }
      }
      if (prefetch != 0) prefetch_in_order<kStepBytes, kQuickBatch>(batch);
      push_batch(
          pairs, stack, levels, step, kQuickBatch,
          placed(reducer, state_of_batch<Loader>(reducer, BatchAlong<Format, V>{batch}, pace),
                 position + step * kStep, kQuickBatch));
      step += kQuickBatch;
    }
  }
  from += step * kStepBytes;
  for (; step < steps; ++step, from += kStepBytes) {
    push(pairs, stack, levels, step,
         placed(reducer, state_of_leaves<Format>(reducer, from, V::kCount, kLeaf),
                position + step * kStep, 1));
  }

  // What is left fills `lanes` lanes, of which the last may have a partial leaf.
  int lanes = static_cast<int>(length / kLeaf % V::kCount);
  State state{};
  if (lanes > 0) state = state_of_leaves<Format>(reducer, from, lanes, kLeaf);
  if (const int count = static_cast<int>(length % kLeaf); count > 0) {
    std::byte spare[kLeafBytes];
    from += lanes * kLeafBytes;
    if (cpu::room_before(limit, from) < kLeafBytes)
      from = cpu::copy_up_to(limit, from, spare, kLeafBytes);
    state = select_each(first_lanes<typename State::Item>(lanes++), state,
                        state_of_leaves<Format>(reducer, from, 1, count));
  }
  state = placed(reducer, state, position + steps * kStep, 1);
  // Climbs the rest of the tree, and takes in each level's subtrees on the way.
  const std::byte* level = levels;
  for (int64_t held = steps; held != 0 || lanes > 1; held >>= 1, level += sizeof(State)) {
    State left = state;
    if ((held & 1) != 0) {
      left = load_state<State>(level, stack.bottom.plane_bytes);
      lanes += V::kCount;
    }
    if (lanes > 1) state = pairs.merge_some(left, state, lanes);
    lanes = (lanes + 1) / 2;
  }
  return state;
}

template <class V>
TENFOLD_INLINE auto first_lane(V x) {
  if constexpr (V::kCount == 1) {
    return x;
  } else {
    return first_lane(x.lower());
  }
}

// Each row is a whole subtree, so the stack is empty, and gets the row's state as a single leaf.
template <class Loader>
void reduce_rows_in_order(const Recipe& recipe, const cpu::Rows& work, const cpu::Stack& stack) {
  const Loader loader(recipe);
  const cpu::Rows::Operand& input = work.operands[kInput];
  std::byte* lane = stack.bottom.data;
  cpu::Pace pace;
  for (int64_t repeat = 0; repeat < work.repeats; ++repeat) {
    for (int64_t row = 0; row < work.count; ++row, lane += sizeof(double)) {
      auto state = reduce_row_in_order(loader, input.rows[row] + input.offset + repeat * input.step,
                                       work, stack.position, pace);
      for (int i = 0; i < state.kSize; ++i)
        first_lane(state[i]).store(lane + i * stack.bottom.plane_bytes);
    }
  }
}

}  // namespace tenfold::HWY_NAMESPACE
