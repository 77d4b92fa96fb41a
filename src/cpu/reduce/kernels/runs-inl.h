// The kernel for many short runs that lie back to back: a lane is a run, and each has a length of
// its own. A lane takes part only in the leaves and merges that its run has.

namespace tenfold::HWY_NAMESPACE {

template <class Reducer>
using RunLanes =
    std::conditional_t<sizeof(typename Reducer::Input) >= 4 && Reducer::kParts == 1,
                       Along<typename Reducer::Input>, Across<typename Reducer::Input>>;

template <int64_t kBytes>
struct RunStarts {
  TENFOLD_INLINE const std::byte* operator[](int lane) const {
    return data + starts[lane] * kBytes;
  }
  const std::byte* data;
  const int64_t* starts;
};

template <class V>
TENFOLD_INLINE V lengths_as(const int8_t* lengths) {
  const auto bytes = As<int8_t, V>::load(reinterpret_cast<const std::byte*>(lengths));
  using Bits = Signed<sizeof(typename V::Lane)>;
  if constexpr (std::is_floating_point_v<typename V::Lane>) {
    return as_float(widen<Bits>(bytes));
  } else {
    return bits_as<typename V::Lane>(widen<Bits>(bytes));
  }
}

template <class Format, class Reducer>
bool reduce_runs(const Recipe& recipe, const cpu::Runs& all_runs, cpu::States to) {
  using V = RunLanes<Reducer>;
  using State = typename Reducer::template State<V>;
  using W = typename State::Item;
  constexpr int kParts = Reducer::kParts;
  constexpr int64_t kBytes = kParts * sizeof(typename Format::Stored);
  const Reducer reducer(recipe);
  const cpu::Runs work = all_runs;  // so the compiler knows that no store changes it
  int8_t all_lengths[cpu::kMostRuns];
  int64_t most = 0;
  for (int64_t i = 0; i < work.count; ++i) {
    const int64_t length = work.starts[i + 1] - work.starts[i];
    all_lengths[i] = static_cast<int8_t>(length > cpu::kLongestShortRun ? 0 : length);
    most = std::max(most, length);
  }
  State states[cpu::kLongestShortRun / kLeaf];
  for (int64_t first = 0; first < work.count; first += V::kCount) {
    const RunStarts<kBytes> rows{work.data, work.starts + first};
    const int8_t* lengths = all_lengths + first;
    for (int i = 0; i < V::kCount; i += cpu::kCacheLine / sizeof(int64_t))
      __builtin_prefetch(rows.starts + work.count + i);
    using Lengths = As<int8_t, V>;
    const Lengths each = Lengths::load(reinterpret_cast<const std::byte*>(lengths));
    const int leaves = divide_up(std::max<int>(greatest_lane(each), 1), kLeaf);
    V rest = lengths_as<V>(lengths);
    const std::byte* ahead = rows[0] + work.prefetch;
    const auto bytes = static_cast<uint32_t>(
        std::min<int64_t>(rows[V::kCount] - rows[0], V::kCount * cpu::kLongestShortRun * kBytes));
    const uint32_t share = std::min<uint32_t>(bytes / leaves, V::kCount * kLeaf * kBytes);
    for (int leaf = 0; leaf < leaves; ++leaf) {
      TENFOLD_UNROLL
      for (int i = 0; i < V::kCount * kLeaf * kBytes; i += cpu::kCacheLine)
        __builtin_prefetch(ahead + i);
      ahead += share;
      auto x = load_across<Format, V, kParts>(rows, leaf * kLeaf * kBytes, kLeaf);
      TENFOLD_UNROLL
      for (int i = 0; i < kLeaf * kParts; ++i) {
        x[i] = select(V::splat(i / kParts) < rest, x[i], reducer.pad(x[i % kParts], i % kParts));
      }
      rest = select(V::splat(kLeaf) < rest, rest - V::splat(kLeaf), V::splat(0));
      states[leaf] = leaf_state(reducer, x, {leaf * kLeaf, kLeaf});
    }
    const W wide_length = lengths_as<W>(lengths);
    for (int gap = 1; gap < leaves; gap *= 2) {
      for (int left = 0; left + gap < leaves; left += 2 * gap) {
        const auto has_right =
            W::splat(static_cast<typename W::Lane>((left + gap) * kLeaf)) < wide_length;
        states[left] =
            select_each(has_right, reducer.merge(states[left], states[left + gap]), states[left]);
      }
    }
    TENFOLD_UNROLL
    for (int i = 0; i < State::kSize; ++i)
      states[0][i].store(to.plane<std::byte>(i) + first * kStateBytes<Reducer>);
  }
  return most <= cpu::kLongestShortRun;
}

}  // namespace tenfold::HWY_NAMESPACE
