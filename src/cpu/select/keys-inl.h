// Vectors of keys: making them, and keeping some of their lanes. Included once per target.

namespace tenfold::HWY_NAMESPACE {

using cpu::KeyRule;
using cpu::Run;

// Two vectors, so that a search down its columns has two chains of comparisons.
template <class Key>
using BandRow = Lanes<Key, 2 * Along<Key>::kCount>;

template <class V>
TENFOLD_INLINE V load_keys(const typename V::Lane* keys) {
  return V::load(reinterpret_cast<const std::byte*>(keys));
}

template <class V>
TENFOLD_INLINE void store_keys(V vector, typename V::Lane* keys) {
  vector.store(reinterpret_cast<std::byte*>(keys));
}

template <class Key>
using KeyMask = hn::Mask<typename Along<Key>::Tag>;

// For each mask of eight lanes, the numbers of those that are set.
inline constexpr auto kChosenFirst = [] {
  std::array<std::array<uint8_t, 8>, 256> table{};
  for (size_t mask = 0; mask < table.size(); ++mask) {
    for (uint8_t lane = 0, count = 0; lane < 8; ++lane) {
      if ((mask >> lane & 1) != 0) table[mask][count++] = lane;
    }
  }
  return table;
}();

// Moves the chosen lanes to the front. The others may be anything.
template <class Key>
TENFOLD_INLINE Along<Key> chosen_first(Along<Key> keys, KeyMask<Key> chosen) {
#if HWY_TARGET == HWY_AVX3
  __m512i& raw = keys.raw.raw;
  if constexpr (sizeof(Key) == 4) raw = _mm512_mask_compress_epi32(raw, chosen.raw, raw);
  if constexpr (sizeof(Key) == 8) raw = _mm512_mask_compress_epi64(raw, chosen.raw, raw);
  return keys;
#else
  // With Highway 1.0's Compress, GCC copies a table to the stack for each vector.
  const typename Along<Key>::Tag d;
  const typename Along<uint32_t>::Tag words;
  uint8_t bits[8];
  hn::StoreMaskBits(words, hn::MaskFromVec(hn::BitCast(words, hn::VecFromMask(d, chosen))), bits);
  const auto* order = reinterpret_cast<const std::byte*>(kChosenFirst[bits[0]].data());
  const auto lanes = widen<uint32_t>(Lanes<uint8_t, Along<uint32_t>::kCount>::load(order));
  return {hn::BitCast(
      d, hn::TableLookupLanes(hn::BitCast(words, keys.raw), hn::IndicesFromVec(words, lanes.raw)))};
#endif
}

// Stores those, with anything after them up to a whole vector. Returns how many they are.
template <class Key>
TENFOLD_INLINE int64_t store_chosen(Along<Key> keys, KeyMask<Key> chosen, Key* to) {
  const Along<Key> moved = chosen_first<Key>(keys, chosen);
  if constexpr (kVectorBytes == cpu::kCacheLine) {
    // One store would nearly always cross a line, which takes longer than two that may not.
    store_keys(moved.lower(), to);
    store_keys(moved.upper(), to + moved.kCount / 2);
  } else {
    store_keys(moved, to);
  }
  return static_cast<int64_t>(hn::CountTrue(typename Along<Key>::Tag(), chosen));
}

// Adds 1 to the chosen lanes.
template <class V, class Mask>
TENFOLD_INLINE V count_lanes(Mask chosen, V counts) {
#if HWY_TARGET == HWY_AVX3
  return {hn::IfThenElse(chosen, (counts + V::splat(1)).raw, counts.raw)};
#else
  return counts - V{hn::VecFromMask(typename V::Tag(), chosen)};
#endif
}

template <class V>
TENFOLD_INLINE int64_t total_of(V counts) {
  return hn::GetLane(hn::SumOfLanes(typename V::Tag(), counts.raw));
}

// A vector at the end of a run has lanes beyond it. These take such lanes out of a mask.
struct AllLanes {
  template <class Mask>
  TENFOLD_INLINE Mask operator()(Mask mask) const {
    return mask;
  }
};

template <class Key>
struct FirstLanes {
  TENFOLD_INLINE KeyMask<Key> operator()(KeyMask<Key> mask) const {
    return hn::And(mask, hn::FirstN(typename Along<Key>::Tag(), count));
  }
  int64_t count;
};

// A kind of element: the signed integer of its width, and whether it is a float.
template <class T, bool kFloat>
struct Coding {
  using Bits = T;
  using Key = std::conditional_t<sizeof(T) == 8, int64_t, int32_t>;
  static constexpr bool kIsFloat = kFloat;
};

// Turns elements into keys in the lanes of V, which may be wider than they are.
template <class C, class V>
class KeyMaker {
 public:
  using Lane = typename V::Lane;
  static constexpr int64_t kBytes = V::kCount * sizeof(typename C::Bits);  // that it reads at once

  TENFOLD_INLINE explicit KeyMaker(const KeyRule& rule)
      : flip_(V::splat(static_cast<Lane>(rule.flip))),
        top_(V::splat(static_cast<Lane>(rule.top))),
        nan_(V::splat(static_cast<Lane>(rule.nan))),
        ties_zeros_(V::splat(rule.ties_zeros ? -1 : 0)) {}

  TENFOLD_INLINE V operator()(const std::byte* elements) const {
    return (*this)(widen<Lane>(Lanes<typename C::Bits, V::kCount>::load(elements)));
  }

  TENFOLD_INLINE V operator()(V elements) const {
    const V bits = elements ^ flip_;
    if constexpr (C::kIsFloat) {
      const V magnitude = bits & V::splat(std::numeric_limits<typename C::Bits>::max());
      const V negative = spread_sign(bits);
      return select(top_ < magnitude, nan_, (magnitude ^ negative) - (negative & ties_zeros_));
    } else {
      return bits;
    }
  }

 private:
  V flip_;
  V top_;
  V nan_;
  V ties_zeros_;
};

// Comes before each vector of a run that begins at `first`.
TENFOLD_INLINE void prefetch_for(const std::byte* first, const std::byte* data) {
  constexpr int64_t kBytes = 4 * cpu::kCacheLine;
  if ((data - first) % kBytes == 0) prefetch_stream<kBytes>(reinterpret_cast<uintptr_t>(data));
}

// Calls step(keys, position, AllLanes or FirstLanes) for each vector of a run.
template <class C, class Step>
TENFOLD_INLINE void each_key_vector(const KeyRule& rule, const Run& run, Step& step) {
  using V = Along<typename C::Key>;
  using Maker = KeyMaker<C, V>;
  const Maker make(rule);
  const auto [first, count, limit, is_stream] = run;
  const std::byte* data = first;
  int64_t at = 0;
  for (; at + V::kCount <= count; at += V::kCount, data += Maker::kBytes) {
    if (is_stream) prefetch_for(first, data);
    step(make(data), at, AllLanes());
  }
  if (at == count) return;
  std::byte last[Maker::kBytes];
  if (limit - data < Maker::kBytes) {
    std::memset(last, 0, sizeof(last));
    std::memcpy(last, data, (count - at) * sizeof(typename C::Bits));
    data = last;
  }
  step(make(data), at, FirstLanes<typename C::Key>{count - at});
}

}  // namespace tenfold::HWY_NAMESPACE
