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

// The stack and the loop can cost as much as a leaf's arithmetic, so kernels take several leaves at
// a time where they can. This is how many of those from `leaf` up to `end` to take now.
template <class Loader>
TENFOLD_INLINE int batch_size(int64_t leaf, int64_t end) {
  constexpr int kBatch = Loader::kBatch;
  if constexpr (kBatch > 1) {
    if (leaf % kBatch == 0 && leaf + kBatch <= end) return kBatch;
    if (leaf % 4 == 0 && leaf + 4 <= end) return 4;
  }
  return 1;
}

// Returns false if the leaves must be taken one at a time.
template <class Loader, class Leaves>
TENFOLD_INLINE bool push_batch(const Loader& loader, const cpu::Stack& stack, std::byte* lanes,
                               int64_t leaf, int count, const Leaves& leaves, TallyLanes tally) {
  if constexpr (Loader::kBatch > 1) {
    typename Loader::Reducer::template State<LanesOf<Leaves>> state;
    if (loader.try_batch(leaves, {stack.position_of(leaf), count * kLeaf}, tally, state))
        [[likely]] {
      const int level = count == 4 ? 2 : 4;
      push(loader.reducer, stack, lanes + level * stack.level_bytes, leaf >> level, state);
      return true;
    }
  }
  return false;
}

}  // namespace tenfold::HWY_NAMESPACE
