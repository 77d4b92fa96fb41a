// The kernel for many rows: a lane is a row, and leaves are transposed in registers.
//
// It serves a long row in memory too, which is then cut into subtrees that are read side by side.

namespace tenfold::HWY_NAMESPACE {

// One vector of rows, and some of its repeats.
struct Pack {
  int64_t row;
  int64_t first_repeat;
  int64_t repeats;
};

// Whether a whole vector has more lanes than this kernel has rows.
inline constexpr bool kOutrunsAcross = kVectorBytes > kTransposeBytes;

// Sheets are bound by arithmetic, so they take the widest vectors, with two lanes for each row. For
// a variance, it returns the NaNs that each row has left out.
template <class Loader, class Leaves>
TENFOLD_OUT_OF_LINE auto push_in_halves(const Loader loader, const cpu::Stack& stack,
                                        std::byte* lanes, int64_t leaf, int count,
                                        const Leaves& leaves, cpu::Pace& pace) {
  using Steps = StepsInHalves<typename Loader::Format, Leaves>;
  const auto& reducer = loader.reducer;
  const int half = count / 2;
  Sheet<typename Loader::Reducer, typename Steps::V, kRowLines / 2> sheet;
  fill_sheet(loader, sheet, half, Steps{leaves, half}, {}, pace);
  auto halves = halves_of(sheet.join(reducer, half, stack.position_of(leaf)));
  using W = typename decltype(halves)::Item::Item;
  if constexpr (requires { reducer.lanes_moved(halves[1], W{}); })
    halves[1] = reducer.lanes_moved(halves[1], W::splat(half * kLeaf));
  push_batch(reducer, stack, lanes, leaf, count, reducer.merge(halves[0], halves[1]));
  if constexpr (kFamily == Family::kMoments) return sheet.nans().lower() + sheet.nans().upper();
}

// The sheet gets a copy of the cursor, so that the caller's can stay in registers.
template <class Loader, class Leaves>
TENFOLD_INLINE void push_sheet_of_rows(const Loader& loader, const cpu::Stack& stack,
                                       std::byte* lanes, int64_t leaf, int count,
                                       const Leaves& leaves, TallyLanes tally, cpu::Pace& pace) {
  if constexpr (kOutrunsAcross && kTakesBatches<Loader> && !Loader::kSkips) {
    push_in_halves(loader, stack, lanes, leaf, count, Leaves(leaves), pace);
  } else {
    if constexpr (kOutrunsAcross && kFamily == Family::kMoments) {
      if (!loader.masks) {
        const DirectLoader<typename Loader::Format, typename Loader::Reducer> direct(
            loader.reducer);
        const auto nans =
            push_in_halves(direct, stack, lanes, leaf, count, typename Leaves::Base(leaves), pace);
        return loader.count_nans(nans, count, tally);
      }
    }
    push_through_sheet(loader, stack, lanes, leaf, count, StepsAlong<Leaves>{leaves}, tally, pace);
  }
}

// The two loops below are functions of their own, so that each has all the registers. They work on
// copies of their arguments, so the compiler knows that no store to the stack changes them.
template <class Loader>
TENFOLD_OUT_OF_LINE void across_whole_leaves(const Loader loader, const cpu::Rows& work,
                                             const cpu::Stack& target, Pack pack, cpu::Pace& pace) {
  using Reducer = typename Loader::Reducer;
  using Leaves = typename Loader::template Transposed<Across<typename Reducer::Input>>;
  using State = typename Reducer::template State<typename Leaves::V>;
  const cpu::Stack stack = target;
  const int64_t end = stack.leaves + work.length / kLeaf;
  Leaves leaves(work, pack.row);
  for (int64_t repeat = pack.first_repeat; repeat < pack.first_repeat + pack.repeats; ++repeat) {
    const int64_t lane = repeat * work.count + pack.row;
    std::byte* lanes = stack.bottom.data + lane * kStateBytes<Reducer>;
    leaves.seek(work, repeat, 0);
    if (work.compact) leaves.prefetch_compact(work.operands[kInput].step);
    for (int64_t leaf = stack.leaves; leaf < end;) {
      // Plain sums spend all their time in this loop, so it does nothing else.
      if constexpr (Loader::kHasQuickBatch) {
        if (takes_quick_batches<Loader>(pace) && leaf % kQuickBatch == 0 &&
            leaf + kQuickBatch <= end) {
          const int64_t first = leaf;
          for (; leaf + kQuickBatch <= end; leaf += kQuickBatch, leaves.advance(kQuickBatch)) {
            State state;
            if (leaves.distance != 0) leaves.prefetch_batch();
            if (!loader.reducer.try_batch(leaves, state)) [[unlikely]]
              break;
            push_batch(loader.reducer, stack, lanes, leaf, kQuickBatch, state);
          }
          pace.took(leaf - first);
          if (leaf == end) break;
        }
      }
      if constexpr (State state; requires { loader.try_unmasked_batch(leaves, state, {}); }) {
        for (; !loader.masks && leaf % kQuickBatch == 0 && leaf + kQuickBatch <= end;
             leaf += kQuickBatch, leaves.advance(kQuickBatch)) {
          if (leaves.distance != 0) leaves.prefetch_batch();
          if (!loader.try_unmasked_batch(leaves, state, {stack.tallies, lane})) break;
          push_batch(loader.reducer, stack, lanes, leaf, kQuickBatch, state);
        }
        if (leaf == end) break;
      }
      const int batch = batch_size<Loader, kRowLines>(leaf, end, pace);
      if (batch == 1) {
        leaves.prefetch(Leaves::kLeafBytes);
        push(loader.reducer, stack, lanes, leaf,
             loader.state(leaves, {stack.position_of(leaf), kLeaf}, {stack.tallies, lane}));
      } else {
        push_sheet_of_rows(loader, target, lanes, leaf, batch, leaves, {stack.tallies, lane}, pace);
        pace.review();
      }
      leaves.advance(batch);
      if constexpr (!Loader::kHasQuickBatch) leaves.hide_offset();
      leaf += batch;
    }
  }
}

// Stops before a repeat whose loads would cross a limit, and returns how many it has done.
template <class Loader>
TENFOLD_OUT_OF_LINE int64_t across_last_leaves(const Loader loader, const cpu::Rows& work,
                                               const cpu::Stack& target, Pack pack) {
  using Reducer = typename Loader::Reducer;
  using Leaves = typename Loader::template Transposed<Across<typename Reducer::Input>>;
  const int64_t whole = work.length / kLeaf;
  const cpu::Stack stack = target;
  const int64_t leaf = stack.leaves + whole;
  const Place place{stack.position_of(leaf), static_cast<int>(work.length % kLeaf)};
  const int64_t step = work.operands[kInput].step;
  const int64_t rows = work.count;
  const bool compact = work.compact && whole == 0;

  Leaves leaves(work, pack.row);
  leaves.seek(work, pack.first_repeat, whole);
  const int64_t repeats = leaves.repeats_within_limit(work, pack.row, pack.repeats);
  int64_t lane = pack.first_repeat * rows + pack.row;
  for (int64_t done = 0; done < repeats; ++done, lane += rows, leaves.next_repeat()) {
    compact ? leaves.prefetch_compact(step)
            : leaves.prefetch(std::min<int64_t>(Leaves::kLeafBytes, step));
    push(loader.reducer, stack, stack.bottom.data + lane * kStateBytes<Reducer>, leaf,
         loader.state(leaves, place, {stack.tallies, lane}));
  }
  return repeats;
}

template <class Loader>
void reduce_across_rows(const Recipe& recipe, const cpu::Rows& work, const cpu::Stack& stack) {
  using Reducer = typename Loader::Reducer;
  constexpr int kLanes = Across<typename Reducer::Input>::kCount;
  const Loader loader(recipe);
  cpu::Pace pace;
  // A row's last leaf should follow its others while they are still in cache.
  const bool has_both = work.length > kLeaf && work.length % kLeaf != 0;
  const int64_t most = !has_both ? work.repeats : work.length < 64 ? 8 : 1;
  for (int64_t row = 0; row < work.count; row += kLanes) {
    for (int64_t repeat = 0; repeat < work.repeats; repeat += most) {
      const Pack pack{
          .row = row, .first_repeat = repeat, .repeats = std::min(most, work.repeats - repeat)};
      if (work.length >= kLeaf) across_whole_leaves(loader, work, stack, pack, pace);
      if (work.length % kLeaf == 0) continue;
      for (int64_t done = across_last_leaves(loader, work, stack, pack); done < pack.repeats;
           ++done) {
        cpu::rows_at_edge(reduce_across_rows<Loader>, recipe, work, row, kLanes, repeat + done,
                          stack.at((repeat + done) * work.count + row, kStateBytes<Reducer>,
                                   stack.leaves + work.length / kLeaf));
      }
    }
  }
}

}  // namespace tenfold::HWY_NAMESPACE
