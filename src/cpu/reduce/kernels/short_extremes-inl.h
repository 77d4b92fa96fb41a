// The kernel for the extremes of short rows. Vectors run along each row, and may overlap, since an
// element that comes twice changes no extreme. The rows then share the work of merging their lanes.

namespace tenfold::HWY_NAMESPACE {

// Of kLoads vectors: half of them from `front` on, and half up to `end`.
template <class V, int kLoads, class Reducer>
TENFOLD_INLINE auto state_of_ends(const Reducer& reducer, const std::byte* front,
                                  const std::byte* end) {
  Leaf<V> x;
  TENFOLD_UNROLL
  for (int k = 0; k < kLeaf; ++k) {
    const std::byte* from = k < kLoads / 2 ? front : end - kLoads * sizeof(V);
    x[k] = k < kLoads ? V::load(from + k * sizeof(V)) : x[k - kLoads];
  }
  return reducer.leaf(x);
}

template <size_t kBytes>
TENFOLD_INLINE void prefetch_for_row(const std::byte* from, const cpu::Rows& work) {
  if (work.in_one_stream)
    return prefetch_twice<kBytes>(reinterpret_cast<uintptr_t>(from), work.prefetch);
  for (size_t line = 0; line < kBytes && work.prefetch != 0; line += cpu::kCacheLine)
    __builtin_prefetch(from + work.prefetch + line);
}

// The loads cover the row from both ends. If kLoads is a whole leaf, the row may be longer than
// that, and its middle is read in a loop.
template <class V, int kLoads, class Reducer>
TENFOLD_INLINE auto state_of_short_row(const Reducer& reducer, const std::byte* from, int64_t bytes,
                                       const cpu::Rows& work) {
  constexpr int64_t kHalf = kLoads / 2 * sizeof(V);
  const std::byte* end = from + bytes;
  prefetch_for_row<2 * kHalf>(from, work);
  auto state = state_of_ends<V, kLoads>(reducer, from, end);
  if constexpr (kLoads == kLeaf) {
    for (from += kHalf, end -= kHalf; from < end; from += kHalf) {
      prefetch_for_row<kHalf>(from + kHalf, work);
      state = reducer.merge(state, state_of_ends<V, kLoads / 2>(reducer, from, from + kHalf));
    }
  }
  return state;
}

// Merges the two blocks of a into the first block of the result, and those of b into the second.
template <class Reducer, class State>
TENFOLD_INLINE State merge_blocks(const Reducer& reducer, State a, State b) {
  const typename State::Item::Tag d;
  TENFOLD_UNROLL
  for (int i = 0; i < State::kSize; ++i) {
    const auto crossed = hn::ConcatLowerUpper(d, b[i].raw, a[i].raw);
    a[i].raw = hn::ConcatUpperLower(d, b[i].raw, a[i].raw);
    b[i].raw = crossed;
  }
  return reducer.merge(a, b);
}

// In each block, merges all the lanes of states[i] into lane i of the result.
template <class Reducer, class State, int kCount>
TENFOLD_INLINE State merge_within_blocks(const Reducer& reducer, Array<State, kCount>& states) {
  const typename State::Item::Tag d;
  TENFOLD_UNROLL
  for (int half = kCount / 2; half > 0; half /= 2) {
    TENFOLD_UNROLL
    for (int row = 0; row < half; ++row) {
      State lower;
      State upper;
      TENFOLD_UNROLL
      for (int i = 0; i < State::kSize; ++i) {
        lower[i].raw = hn::InterleaveLower(d, states[row][i].raw, states[row + half][i].raw);
        upper[i].raw = hn::InterleaveUpper(d, states[row][i].raw, states[row + half][i].raw);
      }
      states[row] = reducer.merge(lower, upper);
    }
  }
  return states[0];
}

template <int kLoads, class Reducer>
TENFOLD_OUT_OF_LINE void extremes_with_loads(const Reducer reducer, const cpu::Rows& all_rows,
                                             const cpu::Stack& target) {
  using T = typename Reducer::Input;
  using V = Across<T>;
  // These are copies, so the compiler knows that no store to the stack changes them.
  const cpu::Rows work = all_rows;
  const cpu::Rows::Operand& input = work.operands[kInput];
  const cpu::Stack stack = target;
  const int64_t bytes = work.length * sizeof(T);
  for (int64_t repeat = 0; repeat < work.repeats; ++repeat) {
    const int64_t offset = input.offset + repeat * input.step;
    for (int64_t first = 0; first < work.count; first += V::kCount) {
      const std::byte* const* rows = input.rows + first;
      if (work.compact)
        prefetch_stream<V::kCount * kLoads * sizeof(V)>(
            reinterpret_cast<uintptr_t>(rows[0] + offset));
      Array<typename Reducer::template State<V>, kPerBlock<T>> states;
      // With instructions of its own for each row, the hardware sees even steps, and follows them.
      TENFOLD_UNROLL
      for (int i = 0; i < kPerBlock<T>; ++i) {
        states[i] = state_of_short_row<V, kLoads>(reducer, rows[i] + offset, bytes, work);
        if constexpr (sizeof(V) > kBlockBytes) {
          states[i] = merge_blocks(
              reducer, states[i],
              state_of_short_row<V, kLoads>(reducer, rows[kPerBlock<T> + i] + offset, bytes, work));
        }
      }
      push(reducer, stack, stack.bottom.data + (repeat * work.count + first) * sizeof(T),
           stack.leaves, merge_within_blocks(reducer, states));
    }
  }
}

// A row must fill a vector.
template <class Reducer>
void extremes_of_short_rows(const Recipe& recipe, const cpu::Rows& work, const cpu::Stack& stack) {
  // Longer rows come from memory more quickly in fewer streams.
  if (work.prefetch != 0 && work.length * sizeof(typename Reducer::Input) >= 512)
    return reduce_along_rows<Plain<typename Reducer::Input>, Reducer>(recipe, work, stack);
  const int64_t vectors = divide_up(work.length, Across<typename Reducer::Input>::kCount);
  (vectors <= 2   ? extremes_with_loads<2, Reducer>
   : vectors <= 4 ? extremes_with_loads<4, Reducer>
                  : extremes_with_loads<kLeaf, Reducer>)(Reducer(recipe), work, stack);
}

}  // namespace tenfold::HWY_NAMESPACE
