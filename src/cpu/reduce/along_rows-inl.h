// The row kernel, for reducers that are exact in any order: vectors run along the row, and their
// lanes are merged at its end.

namespace tenfold::HWY_NAMESPACE {

template <class Reducer, class V, int kPlanes>
TENFOLD_INLINE auto merge_lanes(const Reducer& reducer, const Array<V, kPlanes>& state) {
  if constexpr (V::kCount == 1) {
    return state;
  } else {
    Array<decltype(state[0].lower()), kPlanes> low;
    Array<decltype(state[0].lower()), kPlanes> high;
    TENFOLD_UNROLL
    for (int i = 0; i < kPlanes; ++i) {
      low[i] = state[i].lower();
      high[i] = state[i].upper();
    }
    return merge_lanes(reducer, reducer.merge(low, high));
  }
}

// All lanes belong to one output here, so a reducer may mix them if that is quicker.
template <class Reducer, class V>
TENFOLD_INLINE auto row_leaf(const Reducer& reducer, const Leaf<V>& x) {
  if constexpr (requires { reducer.mixed_leaf(x); }) {
    return reducer.mixed_leaf(x);
  } else {
    return reducer.leaf(x);
  }
}

// The `count` elements that end a row, as eight vectors.
template <class V, class Reducer>
TENFOLD_INLINE Leaf<V> load_row_end(const Reducer& reducer, const std::byte* from, int count,
                                    const std::byte* limit) {
  using T = typename V::Lane;
  const typename V::Tag d;
  T first;
  std::memcpy(&first, from, sizeof(T));
  const V pad = reducer.pad(V::splat(first), 0);
  const int whole = count / V::kCount;
  V last = pad;
  if (count % V::kCount != 0) {
    const std::byte* at = from + whole * sizeof(V);
    std::byte spare[sizeof(V)];
    if (cpu::room_before(limit, at) < sizeof(V)) at = cpu::copy_up_to(limit, at, spare, sizeof(V));
    const V loaded = V::load(at);
    last = {hn::IfThenElse(hn::FirstN(d, count % V::kCount), loaded.raw, pad.raw)};
  }
  Leaf<V> x;
  TENFOLD_UNROLL
  for (int k = 0; k < kLeaf - 1; ++k) x[k] = k < whole ? V::load(from + k * sizeof(V)) : pad;
  x[kLeaf - 1] = last;
  return x;
}

template <class Reducer>
void reduce_along_rows(const Recipe& recipe, const cpu::Rows& all_rows, const cpu::Stack& target) {
  using V = Along<typename Reducer::Input>;
  constexpr int64_t kStep = kLeaf * V::kCount;
  constexpr int64_t kStepBytes = kLeaf * sizeof(V);
  // Copies, which stores to the stack cannot alias.
  const Reducer reducer(recipe);
  const cpu::Rows work = all_rows;
  const cpu::Stack stack = target;

  // Rows take turns, since one stream cannot keep memory busy.
  decltype(row_leaf(reducer, Leaf<V>{})) states[cpu::kStreams];
  for (int64_t repeat = 0; repeat < work.repeats; ++repeat) {
  for (int64_t row = 0; row < work.count; row += cpu::kStreams) {
    const int64_t streams = std::min(cpu::kStreams, work.count - row);
    std::byte* lanes = stack.bottom.data + (repeat * work.count + row) * kStateBytes<Reducer>;
    int64_t offset = work.offset + repeat * work.step;
    for (int64_t left = work.length; left > 0; left -= kStep, offset += kStepBytes) {
      for (int64_t i = 0; i < streams; ++i) {
        const std::byte* from = work.rows[row + i] + offset;
        for (int64_t line = 0; line < kStepBytes; line += cpu::kCacheLine) {
          __builtin_prefetch(from + line + work.prefetch);
        }
        Leaf<V> x;
        if (left >= kStep) [[likely]] {
          TENFOLD_UNROLL
          for (int k = 0; k < kLeaf; ++k) x[k] = V::load(from + k * sizeof(V));
        } else {
          x = load_row_end<V>(reducer, from, static_cast<int>(left), work.limit);
        }
        auto state = row_leaf(reducer, x);
        if (left < work.length) state = reducer.merge(states[i], state);
        if (left > kStep) {
          states[i] = state;
        } else {
          push(reducer, stack, lanes + i * kStateBytes<Reducer>, stack.leaves, merge_lanes(reducer, state));
        }
}
      }
    }
  }
}

}  // namespace tenfold::HWY_NAMESPACE
