// Merges and finishes stored states. These are plain loops, which the compiler vectorises.

namespace tenfold::HWY_NAMESPACE {

template <class State>
TENFOLD_INLINE State read_state(cpu::States states, int64_t lane) {
  State state;
  TENFOLD_UNROLL
  for (int i = 0; i < State::kSize; ++i) {
    state[i].value = states.plane<typename State::Item::Lane>(i)[lane];
  }
  return state;
}

template <class State>
TENFOLD_INLINE void write_state(cpu::States states, int64_t lane, State state) {
  TENFOLD_UNROLL
  for (int i = 0; i < State::kSize; ++i) {
    states.plane<typename State::Item::Lane>(i)[lane] = state[i].value;
  }
}

template <class Reducer>
void merge_states(const Recipe& recipe, cpu::States left, cpu::States right, int64_t count) {
  using State = OneState<Reducer>;
  const Reducer reducer(recipe);
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (int64_t lane = 0; lane < count; ++lane) {
    write_state(left, lane,
                reducer.merge(read_state<State>(left, lane), read_state<State>(right, lane)));
  }
}

template <class Reducer>
void merge_pairs(const Recipe& recipe, cpu::States to, cpu::States from, int64_t count) {
  using State = OneState<Reducer>;
  const Reducer reducer(recipe);
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (int64_t lane = 0; lane < count; ++lane) {
    write_state(
        to, lane,
        reducer.merge(read_state<State>(from, 2 * lane), read_state<State>(from, 2 * lane + 1)));
  }
}

template <class Reducer>
void move_states(const Recipe& recipe, cpu::States states, int64_t count, int64_t distance) {
  const Reducer reducer(recipe);
  for (int64_t lane = 0; lane < count; ++lane) {
    write_state(states, lane, reducer.moved(read_state<OneState<Reducer>>(states, lane), distance));
  }
}

template <class Reducer, Field kField>
void finish_states(const Recipe& recipe, cpu::States states, cpu::Tallies tallies, int64_t count,
                   std::byte* __restrict values) {
  using State = OneState<Reducer>;
  const Reducer reducer(recipe);
  auto* to = reinterpret_cast<decltype(reducer.finish(FieldTag<kField>{}, State{}, {}))*>(values);
  const int64_t length = recipe.length;
  const auto finish = [&](int64_t lane, Tally tally) __attribute__((always_inline)) {
    to[lane] = reducer.finish(FieldTag<kField>{}, read_state<State>(states, lane), tally);
  };
  if (tallies.kept == nullptr) {
    for (int64_t lane = 0; lane < count; ++lane)
      finish(lane, {.length = length, .kept = static_cast<double>(length), .first = 0});
    return;
  }
  for (int64_t lane = 0; lane < count; ++lane) {
    finish(
        lane,
        {.length = length == cpu::kAsKept ? static_cast<int64_t>(tallies.kept[lane]) : length,
         .kept = tallies.kept[lane],
         .first = kField == Field::kIndex && tallies.first != nullptr ? tallies.first[lane] : 0});
  }
}

}  // namespace tenfold::HWY_NAMESPACE
