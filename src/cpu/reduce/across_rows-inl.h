// The short-row kernel: a lane is a row, and leaves are transposed in registers.
//
// It serves long rows too when the order matters, since a row is then cut into subtrees that are
// reduced side by side.

namespace tenfold::HWY_NAMESPACE {

template <class Format, class T, int kParts>
struct LeavesAcross {
  using V = Across<T>;
  static constexpr int kLeafBytes = kLeaf * kParts * sizeof(typename Format::Stored);

  TENFOLD_INLINE explicit LeavesAcross(const cpu::Rows& work, int64_t first_row)
      : offset(work.offset), distance(work.prefetch) {
    TENFOLD_UNROLL
    for (int i = 0; i < V::kCount; ++i) rows[i] = work.rows[first_row + i];
  }

  // Leaves of a batch. Between them, they prefetch a line for each line that they read.
  TENFOLD_INLINE auto operator()(int leaf) const {
    prefetch_share(leaf);
    return again(leaf);
  }
  TENFOLD_INLINE auto again(int leaf) const {
    return load_across<Format, T, kParts>(rows, offset + leaf * kLeafBytes, kLeaf);
  }

  template <class Term>
  TENFOLD_INLINE V sum(Term term, int leaf) const {
    if constexpr (std::is_same_v<Format, BFloat16> || sizeof(T) == 8) {
      return pairwise(Add{}, term, (*this)(leaf));
    } else {
      prefetch_share(leaf);
      return add_across<Format>(term, rows, offset + leaf * kLeafBytes);
    }
  }

  TENFOLD_INLINE void prefetch_share(int leaf) const {
    constexpr int kLeavesPerLine = std::clamp<int>(cpu::kCacheLine / kLeafBytes, 1, 4);
    TENFOLD_UNROLL
    for (int i = 0; i < V::kCount; ++i) {
      if (i % kLeavesPerLine != leaf % kLeavesPerLine) continue;
      __builtin_prefetch(rows[i] + offset + leaf * kLeafBytes + distance);
    }
  }

  // Outside a batch: all rows, whenever `bytes` more take them to a new line.
  TENFOLD_INLINE void prefetch(int64_t bytes) const {
    if ((offset & (cpu::kCacheLine - 1)) < bytes) prefetch_rows(1);
  }

  TENFOLD_INLINE void prefetch_rows(int64_t bytes) const {
    for (int64_t line = 0; line < bytes && distance != 0; line += cpu::kCacheLine) {
      TENFOLD_UNROLL
      for (int i = 0; i < V::kCount; ++i) __builtin_prefetch(rows[i] + offset + distance + line);
    }
  }

  TENFOLD_INLINE void prefetch_compact(int64_t bytes) const {
    for (int64_t ahead = 0; ahead < bytes; ahead += 4 * cpu::kCacheLine) {
      prefetch_next_window<4 * cpu::kCacheLine>(
          reinterpret_cast<uintptr_t>(rows[0] + offset + ahead));
    }
  }

  const std::byte* rows[V::kCount];
  int64_t offset;
  int64_t distance;
};

// One vector of rows, and some of its repeats.
struct Pack {
  int64_t row;
  int64_t first_repeat;
  int64_t repeats;
};

// The two loops below are functions of their own, so that each has all the registers. They work on
// copies of their arguments, which stores to the stack cannot alias.
template <class Format, class Reducer>
TENFOLD_OUT_OF_LINE void across_whole_leaves(const Reducer reducer, const cpu::Rows& work,
                                             const cpu::Stack& target, Pack pack) {
  using Leaves = LeavesAcross<Format, typename Reducer::Input, Reducer::kParts>;
  const cpu::Stack stack = target;
  const int64_t end = stack.leaves + work.length / kLeaf;
  Leaves leaves(work, pack.row);
  for (int64_t repeat = pack.first_repeat; repeat < pack.first_repeat + pack.repeats; ++repeat) {
    std::byte* lanes = stack.bottom.data + (repeat * work.count + pack.row) * kStateBytes<Reducer>;
    leaves.offset = work.offset + repeat * work.step;
    if (work.compact) leaves.prefetch_compact(work.step);
    for (int64_t leaf = stack.leaves, batch_from = leaf; leaf < end;) {
      const int batch = leaf >= batch_from ? batch_size<Reducer>(leaf, end) : 1;
      if (batch == 1) {
        leaves.prefetch(Leaves::kLeafBytes);
        push_leaf(reducer, stack, lanes, leaf, leaves.again(0));
      } else if (!push_batch(reducer, stack, lanes, leaf, batch, leaves)) {
        batch_from = leaf + batch;
        continue;
      }
      leaves.offset += batch * Leaves::kLeafBytes;
      leaf += batch;
    }
  }
}

// Stops before a repeat whose loads would cross the limit, and returns how many it has done.
template <class Format, class Reducer>
TENFOLD_OUT_OF_LINE int64_t across_last_leaves(const Reducer reducer, const cpu::Rows& work,
                                               const cpu::Stack& target, Pack pack) {
  using T = typename Reducer::Input;
  using Leaves = LeavesAcross<Format, T, Reducer::kParts>;
  const int64_t whole = work.length / kLeaf;
  const int rest = static_cast<int>(work.length % kLeaf);
  const int64_t step = work.step;
  const int64_t lane_step = work.count * kStateBytes<Reducer>;
  const cpu::Stack stack = target.at(
      pack.first_repeat * lane_step + pack.row * kStateBytes<Reducer>, target.leaves + whole);
  const bool compact = work.compact && whole == 0;

  Leaves leaves(work, pack.row);
  leaves.offset += pack.first_repeat * step + whole * Leaves::kLeafBytes;
  uintptr_t room = UINTPTR_MAX;
  for (int i = 0; i < Leaves::V::kCount; ++i) {
    room = std::min(room, cpu::room_before(work.limit, work.rows[pack.row + i] + leaves.offset));
  }
  std::byte* lanes = stack.bottom.data;
  int64_t done = 0;
  for (; done < pack.repeats && room >= Leaves::kLeafBytes; ++done, room -= step) {
    compact ? leaves.prefetch_compact(step)
            : leaves.prefetch(std::min<int64_t>(Leaves::kLeafBytes, step));
    auto x = load_across<Format, T, Reducer::kParts>(leaves.rows, leaves.offset, rest);
    pad_leaf<Reducer, Across<T>>(reducer, x, rest);
    push_leaf(reducer, stack, lanes, stack.leaves, x, rest);
    leaves.offset += step;
    lanes += lane_step;
  }
  return done;
}

template <class Format, class Reducer>
void reduce_across_rows(const Recipe& recipe, const cpu::Rows& work, const cpu::Stack& stack) {
  constexpr int kLanes = Across<typename Reducer::Input>::kCount;
  const Reducer reducer(recipe);
  // A row's last leaf should follow its others while they are still in cache.
  const bool has_both = work.length > kLeaf && work.length % kLeaf != 0;
  const int64_t most = !has_both ? work.repeats : work.length < 64 ? 8 : 1;
  for (int64_t row = 0; row < work.count; row += kLanes) {
    for (int64_t repeat = 0; repeat < work.repeats; repeat += most) {
      const Pack pack{row, repeat, std::min(most, work.repeats - repeat)};
      if (work.length >= kLeaf) across_whole_leaves<Format>(reducer, work, stack, pack);
      if (work.length % kLeaf == 0) continue;
      for (int64_t done = across_last_leaves<Format>(reducer, work, stack, pack);
           done < pack.repeats; ++done) {
        const int64_t lane = (repeat + done) * work.count + row;
        cpu::rows_at_edge(
            reduce_across_rows<Format, Reducer>, recipe, work, row, kLanes, repeat + done,
            stack.at(lane * kStateBytes<Reducer>, stack.leaves + work.length / kLeaf));
      }
    }
  }
}

}  // namespace tenfold::HWY_NAMESPACE
