// Merges and finishes stored states. These are plain loops, which the compiler vectorises.

namespace tenfold::HWY_NAMESPACE {

template <class State>
TENFOLD_INLINE auto& member(cpu::States states, int plane, int64_t lane) {
  using T = typename State::Item::Lane;
  return reinterpret_cast<T*>(states.data + plane * states.plane_bytes)[lane];
}

template <class State>
TENFOLD_INLINE State read_state(cpu::States states, int64_t lane) {
  State state;
  TENFOLD_UNROLL
  for (int i = 0; i < State::kSize; ++i) state[i].value = member<State>(states, i, lane);
  return state;
}

template <class Reducer>
void merge_states(const Recipe& recipe, cpu::States left, cpu::States right, int64_t count) {
  using State = OneState<Reducer>;
  const Reducer reducer(recipe);
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (int64_t lane = 0; lane < count; ++lane) {
    const State merged =
        reducer.merge(read_state<State>(left, lane), read_state<State>(right, lane));
    TENFOLD_UNROLL
    for (int i = 0; i < State::kSize; ++i) member<State>(left, i, lane) = merged[i].value;
  }
}

template <class Reducer>
void finish_states(const Recipe& recipe, cpu::States states, int64_t count, std::byte* values) {
  using State = OneState<Reducer>;
  const Reducer reducer(recipe);
  auto* __restrict to = reinterpret_cast<decltype(reducer.finish(State{}))*>(values);
  for (int64_t lane = 0; lane < count; ++lane) {
    to[lane] = reducer.finish(read_state<State>(states, lane));
  }
}

}  // namespace tenfold::HWY_NAMESPACE
