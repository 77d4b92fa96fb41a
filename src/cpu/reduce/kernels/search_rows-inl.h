// The row kernels of a search. Each turns a row into one state, which counts as a leaf.

namespace tenfold::HWY_NAMESPACE {

// The rows of a cursor, and then those of its next repeat.
template <class Leaves>
struct TwoRepeats {
  static constexpr int kRows = Leaves::V::kCount;
  TENFOLD_INLINE const std::byte* operator[](int lane) const {
    return leaves.rows[lane % kRows] + lane / kRows * leaves.step;
  }
  const Leaves& leaves;
};

// The last leaf overlaps the one before it, so that nothing is read past a row's end.
template <class V, bool kExact, class Reducer, class Leaves>
TENFOLD_INLINE auto scan_rows(const Reducer& reducer, const Leaves& leaves, int length) {
  using T = typename Reducer::Input;
  const TwoRepeats<Leaves> rows{leaves};
  // How far each stream moves on for an element of the scan.
  constexpr int64_t kShare = V::kCount / Leaves::V::kCount * sizeof(T);
  leaves.prefetch_rows(0, kLeaf * kShare);
  Leaf<V> x = load_across<Plain<T>, V, 1>(rows, leaves.offset, kLeaf);
  typename Reducer::template Scan<V, kExact> scan(reducer, x[0]);
  scan.add(x, 1, kLeaf);
  for (int done = kLeaf; done < length; done += kLeaf) {
    if (done * kShare % cpu::kCacheLine == 0) leaves.prefetch_rows(done * kShare, kLeaf * kShare);
    const int start = std::min(done, length - kLeaf);
    x = load_across<Plain<T>, V, 1>(rows, leaves.offset + start * sizeof(T), kLeaf);
    scan.add(x, done - start, kLeaf);
  }
  return scan;
}

template <class V, class Reducer, class Leaves>
TENFOLD_OUT_OF_LINE auto scan_rows_exactly(Reducer reducer, Leaves leaves, int length,
                                           int64_t position) {
  return scan_rows<V, true>(reducer, leaves, length).state(position);
}

// V has the lanes of one repeat, or those of two that each have just one vector of rows.
template <class V, class Reducer>
TENFOLD_OUT_OF_LINE void scan_repeats(const Reducer reducer, const cpu::Rows& all_rows,
                                      const cpu::Stack& target, int64_t begin, int64_t end) {
  using T = typename Reducer::Input;
  constexpr int kRepeats = V::kCount / Across<T>::kCount;
  const cpu::Rows work = all_rows;
  const cpu::Stack stack = target;
  const auto length = static_cast<int>(work.length);
  for (int64_t row = 0; row < work.count; row += Across<T>::kCount) {
    LeavesAcross<Plain<T>, Across<T>, 1> leaves(all_rows, row);
    for (int64_t repeat = begin; repeat < end; repeat += kRepeats) {
      leaves.seek(work, repeat, 0);
      leaves.hide_offset();
      if (work.compact) leaves.prefetch_compact(kRepeats * leaves.step);
      auto scan = scan_rows<V, false>(reducer, leaves, length);
      push(reducer, stack, stack.bottom.data + (repeat * work.count + row) * sizeof(int64_t),
           stack.leaves,
           scan.is_right() ? scan.state(stack.position)
                           : scan_rows_exactly<V>(reducer, leaves, length, stack.position));
    }
  }
}

// For rows of kLeaf to kMaxScan elements: a lane is a row, and indices stay in the elements' width.
template <class Reducer>
void search_across_rows(const Recipe& recipe, const cpu::Rows& work, const cpu::Stack& stack) {
  using T = typename Reducer::Input;
  int64_t done = 0;
  // The next repeat lies in the same streams, so it can fill the widest vectors.
  if constexpr (kOutrunsAcross) {
    if (work.count == Across<T>::kCount) done = work.repeats & -2;
    if (done > 0) scan_repeats<Along<T>>(Reducer(recipe), work, stack, 0, done);
  }
  if (done < work.repeats)
    scan_repeats<Across<T>>(Reducer(recipe), work, stack, done, work.repeats);
}

template <class V>
TENFOLD_INLINE typename V::Lane greatest_lane(V x) {
  if constexpr (V::kCount == 1) {
    return hn::GetLane(x.raw);
  } else {
    return greatest_lane(greater(x.lower(), x.upper()));
  }
}

// The first of `count` elements that has this rank. There is one, unless another thread has written
// to the row since its rank was taken.
template <class V, class Reducer>
TENFOLD_INLINE int64_t find_rank(const Reducer& reducer, const std::byte* from, int64_t count,
                                 typename V::Lane rank, const std::byte* limit) {
  for (int64_t done = 0; done < count; done += V::kCount, from += sizeof(V)) {
    const V x = count - done >= V::kCount ? V::load(from) : load_near_limit<V>(from, limit);
    const auto found =
        hn::FindFirstTrue(typename V::Tag(), hn::Eq(reducer.rank(x).raw, V::splat(rank).raw));
    // The last vector may hold the start of another row.
    if (found >= 0) return std::min<int64_t>(done + found, count - 1);
  }
  return 0;
}

// In cache, comparing with the best so far costs as much as reading a chunk. So it is done only
// once for this many chunks, which make a stride.
inline constexpr int64_t kStride = 4;

// Where the first stride with the best rank begins. `count` is a whole number of strides, which
// begin at an aligned vector, and so may reach up to a vector further.
template <class V, class Reducer>
TENFOLD_OUT_OF_LINE int64_t best_stride(const Reducer reducer, const std::byte* from, int64_t count,
                                        V& best_rank) {
  constexpr int64_t kStep = kLeaf * V::kCount;
  V best = V::splat(greatest_lane(reducer.rank(V::load(from))));
  int64_t found = 0;
  const int64_t head = elements_to_alignment<V>(from);
  from += head * sizeof(typename V::Lane);
  for (int64_t done = head; done < count && hn::GetLane(best.raw) != kAllButSign<typename V::Lane>;
       done += kStride * kStep) {
    V top = best;
#pragma GCC unroll 1
    for (int64_t i = 0; i < kStride; ++i, from += kLeaf * sizeof(V)) {
      top = greater(top, reducer.best_rank(load_chunk<V, true>(reducer, from, kStep, nullptr)));
    }
    if (in_no_lane(best < top)) continue;
    best = V::splat(greatest_lane(top));
    found = done;
  }
  best_rank = best;
  return found;
}

// Keeps only each row's best rank and the chunk that holds it, and looks for the position at the
// end.
template <class Reducer>
void search_along_rows(const Recipe& recipe, const cpu::Rows& all_rows, const cpu::Stack& target) {
  using T = typename Reducer::Input;
  using V = Along<T>;
  constexpr int64_t kStep = kLeaf * V::kCount;
  const Reducer reducer(recipe);
  const cpu::Rows work = all_rows;
  const cpu::Rows::Operand& input = work.operands[kInput];
  const cpu::Stack stack = target;

  for (Round round(work); round.exists(); round.advance()) {
    const int64_t streams = round.rows();
    const auto element = [&](int64_t stream, int64_t index) {
      return input.rows[round.row + stream] + input.offset + round.repeat * input.step +
             index * sizeof(T);
    };
    V best[kTurns];
    int64_t chunk[kTurns] = {};
    for (int64_t i = 0; i < streams; ++i) best[i] = V::splat(kSignBit<T>);

    int64_t begin = 0;
    if (work.prefetch == 0 && work.length >= 4 * kStride * kStep) {
      begin = (work.length - V::kCount) & -(kStride * kStep);
      for (int64_t i = 0; i < streams; ++i) {
        chunk[i] = best_stride<V>(reducer, element(i, 0), begin, best[i]);
      }
    }
    // Nothing beats the greatest rank, which is that of a NaN.
    int64_t undecided = streams;
    for (int64_t done = begin; done < work.length && undecided > 0; done += kStep) {
      TENFOLD_UNROLL
      for (int64_t i = 0; i < kTurns; ++i) {
        if (i >= streams) break;
        prefetch_chunk<V>(element(i, done), work.prefetch, work.in_one_stream);
        V top = reducer.best_rank(
            load_chunk<V>(reducer, element(i, done), work.length - done, input.limit));
        if (in_no_lane(best[i] < top)) continue;
        const T rank = greatest_lane(top);
        best[i] = V::splat(rank);
        chunk[i] = done;
        undecided -= rank == kAllButSign<T> ? 1 : 0;
      }
    }

    for (int64_t i = 0; i < streams; ++i) {
      using One = Lanes<int64_t, 1>;
      const T rank = hn::GetLane(best[i].raw);
      const int64_t index = chunk[i] + find_rank<V>(reducer, element(i, chunk[i]),
                                                    work.length - chunk[i], rank, input.limit);
      push(reducer, stack, stack.bottom.data + (round.lane() + i) * sizeof(int64_t), stack.leaves,
           Array<One, 2>{One::splat(rank), One::splat(stack.position + index)});
    }
  }
}

}  // namespace tenfold::HWY_NAMESPACE
