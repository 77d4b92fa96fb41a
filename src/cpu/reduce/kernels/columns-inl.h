// The column kernel: a lane is an output, and a leaf is eight rows.

namespace tenfold::HWY_NAMESPACE {

template <class Loader>
using ColumnSheet = Sheet<typename Loader::Reducer, typename Loader::Down::V, kColumnLines>;

// Some leaves of one segment.
struct Band {
  int64_t segment = 0;
  int64_t leaf = 0;  // as the stack counts them
  int leaves = 1;
  int64_t next_step = 0;  // from its last leaf to the one that will be read next
};

// What the functions below share. They work on copies of their arguments, so the compiler
// knows that no store to the stack changes them.
template <class Loader>
struct BandCursor {
  using Leaves = typename Loader::Down;
  static constexpr int kLanes = Leaves::V::kCount;
  static constexpr int64_t kLaneBytes = kStateBytes<typename Loader::Reducer>;

  TENFOLD_INLINE BandCursor(const cpu::Columns& work, const cpu::Stack& stack)
      : leaves(work), vectors(divide_up(work.width, kLanes)), tally{stack.tallies, 0} {}

  TENFOLD_INLINE void seek(const cpu::Columns& work, const cpu::Stack& stack, Band band) {
    leaves.seek(work, band.segment, band.leaf - stack.leaves);
    tally.lane = band.segment * work.width;
    tally.count = work.width;
    lanes = stack.bottom.data + tally.lane * kLaneBytes;
    position = reinterpret_cast<uintptr_t>(leaves.from + work.operands[kInput].furthest);
  }

  TENFOLD_INLINE void next(int64_t count = 1) {
    leaves.next(count);
    lanes += count * kLanes * kLaneBytes;
    tally = tally.from(count * kLanes);
  }

  Leaves leaves;
  int64_t vectors;  // in a segment
  TallyLanes tally;
  std::byte* lanes = nullptr;
  uintptr_t position = 0;  // how far it has come, if the rows lie back to back
};

template <class Loader>
void reduce_columns(const Recipe& recipe, const cpu::Columns& work, const cpu::Stack& target);

// Whole leaves, with nothing to prefetch. In a function of its own, the rows stay in registers.
template <class Loader>
TENFOLD_OUT_OF_LINE void push_plain_leaves(const Loader loader, const cpu::Stack& target,
                                           const typename Loader::Down& first, std::byte* lanes,
                                           int64_t leaf, int64_t vectors) {
  const cpu::Stack stack = target;
  auto leaves = first;  // as an argument, it would be copied with loads that wait for every store
  const Place place{stack.position_of(leaf), kLeaf};
  for (const std::byte* end = leaves.address({0, vectors}); leaves.from != end; leaves.next()) {
    push(loader.reducer, stack, lanes, leaf, loader.state(leaves, place, {}));
    lanes += BandCursor<Loader>::kLanes * BandCursor<Loader>::kLaneBytes;
  }
}

template <class Loader>
TENFOLD_INLINE void push_leaves(const Loader& loader, const Recipe& recipe,
                                const cpu::Columns& work, const cpu::Stack& stack,
                                BandCursor<Loader>& at, Band band) {
  constexpr int64_t kBytes = kLeaf * Loader::Down::kStepBytes;
  const Place place{stack.position_of(band.leaf),
                    static_cast<int>(std::min<int64_t>(kLeaf, work.rows))};
  const bool at_edge = at.leaves.would_cross_limit(work, at.vectors);
  const int64_t clear = at.vectors - (at_edge ? 1 : 0);
  const std::byte* end = at.leaves.address({0, clear});
  constexpr int64_t kAhead = 1024;
  const int64_t row_bytes = at.vectors * Loader::Down::kStepBytes;
  const bool looks_along = cpu::looks_far_ahead(kTargetIsa) && work.from_memory &&
                           row_bytes > kAhead && !work.in_one_stream;
  if constexpr (!Loader::kSkips && !Loader::kFillsSheets) {
    if (place.count == kLeaf && !looks_along && !work.prefetch && clear >= kLeaf) {
      push_plain_leaves(loader, stack, at.leaves, at.lanes, band.leaf, clear);
      at.next(clear);
    }
  }
  for (; at.leaves.from != end; at.next(), at.position += kBytes) {
    if (looks_along) {
      const bool wraps = end - at.leaves.from <= kAhead;
      at.leaves.template prefetch<true>(kAhead + (wraps ? band.next_step - row_bytes : 0));
    } else if (work.prefetch) {
      work.compact ? prefetch_stream<kBytes>(at.position) : at.leaves.prefetch(band.next_step);
    }
    push(loader.reducer, stack, at.lanes, band.leaf, loader.state(at.leaves, place, at.tally));
  }
  if (at_edge) [[unlikely]] {
    const cpu::ColumnSpot spot{.segment = band.segment,
                               .leaf = band.leaf - stack.leaves,
                               .column = (at.vectors - 1) * at.kLanes};
    cpu::columns_at_edge(reduce_columns<Loader>, recipe, work, spot, at.kLanes,
                         stack.at(at.tally.lane, at.kLaneBytes, band.leaf));
  }
}

// For narrow rows, which stay in cache while each vector goes down the whole band.
template <class Loader>
TENFOLD_INLINE void push_batches(const Loader& loader, const cpu::Columns& work,
                                 const cpu::Stack& stack, const cpu::Stack& target,
                                 BandCursor<Loader>& at, Band band, cpu::Pace& pace) {
  using Leaves = typename Loader::Down;
  constexpr int64_t kBytes = kLeaf * Leaves::kStepBytes;
  const bool in_windows = work.prefetch && work.compact;
  for (int64_t i = 0; i < at.vectors; ++i, at.next(), at.position += band.leaves * kBytes) {
    if (in_windows && takes_quick_batches<Loader>(pace))
      prefetch_stream<kQuickBatch * kBytes>(at.position);
    if (push_quick_batch(loader, stack, at.lanes, band.leaf, band.leaves, at.leaves, pace))
        [[likely]] {
      continue;
    }
    const StepsOfColumns<Leaves> steps{
        .leaves = at.leaves,
        .ahead = work.prefetch ? band.leaves * at.leaves.leaf_step : 0,
        .window = in_windows ? at.position : 0};
    push_through_sheet(loader, target, at.lanes, band.leaf, band.leaves, steps, at.tally, pace);
  }
}

// Quick batches for rows that fit one vector. They are so little work that any other code in the
// loop would show. From memory, so tight a loop is slower. Returns the first leaf that it has left.
template <class Loader>
TENFOLD_OUT_OF_LINE int64_t push_thin_batches(const Loader loader, const cpu::Stack& target,
                                              typename Loader::Down leaves, int64_t leaf,
                                              int64_t end) {
  const cpu::Stack stack = target;
  cpu::Pace pace;
  for (; leaf + kQuickBatch <= end; leaf += kQuickBatch) {
    if (!push_quick_batch(loader, stack, stack.bottom.data, leaf, kQuickBatch, leaves, pace)) break;
    leaves.from = leaves.address({kQuickBatch, 0});
  }
  return leaf;
}

// Wide rows would evict each other if a vector went down all of them. So a strip of vectors is read
// eight rows at a time, and each vector has a sheet of its own.
template <class Loader>
TENFOLD_OUT_OF_LINE void push_strips(const Loader loader, const cpu::Columns& work,
                                     const cpu::Stack& stack, BandCursor<Loader> at, Band band,
                                     cpu::Pace& pace) {
  using Leaves = typename Loader::Down;
  auto* sheets = reinterpret_cast<ColumnSheet<Loader>*>(work.sheets);
  const int64_t widest = divide_up(at.vectors, divide_up(at.vectors, cpu::kStripVectors));
  for (int64_t done = 0; done < at.vectors; done += widest) {
    const auto count = static_cast<int>(std::min(widest, at.vectors - done));
    const int64_t leaf_step = at.leaves.leaf_step;
    const int64_t to_next_strip = done + count < at.vectors
                                      ? count * Leaves::kStepBytes - (band.leaves - 1) * leaf_step
                                      : band.next_step - done * Leaves::kStepBytes;
    for (int i = 0; i < count; ++i) sheets[i].clear();
    for (int leaf = 0; leaf < band.leaves; ++leaf) {
      const StepsOfColumns<Leaves> steps{.leaves = at.leaves,
                                         .sideways = true,
                                         .leaf = leaf,
                                         .ahead = !work.from_memory        ? 0
                                                  : leaf + 1 < band.leaves ? leaf_step
                                                                           : to_next_strip};
      loader.enter(steps, Entries<ColumnSheet<Loader>>{sheets, leaf, true}, count, at.tally, pace);
    }
    for (int i = 0; i < count; ++i, at.next()) {
      loader.close(sheets[i], band.leaves, at.tally);
      push_sheet(loader.reducer, stack, at.lanes, band.leaf, band.leaves, sheets[i]);
    }
  }
}

template <class Loader>
void reduce_columns(const Recipe& recipe, const cpu::Columns& work, const cpu::Stack& target) {
  if (work.listed != nullptr) return reduce_listed<Loader>(recipe, work, target);
  const Loader loader(recipe);
  const cpu::Stack stack = target;
  BandCursor<Loader> at(work, stack);
  cpu::Pace pace;

  const int64_t end = stack.leaves + divide_up(work.rows, kLeaf);
  const bool is_narrow = work.compact && at.vectors * Loader::Down::kStepBytes <= 512;
  const bool is_thin = is_narrow && at.vectors * work.segment_count == 1 && !work.beyond_caches;
  const bool batches = kTakesBatches<Loader> && work.rows >= kQuickBatch * kLeaf &&
                       ((is_narrow && !work.in_one_stream) || Loader::kFillsSheets);
  const int64_t batch_end =
      batches ? stack.leaves + cpu::leaves_within_limits(recipe, work, at.kLanes) : 0;
  for (Band band{.leaf = stack.leaves}; band.leaf < end; band.leaf += band.leaves) {
    pace.review();
    if constexpr (Loader::kHasQuickBatch) {
      if (is_thin && takes_quick_batches<Loader>(pace) && band.leaf % kQuickBatch == 0 &&
          band.leaf + kQuickBatch < batch_end) {
        at.leaves.seek(work, 0, band.leaf - stack.leaves);
        // The last batch is left for the code below.
        const int64_t next = push_thin_batches(loader, target, at.leaves, band.leaf, batch_end - 1);
        pace.took(next - std::exchange(band.leaf, next));
      }
    }
    band.leaves = batch_size<Loader, kColumnLines>(band.leaf, batch_end, pace);
    band.next_step = band.leaf + band.leaves < end ? at.leaves.leaf_step : work.next_step;
    // In this order, the spare lanes of a segment's last vector are overwritten by the next one.
    for (band.segment = 0; band.segment < work.segment_count; ++band.segment) {
      at.seek(work, stack, band);
      if (band.leaves == 1) {
        push_leaves(loader, recipe, work, stack, at, band);
      } else if (!Loader::kFillsSheets || is_narrow || at.vectors <= 2 || work.sheets == nullptr) {
        push_batches(loader, work, stack, target, at, band, pace);
      } else if constexpr (Loader::kFillsSheets) {
        push_strips(loader, work, target, at, band, pace);
      }
    }
  }
}

}  // namespace tenfold::HWY_NAMESPACE
