// The row kernel of a search. It keeps only each row's best rank and the chunk that holds it, and
// looks for the position at the end.

namespace tenfold::HWY_NAMESPACE {

template <class Reducer, class V>
TENFOLD_INLINE Leaf<V> load_ranks(const Reducer& reducer, const std::byte* from, int64_t count,
                                  const std::byte* limit) {
  Leaf<V> x = load_chunk<V>(reducer, from, count, limit);
  TENFOLD_UNROLL
  for (int k = 0; k < kLeaf; ++k) x[k] = reducer.rank(x[k]);
  return x;
}

template <class V>
TENFOLD_INLINE typename V::Lane greatest_lane(V x) {
  if constexpr (V::kCount == 1) {
    return hn::GetLane(x.raw);
  } else {
    return greatest_lane(greater(x.lower(), x.upper()));
  }
}

// The first of `count` elements that has this rank. There must be one.
template <class V, class Reducer>
TENFOLD_INLINE int64_t find_rank(const Reducer& reducer, const std::byte* from, int64_t count,
                                 typename V::Lane rank, const std::byte* limit) {
  for (int64_t done = 0;; done += V::kCount, from += sizeof(V)) {
    const V x = count - done >= V::kCount ? V::load(from) : load_near_limit<V>(from, limit);
    const auto found = hn::FindFirstTrue(typename V::Tag(), hn::Eq(reducer.rank(x).raw, V::splat(rank).raw));
    if (found >= 0) return done + found;
  }
}

template <class Reducer>
void search_along_rows(const Recipe& recipe, const cpu::Rows& all_rows, const cpu::Stack& target) {
  using T = typename Reducer::Input;
  using V = Along<T>;
  constexpr int64_t kStep = kLeaf * V::kCount;
  const Reducer reducer(recipe);
  const cpu::Rows work = all_rows;
  const cpu::Stack stack = target;

  for (int64_t repeat = 0; repeat < work.repeats; ++repeat) {
    for (int64_t row = 0; row < work.count; row += cpu::kStreams) {
      const int64_t streams = std::min(cpu::kStreams, work.count - row);
      const auto element = [&](int64_t stream, int64_t index) {
        return work.rows[row + stream] + work.offset + repeat * work.step + index * sizeof(T);
      };
      V best[cpu::kStreams];
      int64_t chunk[cpu::kStreams] = {};
      for (int64_t i = 0; i < streams; ++i) best[i] = V::splat(kSignBit<T>);

      for (int64_t done = 0; done < work.length; done += kStep) {
        for (int64_t i = 0; i < streams; ++i) {
          prefetch_chunk<V>(element(i, done) + work.prefetch);
          const V top = pairwise(Greater{}, Itself{},
                                 load_ranks<Reducer, V>(reducer, element(i, done), work.length - done, work.limit));
          if (in_no_lane(best[i] < top)) continue;
          best[i] = V::splat(greatest_lane(top));
          chunk[i] = done;
        }
      }

      for (int64_t i = 0; i < streams; ++i) {
        using One = Lanes<int64_t, 1>;
        const T rank = hn::GetLane(best[i].raw);
        const int64_t index = chunk[i] + find_rank<V>(reducer, element(i, chunk[i]),
                                                      work.length - chunk[i], rank, work.limit);
        push(reducer, stack, stack.bottom.data + (repeat * work.count + row + i) * sizeof(int64_t),
             stack.leaves, Array<One, 2>{One::splat(rank), One::splat(stack.position + index)});
      }
    }
  }
}

}  // namespace tenfold::HWY_NAMESPACE
