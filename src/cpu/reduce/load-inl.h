// Loads leaves into vectors, and moves states between vectors and the stack.

namespace tenfold::HWY_NAMESPACE {

template <class Format>
inline constexpr bool kIsPlain = std::is_same_v<Format, Plain<typename Format::Stored>>;

// The lane type that holds a format's bits.
template <class Format, class V>
using Raw = As<typename Format::Stored, V>;

template <class Format, class V>
TENFOLD_INLINE auto decode(V raw) {
  if constexpr (kIsPlain<Format>) {
    return raw;
  } else if constexpr (std::is_same_v<Format, BFloat16>) {
    return decode_minifloat<DType::kBFloat16>(widen<int32_t>(raw));
  } else {
#if HWY_TARGET <= HWY_AVX2 || HWY_ARCH_ARM_A64
    const hn::FixedTag<hwy::float16_t, V::kCount> halves;
    return As<float, V>{hn::PromoteTo(typename As<float, V>::Tag(), hn::BitCast(halves, raw.raw))};
#else  // without the instruction, Highway turns Inf and NaN into finite numbers
    return decode_minifloat<DType::kFloat16>(widen<int32_t>(raw));
#endif
  }
}

template <class Format, class V>
TENFOLD_INLINE V load_elements(const std::byte* from) {
#if HWY_TARGET == HWY_AVX2
  if constexpr (std::is_same_v<Format, BFloat16>) {
    // A load can fill both blocks for free, and then one shuffle does for a widening and a shift.
    const hn::Repartition<uint8_t, typename V::Tag> bytes;
    const hn::RebindToUnsigned<typename V::Tag> words;
    alignas(32) static constexpr uint32_t kToUpperHalves[] = {0x01008080, 0x03028080, 0x05048080,
                                                              0x07068080, 0x09088080, 0x0B0A8080,
                                                              0x0D0C8080, 0x0F0E8080};
    const auto to_upper_halves = hn::BitCast(bytes, hn::Load(words, kToUpperHalves));
    const auto twice = hn::LoadDup128(bytes, reinterpret_cast<const uint8_t*>(from));
    return {hn::BitCast(typename V::Tag(), hn::TableLookupBytesOr0(twice, to_upper_halves))};
  }
#endif
  return decode<Format>(Raw<Format, V>::load(from));
}

// Element k of the leaf comes from first + offsets[k], and a lane is a column.
template <class Format, class V, int kParts>
TENFOLD_INLINE Leaf<V, kParts> load_down(const std::byte* first,
                                         const std::array<int64_t, kLeaf>& offsets) {
  Leaf<V, kParts> x;
  TENFOLD_UNROLL
  for (int k = 0; k < kLeaf; ++k) {
    const std::byte* from = first + offsets[k];
    if constexpr (kParts == 1) {
      x[k] = load_elements<Format, V>(from);
    } else {
      const auto low = V::load(from).raw;
      const auto high = V::load(from + sizeof(V)).raw;
      x[2 * k] = {hn::ConcatEven(typename V::Tag(), high, low)};
      x[2 * k + 1] = {hn::ConcatOdd(typename V::Tag(), high, low)};
    }
  }
  return x;
}

// The leaf lies at rows[lane] + offset. Elements past the first `count` may be left unset.
template <class Format, class T, int kParts>
TENFOLD_INLINE Leaf<Across<T>, kParts> load_across(const std::byte* const* rows, int64_t offset,
                                                   int count) {
  using V = Across<T>;
  Leaf<V, kParts> x{};
  if constexpr (std::is_same_v<Format, BFloat16>) {
    // Transposing pairs halves the shuffles, and each half is one step from a float32.
    auto pairs = load_transposed<uint32_t>(rows, offset);
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf / 2; ++i) {
      x[2 * i] = bits_as<float>(shift_left<16>(pairs[i]));
      x[2 * i + 1] = bits_as<float>(pairs[i] & Across<uint32_t>::splat(0xFFFF0000));
    }
  } else if constexpr (sizeof(T) == 1) {
    auto columns = load_transposed<T, kLeaf>(rows, offset);
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) x[i] = columns[i];
  } else {
    constexpr int kStep = kPerBlock<T>;
    constexpr int kBlocks = V::kCount / kStep;
    using Stored = typename Format::Stored;
    TENFOLD_UNROLL
    for (int first = 0; first < kLeaf * kParts; first += kStep) {
      if (first > 0 && first >= count * kParts) break;
      const int64_t at = offset + first * static_cast<int64_t>(sizeof(Stored));
      Array<V, kStep> pieces;
      TENFOLD_UNROLL
      for (int i = 0; i < kStep; ++i) {
        pieces[i] = decode<Format>(load_pieces<Stored, kStep, kBlocks>(
            rows[i] + at, rows[i + (kBlocks - 1) * kStep] + at));
      }
      pieces = transpose_blocks(pieces);
      TENFOLD_UNROLL
      for (int i = 0; i < kStep; ++i) x[first + i] = pieces[i];
    }
  }
  return x;
}

// [a0 + a1, b0 + b1, a2 + a3, b2 + b3], in each block.
template <class V>
TENFOLD_INLINE V add_pairs(V a, V b) {
  return V{hn::OddEven(b.raw, a.raw)} + V{hn::Shuffle2301(hn::OddEven(a.raw, b.raw))};
}

// Lane i of each block gets the sum of that block of four[i], added in adjacent pairs.
template <class V>
TENFOLD_INLINE V add_blocks(const Array<V, 4>& four) {
  const typename V::Tag d;
  const hn::Repartition<double, typename V::Tag> pairs;
  const auto a = hn::BitCast(pairs, add_pairs(four[0], four[1]).raw);
  const auto b = hn::BitCast(pairs, add_pairs(four[2], four[3]).raw);
  return V{hn::BitCast(d, hn::InterleaveLower(pairs, a, b))} +
         V{hn::BitCast(d, hn::InterleaveUpper(pairs, a, b))};
}

// pairwise(Add, term, load_across(...)) for float32. Adding between the shuffles saves half of
// them.
template <class Format, class Term>
TENFOLD_INLINE Across<float> add_across(Term term, const std::byte* const* rows, int64_t offset) {
  using V = Across<float>;
  // The second four are more rows, or if a vector is one block, the same rows' second halves.
  constexpr int kNextRow = V::kCount - 4;
  constexpr int kNextByte = (kLeaf - V::kCount) * sizeof(typename Format::Stored);
  Array<V, 4> first;
  Array<V, 4> second;
  TENFOLD_UNROLL
  for (int i = 0; i < 4; ++i) {
    first[i] = term(load_elements<Format, V>(rows[i] + offset));
    second[i] = term(load_elements<Format, V>(rows[kNextRow + i] + offset + kNextByte));
  }
  V a = add_blocks(first);
  V b = add_blocks(second);
  if constexpr (kNextRow == 0) {
    return a + b;
  } else {
    const typename V::Tag d;
    return V{hn::ConcatUpperLower(d, b.raw, a.raw)} + V{hn::ConcatLowerUpper(d, b.raw, a.raw)};
  }
}

// Compact rows are one stream, and are read out of order at that. So as the kernel passes through
// a window of memory, it fetches the next window as four streams.
template <int64_t kBytes>
TENFOLD_INLINE void prefetch_next_window(uintptr_t position) {
  constexpr uintptr_t kWindow = 64 * 1024;
  constexpr uintptr_t kQuarter = kWindow / 4;
  const uintptr_t next = (position | (kWindow - 1)) + 1 + position % kWindow / 4;
  for (uintptr_t line = 0; line < (kBytes + 3) / 4; line += cpu::kCacheLine) {
    for (uintptr_t quarter = 0; quarter < kWindow; quarter += kQuarter) {
      __builtin_prefetch(reinterpret_cast<const void*>(next + quarter + line), 0, 2);
    }
  }
}

// Of one lane in one plane.
template <class Reducer>
inline constexpr int64_t kStateBytes = sizeof(typename OneState<Reducer>::Item);

template <class State>
TENFOLD_INLINE State load_state(const std::byte* from, int64_t plane_bytes) {
  State state;
  TENFOLD_UNROLL
  for (int i = 0; i < State::kSize; ++i) state[i] = State::Item::load(from + i * plane_bytes);
  return state;
}

// Adds the state of the leaf with this number, for the lanes that begin at `level`.
template <class Reducer, class State>
TENFOLD_INLINE void push(const Reducer& reducer, const cpu::Stack& stack, std::byte* level,
                         int64_t leaf, State state) {
  for (; (leaf & 1) != 0; leaf >>= 1, level += stack.level_bytes) {
    state = reducer.merge(load_state<State>(level, stack.bottom.plane_bytes), state);
  }
  TENFOLD_UNROLL
  for (int i = 0; i < State::kSize; ++i) state[i].store(level + i * stack.bottom.plane_bytes);
}

template <class Reducer, class Elements>
TENFOLD_INLINE void push_leaf(const Reducer& reducer, const cpu::Stack& stack, std::byte* lanes,
                              int64_t leaf, const Elements& x, int count = kLeaf) {
  push(reducer, stack, lanes, leaf, leaf_state(reducer, x, {stack.position_of(leaf), count}));
}

// The stack and the loop can cost as much as a leaf's arithmetic, so kernels take several at a time
// where the reducer asks for it.
template <class Reducer>
inline constexpr bool kInBatches = Reducer::kParts == 1 && requires {
  Reducer::kBatch;
};

// How many of the leaves from `leaf` up to `end` to take now: a whole subtree.
template <class Reducer>
TENFOLD_INLINE int batch_size(int64_t leaf, int64_t end) {
  if constexpr (kInBatches<Reducer>) {
    if (leaf % Reducer::kBatch == 0 && leaf + Reducer::kBatch <= end) return Reducer::kBatch;
    if (leaf % 4 == 0 && leaf + 4 <= end) return 4;
  }
  return 1;
}

// leaves(i) loads the i-th leaf from `leaf`. Returns false if they must be taken one at a time.
template <class Reducer, class Leaves>
TENFOLD_INLINE bool push_batch(const Reducer& reducer, const cpu::Stack& stack, std::byte* lanes,
                               int64_t leaf, int count, const Leaves& leaves) {
  if constexpr (kInBatches<Reducer>) {
    typename Reducer::template State<LanesOf<Leaves>> state;
    if (reducer.try_batch(leaves, count, stack.position_of(leaf), state)) [[likely]] {
      const int level = count == 4 ? 2 : 4;
      push(reducer, stack, lanes + level * stack.level_bytes, leaf >> level, state);
      return true;
    }
  }
  return false;
}

}  // namespace tenfold::HWY_NAMESPACE
