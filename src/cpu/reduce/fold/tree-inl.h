// The tree of core/order.h inside a kernel: a binary counter of states, kept on the stack.

namespace tenfold::HWY_NAMESPACE {

// Of one lane in one plane.
template <class Reducer>
inline constexpr int64_t kStateBytes = sizeof(typename OneState<Reducer>::Item);

template <class State>
TENFOLD_INLINE State load_state(const std::byte* from, int64_t plane_bytes) {
  State state;
  TENFOLD_UNROLL
  for (int i = 0; i < State::kSize; ++i) state[i] = State::Item::load(from + i * plane_bytes);
  return state;
}

// The states of the lower lanes, and of the upper ones.
template <class V, int kPlanes>
TENFOLD_INLINE auto halves_of(const Array<V, kPlanes>& state) {
  Array<Array<decltype(state[0].lower()), kPlanes>, 2> halves;
  TENFOLD_UNROLL
  for (int i = 0; i < kPlanes; ++i) {
    halves[0][i] = state[i].lower();
    halves[1][i] = state[i].upper();
  }
  return halves;
}

// Adds the state of the leaf with this number, for the lanes that begin at `level`.
template <class Reducer, class State>
TENFOLD_INLINE void push(const Reducer& reducer, const cpu::Stack& stack, std::byte* level,
                         int64_t leaf, State state) {
  for (; (leaf & 1) != 0; leaf >>= 1, level += stack.level_bytes) {
    state = reducer.merge(load_state<State>(level, stack.bottom.plane_bytes), state);
  }
  TENFOLD_UNROLL
  for (int i = 0; i < State::kSize; ++i) state[i].store(level + i * stack.bottom.plane_bytes);
}

// The same for a batch of leaves, which is a subtree.
template <class Reducer, class State>
TENFOLD_INLINE void push_batch(const Reducer& reducer, const cpu::Stack& stack, std::byte* lanes,
                               int64_t leaf, int count, State state) {
  const int level = std::countr_zero(static_cast<unsigned>(count));
  push(reducer, stack, lanes + level * stack.level_bytes, leaf >> level, state);
}

// The stack and the loop can cost as much as a leaf's arithmetic, so kernels take several leaves at
// a time where they can.
template <class Loader>
inline constexpr bool kTakesBatches = Loader::kHasQuickBatch || Loader::kFillsSheets;

template <class Loader>
TENFOLD_INLINE bool takes_quick_batches(const cpu::Pace& pace) {
  return Loader::kHasQuickBatch && pace.way() == Way::kPlain;
}

// How many of the leaves from `leaf` up to `end` to take now.
template <class Loader, int kLines>
TENFOLD_INLINE int batch_size(int64_t leaf, int64_t end, const cpu::Pace& pace) {
  if (!kTakesBatches<Loader> || leaf % kQuickBatch != 0 || leaf + kQuickBatch > end) return 1;
  if (takes_quick_batches<Loader>(pace)) return kQuickBatch;
  int count = kLines;
  while ((leaf & (count - 1)) != 0 || leaf + count > end) count /= 2;
  return count;
}

// Returns false if the batch needs a sheet.
template <class Loader, class Leaves>
TENFOLD_INLINE bool push_quick_batch(const Loader& loader, const cpu::Stack& stack,
                                     std::byte* lanes, int64_t leaf, int count,
                                     const Leaves& leaves, cpu::Pace& pace) {
  if constexpr (Loader::kHasQuickBatch) {
    if (count != kQuickBatch || !takes_quick_batches<Loader>(pace)) return false;
    typename Loader::Reducer::template State<LanesOf<Leaves>> state;
    if (loader.reducer.try_batch(leaves, state)) [[likely]] {
      push_batch(loader.reducer, stack, lanes, leaf, kQuickBatch, state);
      pace.took(kQuickBatch);
      return true;
    }
  }
  return false;
}

template <class Reducer, class Sheet>
TENFOLD_OUT_OF_LINE void push_sheet(const Reducer reducer, const cpu::Stack& stack,
                                    std::byte* lanes, int64_t leaf, int count, Sheet& sheet) {
  push_batch(reducer, stack, lanes, leaf, count,
             sheet.join(reducer, count, stack.position_of(leaf)));
}

template <class Loader, class Sheet, class Steps>
TENFOLD_INLINE void fill_sheet(const Loader& loader, Sheet& sheet, int count, const Steps& steps,
                               TallyLanes tally, cpu::Pace& pace) {
  bool is_full = false;
  if constexpr (!Loader::kSkips && !Steps::kMayGoSideways) {
    is_full = pace.is_steady() && try_enter_whole_sheet(loader.reducer, steps, sheet, count, pace);
  }
  if (!is_full) {
    sheet.clear();
    loader.enter(steps, Entries<Sheet>{&sheet}, count, tally, pace);
  }
  loader.close(sheet, count, tally);
}

template <class Loader, class Steps>
TENFOLD_OUT_OF_LINE void push_through_sheet(const Loader loader, const cpu::Stack& stack,
                                            std::byte* lanes, int64_t leaf, int count,
                                            const Steps& steps, TallyLanes tally, cpu::Pace& pace) {
  if constexpr (kTakesBatches<Loader>) {
    Sheet<typename Loader::Reducer, LanesOf<Steps>,
          Steps::kMayGoSideways ? kColumnLines : kRowLines>
        sheet;
    fill_sheet(loader, sheet, count, steps, tally, pace);
    push_sheet(loader.reducer, stack, lanes, leaf, count, sheet);
  }
}

}  // namespace tenfold::HWY_NAMESPACE
