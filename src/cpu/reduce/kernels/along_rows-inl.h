// The kernel for a long row, for reducers that are exact in any order: vectors run along the row,
// and their lanes are merged at its end.

namespace tenfold::HWY_NAMESPACE {

template <class Reducer, class V, int kPlanes>
TENFOLD_INLINE auto merge_lanes(const Reducer& reducer, const Array<V, kPlanes>& state) {
  if constexpr (V::kCount == 1) {
    return state;
  } else {
    auto halves = halves_of(state);
    return merge_lanes(reducer, reducer.merge(halves[0], halves[1]));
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

template <class V>
TENFOLD_INLINE V load_near_limit(const std::byte* from, const std::byte* limit) {
  std::byte spare[sizeof(V)];
  if (cpu::room_before(limit, from) < sizeof(V)) [[unlikely]] {
    from = cpu::copy_up_to(limit, from, spare, sizeof(V));
  }
  return V::load(from);
}

// The next eight vectors of a row that has `count` elements left.
template <class V, bool kInCache = false, class Format = Plain<typename V::Lane>, class Reducer>
TENFOLD_INLINE Leaf<V> load_chunk(const Reducer& reducer, const std::byte* from, int64_t count,
                                  const std::byte* limit) {
  using Bits = Raw<Format, V>;
  constexpr size_t kBytes = V::kCount * sizeof(typename Bits::Lane);
  Leaf<V> x;
  if (count >= kLeaf * V::kCount) [[likely]] {
    TENFOLD_UNROLL
    for (int k = 0; k < kLeaf; ++k) {
      x[k] = load_elements<Format, V>(from + k * kBytes);
      // Keeps the loads in order. Data in cache gets no software prefetch, and the hardware
      // prefetches only lines that are read in order.
      if constexpr (sizeof(V) == cpu::kCacheLine && kInCache) settle(x[k]);
    }
    return x;
  }
  typename Bits::Lane first;
  std::memcpy(&first, from, sizeof(first));
  const V pad = reducer.pad(decode<Format>(Bits::splat(first)), 0);
  const auto whole = static_cast<int>(count / V::kCount);
  TENFOLD_UNROLL
  for (int k = 0; k < kLeaf - 1; ++k)
    x[k] = k < whole ? load_elements<Format, V>(from + k * kBytes) : pad;
  x[kLeaf - 1] = pad;
  if (const size_t rest = count % V::kCount; rest != 0) {
    const V last = decode<Format>(load_near_limit<Bits>(from + whole * kBytes, limit));
    x[kLeaf - 1] = {hn::IfThenElse(hn::FirstN(typename V::Tag(), rest), last.raw, pad.raw)};
  }
  return x;
}

// A load that straddles two cache lines costs two. After so many elements, none does.
template <class V>
TENFOLD_INLINE int64_t elements_to_alignment(const std::byte* from) {
  return -reinterpret_cast<uintptr_t>(from) % sizeof(V) / sizeof(typename V::Lane);
}

// For less than a vector, which aligning leaves over at an end of a row.
template <class Format, class Reducer>
TENFOLD_OUT_OF_LINE auto state_of_scrap(const Reducer reducer, const std::byte* from, int64_t count,
                                        const std::byte* limit) {
  using V = Along<typename Reducer::Input>;
  if (count >= V::kCount) __builtin_unreachable();
  return row_leaf(reducer, load_chunk<V, false, Format>(reducer, from, count, limit));
}

// One row at a time, with its state in registers. The order is free, so the ragged ends come first.
template <class Reducer, class Format = Plain<typename Reducer::Input>>
TENFOLD_OUT_OF_LINE void along_rows_in_cache(const Reducer reducer, const cpu::Rows& work,
                                             const cpu::Stack& stack) {
  using V = Along<typename Reducer::Input>;
  constexpr int64_t kStep = kLeaf * V::kCount;
  const cpu::Rows::Operand& input = work.operands[kInput];
  const bool aligns = work.length * sizeof(typename V::Lane) >= cpu::kAlignedRowBytes;
  std::byte* lane = stack.bottom.data;
  for (int64_t repeat = 0; repeat < work.repeats; ++repeat) {
    for (int64_t row = 0; row < work.count; ++row, lane += kStateBytes<Reducer>) {
      const std::byte* start = input.rows[row] + input.offset + repeat * input.step;
      const int64_t head = aligns ? elements_to_alignment<V>(start) : 0;
      const int64_t whole = (work.length - head - 1) / kStep;
      const std::byte* from = start + head * sizeof(typename V::Lane);
      const std::byte* end = from + whole * kLeaf * sizeof(V);
      auto state = row_leaf(
          reducer, load_chunk<V>(reducer, end, work.length - head - whole * kStep, input.limit));
      if (head > 0)
        state = reducer.merge(state, state_of_scrap<Format>(reducer, start, head, nullptr));
      for (; from != end; from += kLeaf * sizeof(V)) {
        state = reducer.merge(
            state, row_leaf(reducer, load_chunk<V, true>(reducer, from, kStep, nullptr)));
      }
      push(reducer, stack, lane, stack.leaves, merge_lanes(reducer, state));
    }
  }
}

// Consecutive whole chunks of a row, as the leaves of a batch.
template <class Format, class Reducer>
struct Chunks {
  using V = Along<typename Reducer::Input>;
  static constexpr int64_t kBytes = kLeaf * V::kCount * sizeof(typename Format::Stored);

  TENFOLD_INLINE Leaf<V> operator()(int i) const {
    prefetch_chunk<Raw<Format, V>>(from + i * kBytes, work.prefetch, work.in_one_stream);
    return load_chunk<V, false, Format>(reducer, from + i * kBytes, kLeaf * V::kCount, nullptr);
  }

  const Reducer& reducer;
  const cpu::Rows& work;
  const std::byte* from;
};

template <class Format, class Reducer>
void reduce_along_rows(const Recipe& recipe, const cpu::Rows& all_rows, const cpu::Stack& target) {
  using V = Along<typename Reducer::Input>;
  using Bits = Raw<Format, V>;
  constexpr int64_t kStep = kLeaf * V::kCount;
  // Hashes and exact sums are bound by their arithmetic, and gain nothing from a loop of their own.
  if constexpr (kFamily == Family::kExtreme || kFamily == Family::kInteger) {
    if (all_rows.prefetch == 0) return along_rows_in_cache(Reducer(recipe), all_rows, target);
  }
  constexpr int64_t kBytes = sizeof(typename Bits::Lane);
  constexpr int64_t kStepBytes = kStep * kBytes;
  // These are copies, so the compiler knows that no store to the stack changes them.
  const Reducer reducer(recipe);
  const cpu::Rows work = all_rows;
  const cpu::Rows::Operand& input = work.operands[kInput];
  const cpu::Stack stack = target;

  const bool aligns = work.length * kBytes >= cpu::kAlignedRowBytes;
  const int64_t whole_bytes = (work.length - (aligns ? V::kCount : 1)) / kStep * kStepBytes;
  decltype(row_leaf(reducer, Leaf<V>{})) states[kTurns];
  for (Round round(work); round.exists(); round.advance()) {
    const int64_t offset = input.offset + round.repeat * input.step;
    const std::byte* middles[kTurns];
    TENFOLD_UNROLL
    for (int64_t i = 0; i < kTurns; ++i) {
      middles[i] = input.rows[round.row + std::min(i, round.rows() - 1)] + offset;
      if (aligns) middles[i] += elements_to_alignment<Bits>(middles[i]) * kBytes;
    }
    using Leaves = Chunks<Format, Reducer>;
    int64_t at = 0;
    if constexpr (requires(Leaves leaves) { reducer.mixed_batch(leaves); }) {
      for (; at + kQuickBatch * kStepBytes <= whole_bytes; at += kQuickBatch * kStepBytes) {
        for (int64_t turn = 0; turn < round.rows(); ++turn) {
          const int64_t i = round.row_at(turn);
          auto state = reducer.mixed_batch(Leaves{reducer, work, middles[i] + at});
          states[i] = at == 0 ? state : reducer.merge(states[i], state);
        }
      }
    }
    for (; at < whole_bytes; at += kStepBytes) {
      TENFOLD_UNROLL
      for (int64_t i = 0; i < kTurns; ++i) {
        if (i >= round.rows()) break;
        auto state = row_leaf(reducer, Leaves{reducer, work, middles[i] + at}(0));
        states[i] = at == 0 ? state : reducer.merge(states[i], state);
      }
    }
    for (int64_t turn = 0; turn < round.rows(); ++turn) {
      const int64_t i = round.row_at(turn);
      const std::byte* start = input.rows[round.row + i] + offset;
      const int64_t head = (middles[i] - start) / kBytes;
      const int64_t tail = work.length - head - whole_bytes / kBytes;
      const std::byte* from = middles[i] + whole_bytes;
      prefetch_chunk<Bits>(from, work.prefetch, work.in_one_stream);
      auto state =
          row_leaf(reducer, load_chunk<V, false, Format>(reducer, from, tail, input.limit));
      if (whole_bytes > 0) state = reducer.merge(states[i], state);
      if (head > 0)
        state = reducer.merge(state, state_of_scrap<Format>(reducer, start, head, nullptr));
      if (tail > kStep) {
        state = reducer.merge(
            state, state_of_scrap<Format>(reducer, from + kStepBytes, tail - kStep, input.limit));
      }
      push(reducer, stack, stack.bottom.data + (round.lane() + i) * kStateBytes<Reducer>,
           stack.leaves, merge_lanes(reducer, state));
    }
  }
}

}  // namespace tenfold::HWY_NAMESPACE
