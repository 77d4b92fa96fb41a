// The kernel for long rows with elements to skip, where the order is free: extremes, counts and
// searches.

namespace tenfold::HWY_NAMESPACE {

// One row, and the number of its elements that have been skipped so far.
template <class TheLoader>
struct RowInProgress {
  using Loader = TheLoader;
  using T = typename Loader::Input;
  using V = Along<T>;
  using Skipped = typename Loader::template Skipped<V>;
  using Totals = Along<uint64_t>;

  TENFOLD_INLINE void count(int64_t chunk, const Skipped& more) {
    Totals here = add_neighbours(bits_as<Unsigned<sizeof(T)>>(more.all));
    skipped = chunk == 0 ? here : skipped + here;
  }

  TENFOLD_INLINE double kept() const {
    const uint64_t total = hn::GetLane(hn::SumOfLanes(typename Totals::Tag(), skipped.raw));
    return static_cast<double>(row.chunks() * FlaggedChunk<V>::kElements -
                               static_cast<int64_t>(total));
  }

  FlaggedRow<V> row;
  Totals skipped;
};

template <class Loader, class Base = RowInProgress<Loader>>
struct StateOfRow : Base {
  TENFOLD_INLINE void add(const Loader& loader, int64_t chunk) {
    typename Base::Skipped skipped;
    auto more = loader.state(this->row[chunk], {0, kLeaf}, skipped);
    state = chunk == 0 ? more : loader.reducer.merge(state, more);
    this->count(chunk, skipped);
  }

  TENFOLD_INLINE auto finish(const Loader& loader, int64_t /*position*/, cpu::Tallies tally) const {
    if (tally.kept != nullptr) *tally.kept += this->kept();
    return merge_lanes(loader.reducer, state);
  }

  typename Loader::Reducer::template State<typename Base::V> state;
};

template <class Loader, class Base = RowInProgress<Loader>>
struct CountOfRow : Base {
  TENFOLD_INLINE void add(const Loader& loader, int64_t chunk) {
    typename Base::Skipped skipped;
    auto more =
        row_leaf(loader.reducer, loader.filled(this->row[chunk], 0, kLeaf, loader.filler, skipped));
    state = chunk == 0 ? more : loader.reducer.merge(state, more);
  }

  // The filler of `all` is true and is counted, so the padding past the row's end is subtracted.
  TENFOLD_INLINE auto finish(const Loader& loader, int64_t /*position*/,
                             cpu::Tallies /*tally*/) const {
    const auto extra = Lanes<uint64_t, 1>::splat(loader.filler != 0 ? this->row.padding() : 0);
    return as_state(merge_lanes(loader.reducer, state)[0] - extra);
  }

  Array<typename Base::Totals, 1> state;
};

// Keeps only the best rank and the chunk that holds it, and looks for the position at the end.
template <class Loader, class Base = RowInProgress<Loader>>
struct SearchOfRow : Base {
  using T = typename Base::T;
  using V = typename Base::V;

  TENFOLD_INLINE void add(const Loader& loader, int64_t chunk) {
    typename Base::Skipped skipped;
    V top =
        loader.reducer.best_rank(loader.filled(this->row[chunk], 0, kLeaf, loader.filler, skipped));
    this->count(chunk, skipped);
    if (chunk > 0 && in_no_lane(best < top)) return;
    best = V::splat(greatest_lane(top));
    best_chunk = chunk;
  }

  TENFOLD_INLINE auto finish(const Loader& loader, int64_t position, cpu::Tallies tally) const {
    using One = Lanes<int64_t, 1>;
    const T rank = hn::GetLane(best.raw);
    if (const double kept = this->kept(); kept > 0) {
      position += find_kept(loader, rank);
      *tally.kept += kept;
      // The tally's first kept element is needed only if all kept ones tie with the filler, and
      // then it is the position just found.
      *tally.first = std::min(*tally.first, position);
    }
    return Array<One, 2>{One::splat(rank), One::splat(position)};
  }

  // The first kept element of this rank. There is one, unless another thread has changed the input.
  TENFOLD_INLINE int64_t find_kept(const Loader& loader, T rank) const {
    // Skipped elements get a value of another rank, so that none matches: a NaN has the greatest
    // rank, and 0 has rank 0.
    const T other = rank == 0 ? kAllButSign<T> : T{0};
    for (int64_t chunk = best_chunk; chunk < this->row.chunks(); ++chunk) {
      typename Base::Skipped skipped;
      Leaf<V> x = loader.filled(this->row[chunk], 0, kLeaf, other, skipped);
      for (int k = 0; k < kLeaf; ++k) {
        const auto found = hn::FindFirstTrue(
            typename V::Tag(), hn::Eq(loader.reducer.rank(x[k]).raw, V::splat(rank).raw));
        if (found >= 0) return (chunk * kLeaf + k) * V::kCount + found;
      }
    }
    return 0;
  }

  V best;
  int64_t best_chunk;
};

template <class Row>
void along_rows_skipping(const Recipe& recipe, const cpu::Rows& work, const cpu::Stack& stack) {
  using Loader = typename Row::Loader;
  const Loader loader(recipe);
  Row rows[kTurns];
  for (Round round(work); round.exists(); round.advance()) {
    const int64_t count = round.rows();
    for (int64_t i = 0; i < count; ++i)
      rows[i].row.open(work, round.row + i, round.repeat, recipe.inverts_mask);
    for (int64_t chunk = 0; chunk < rows[0].row.chunks(); ++chunk) {
      TENFOLD_UNROLL
      for (int64_t i = 0; i < kTurns; ++i) {
        if (i < count) rows[i].add(loader, chunk);
      }
    }
    for (int64_t i = 0; i < count; ++i) {
      const cpu::Stack own =
          stack.at(round.lane() + i, kStateBytes<typename Loader::Reducer>, stack.leaves);
      push(loader.reducer, own, own.bottom.data, own.leaves,
           rows[i].finish(loader, own.position, own.tallies));
    }
  }
}

}  // namespace tenfold::HWY_NAMESPACE
