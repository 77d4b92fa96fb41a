// The loops of SelectKernels. Included once per target.

namespace tenfold::HWY_NAMESPACE {

template <class Key, class V = Along<Key>>
struct PartitionStep {
  template <class Real>
  TENFOLD_INLINE void operator()(V keys, Real real) {
    left += store_chosen(keys, real(hn::Lt(keys.raw, low.raw)), left);
    right += store_chosen(keys, real(hn::Gt(keys.raw, high.raw)), right);
  }
  V low;
  V high;
  Key* left;
  Key* right;
};

template <class Key>
cpu::Sides partition(Key* keys, int64_t count, Key low, Key high, Key* right) {
  using V = Along<Key>;
  PartitionStep<Key> step{V::splat(low), V::splat(high), keys, right};
  int64_t at = 0;
  for (; at + V::kCount < count; at += V::kCount) step(load_keys<V>(keys + at), AllLanes());
  step(load_keys<V>(keys + at), FirstLanes<Key>{count - at});
  return {.left = step.left - keys, .right = step.right - right};
}

// Up to kVectors vectors of keys, each with the number of keys below it.
template <class Key, int kVectors, class V = Along<Key>>
class Counted {
 public:
  static constexpr int64_t kMost = kVectors * V::kCount;

  TENFOLD_INLINE Counted(const Key* keys, int64_t count) {
    TENFOLD_UNROLL
    for (int i = 0; i < kVectors; ++i) {
      keys_[i] = load_keys<V>(keys + i * V::kCount);
      // A lane beyond the keys starts past every rank.
      below_[i] = unless(lane_numbers<V>(i * V::kCount) < V::splat(static_cast<Key>(count)),
                         V::splat(kMost));
    }
    for (int64_t j = 0; j < count; ++j) {
      const V other = V::splat(keys[j]);
      TENFOLD_UNROLL
      for (int i = 0; i < kVectors; ++i)
        below_[i] = count_lanes(hn::Lt(other.raw, keys_[i].raw), below_[i]);
    }
  }

  // It is the greatest key with no more than `rank` below it.
  TENFOLD_INLINE Key at(int64_t rank) const {
    const V lowest = V::splat(std::numeric_limits<Key>::min());
    V greatest = lowest;
    TENFOLD_UNROLL
    for (int i = 0; i < kVectors; ++i) {
      greatest =
          greater(greatest, select(V::splat(static_cast<Key>(rank)) < below_[i], lowest, keys_[i]));
    }
    return hn::GetLane(hn::MaxOfLanes(typename V::Tag(), greatest.raw));
  }

 private:
  V keys_[kVectors];
  V below_[kVectors];
};

// A key that should leave few on the side of a rank, which is given as a share of the count.
template <class Key>
TENFOLD_INLINE Key choose_pivot(const Key* keys, int64_t count, float share) {
  constexpr int kSampled = 16;
  if (count < 24 * Along<Key>::kCount) {
    const Key a = keys[count / 8];
    const Key b = keys[count / 2];
    const Key c = keys[count - count / 4];
    return std::max(std::min(a, b), std::min(std::max(a, b), c));
  }
  Key sample[kSampled];
  const int64_t step = count / kSampled;
  // The uneven steps keep a period in the keys from lining up with the sample.
  for (int i = 0; i < kSampled; ++i) sample[i] = keys[i * step + (step * (i * 7 % 16) >> 4)];
  const float towards_middle = share < 0.5F ? 1.5F : -1.5F;
  return Counted<Key, kSampled / Along<Key>::kCount>(sample, kSampled)
      .at(static_cast<int>(share * kSampled + towards_middle));
}

// Quickselect, in which keys that equal the pivot drop out. `first` is the rank of the least key.
template <class Key>
void select_from(Key* keys, int64_t count, Key* spare, int64_t first,
                 std::span<const int64_t> ranks, Key* found, int rounds_left) {
  using Few = Counted<Key, std::min<int>(cpu::kPadding / Along<Key>::kCount, 4)>;
  for (; count > Few::kMost && rounds_left > 0; --rounds_left) {
    const auto share =
        static_cast<float>(ranks[ranks.size() / 2] - first) / static_cast<float>(count);
    const Key pivot = choose_pivot(keys, count, ranks.size() <= 2 ? share : 0.5F);
    const auto [left, right] = partition(keys, count, pivot, pivot, spare);
    const int64_t first_right = first + count - right;
    const size_t on_left = std::ranges::lower_bound(ranks, first + left) - ranks.begin();
    size_t done = on_left;
    for (; done < ranks.size() && ranks[done] < first_right; ++done) found[done] = pivot;
    if (on_left > 0 && done == ranks.size()) {
      count = left;
      ranks = ranks.first(on_left);
      continue;
    }
    if (on_left > 0)
      select_from(keys, left, spare + right, first, ranks.first(on_left), found, rounds_left - 1);
    if (done == ranks.size()) return;
    std::swap(keys, spare);
    count = right;
    first = first_right;
    ranks = ranks.subspan(done);
    found += done;
  }
  if (count > Few::kMost) {  // the order of the keys keeps defeating the pivots
    std::sort(keys, keys + count);
    for (const int64_t rank : ranks) *found++ = keys[rank - first];
    return;
  }
  const Few few(keys, count);
  for (const int64_t rank : ranks) *found++ = few.at(rank - first);
}

template <class Key>
void select_ranks(Key* keys, int64_t count, Key* spare, std::span<const int64_t> ranks,
                  Key* found) {
  const auto levels = static_cast<int>(std::bit_width(static_cast<uint64_t>(count)));
  select_from(keys, count, spare, 0, ranks, found, 2 * levels);
}

template <class Key>
void rank_by_counting(const Key* keys, int64_t count, Key* places) {
  using V = Along<Key>;
  for (int64_t at = 0; at < count; at += V::kCount) {
    const V own = load_keys<V>(keys + at);
    const V positions = lane_numbers<V>() + V::splat(static_cast<Key>(at));
    V ahead = V::splat(0);
    for (int64_t j = 0; j < count; ++j) {
      // An earlier key also wins a tie. Its mask is -1, which lowers the value to beat by one.
      const V bar = own + (V::splat(static_cast<Key>(j)) < positions);
      ahead = count_lanes(hn::Gt(V::splat(keys[j]).raw, bar.raw), ahead);
    }
    store_keys(ahead, places + at);
  }
}

template <class Key>
void sort_band(Key* band, std::span<const cpu::Comparator> network) {
  using Row = BandRow<Key>;
  for (const auto [low, high] : network) {
    const Row a = load_keys<Row>(band + low * Row::kCount);
    const Row b = load_keys<Row>(band + high * Row::kCount);
    store_keys(lesser(a, b), band + low * Row::kCount);
    store_keys(greater(a, b), band + high * Row::kCount);
  }
}

template <class Key>
void find_in_band(const Key* band, int64_t rows, Key threshold, Key* found) {
  using Row = BandRow<Key>;
  Row greatest = Row::splat(threshold);
  Row where = Row::splat(-1);
  for (Key row = 0; row < rows; ++row, band += Row::kCount) {
    const Row keys = load_keys<Row>(band);
    where = select(greatest < keys, Row::splat(row), where);
    greatest = greater(greatest, keys);
  }
  store_keys(where, found);
}

}  // namespace tenfold::HWY_NAMESPACE
