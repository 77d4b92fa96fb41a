// The column kernel: a lane is an output, and a leaf is eight rows.

namespace tenfold::HWY_NAMESPACE {

template <class Loader>
void reduce_columns(const Recipe& recipe, const cpu::Columns& work, const cpu::Stack& target) {
  using Reducer = typename Loader::Reducer;
  using Leaves = typename Loader::Down;
  constexpr int kLanes = Leaves::V::kCount;
  constexpr int64_t kStepBytes = Leaves::kStepBytes;
  constexpr int64_t kStepStates = kLanes * kStateBytes<Reducer>;
  // These are copies, so the compiler knows that no store to the stack changes them.
  const Loader loader(recipe);
  const cpu::Stack stack = target;
  Leaves leaves(work);

  const int count = static_cast<int>(std::min<int64_t>(kLeaf, work.rows));
  const int64_t end = stack.leaves + divide_up(work.rows, kLeaf);
  const int64_t vectors = divide_up(work.width, kLanes);
  const int64_t row_bytes = vectors * kStepBytes;
  // A batch of long rows competes with itself for the cache, which only a slow reducer can afford.
  const bool batches = Loader::kBatch > 1 && work.batches && work.rows >= 4 * kLeaf &&
                       (Loader::kSkips || (work.compact && row_bytes <= 512));
  const int64_t batch_end =
      batches ? stack.leaves + cpu::leaves_within_limits(recipe, work, kLanes) : 0;
  int64_t batch_from = 0;
  for (int64_t leaf = stack.leaves; leaf < end;) {
    const int batch = leaf >= batch_from ? batch_size<Loader>(leaf, batch_end) : 1;
    const int64_t next_step = leaf + 1 < end ? leaves.leaf_step : work.next_step;
    int64_t declined = 0;
    // In this order, the spare lanes of a segment's last vector are overwritten by the next one.
    for (int64_t segment = 0; segment < work.segment_count; ++segment) {
      leaves.seek(work, segment, leaf - stack.leaves);
      const std::byte* row_end = leaves.from + row_bytes;
      auto position = reinterpret_cast<uintptr_t>(leaves.from + work.operands[kInput].furthest);
      std::byte* lanes = stack.bottom.data + segment * work.width * kStateBytes<Reducer>;
      const int64_t first_lane = segment * work.width;
      if (batch > 1) {
        for (int64_t column = 0; column < work.width;
             column += kLanes, leaves.next(), lanes += kStepStates) {
          for (int i = 0; i < batch && work.prefetch && work.compact;
               i += 4, position += 4 * kLeaf * kStepBytes) {
            prefetch_next_window<4 * kLeaf * kStepBytes>(position);
          }
          const TallyLanes tally{stack.tallies, first_lane + column, work.width - column};
          if (push_batch(loader, stack, lanes, leaf, batch, leaves, tally)) [[likely]] {
            continue;
          }
          const cpu::ColumnSpot spot{
              .segment = segment, .leaf = leaf - stack.leaves, .column = column};
          cpu::columns_leaf_by_leaf(reduce_columns<Loader>, recipe, work, spot, kLanes, batch,
                                    target.at(tally.lane, kStateBytes<Reducer>, leaf));
          // A declined batch is wasted work, so if most are, it tries none for a while.
          if (2 * ++declined > vectors * work.segment_count) batch_from = leaf + 8 * batch;
        }
        continue;
      }

      const bool at_edge = leaves.would_cross_limit(work, vectors);
      if (at_edge) row_end -= kStepBytes;
      for (int64_t column = 0; leaves.from != row_end;
           column += kLanes, leaves.next(), lanes += kStepStates) {
        if (work.prefetch) {
          work.compact ? prefetch_next_window<kLeaf * kStepBytes>(position)
                       : leaves.prefetch(next_step);
        }
        position += kLeaf * kStepBytes;
        const TallyLanes tally{stack.tallies, first_lane + column, work.width - column};
        push(loader.reducer, stack, lanes, leaf,
             loader.state(leaves, {stack.position_of(leaf), count}, tally));
      }
      if (at_edge) [[unlikely]] {
        const cpu::ColumnSpot spot{
            .segment = segment, .leaf = leaf - stack.leaves, .column = (vectors - 1) * kLanes};
        cpu::columns_at_edge(reduce_columns<Loader>, recipe, work, spot, kLanes,
                             target.at(first_lane + spot.column, kStateBytes<Reducer>, leaf));
      }
    }
    leaf += batch;
  }
}

}  // namespace tenfold::HWY_NAMESPACE
