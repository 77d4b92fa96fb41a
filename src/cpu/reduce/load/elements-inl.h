// Loads the elements of leaves into vectors, in the type that a reducer reads.

namespace tenfold::HWY_NAMESPACE {

// A whole vector of T.
template <class T>
using Along = Lanes<T, kVectorBytes / sizeof(T)>;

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
  } else if constexpr (std::is_same_v<Format, Minifloat<DType::kFloat8E5M2>>) {
    return decode<Float16>(shift_left<8>(widen<uint16_t>(raw)));
  } else if constexpr (std::is_same_v<Format, Minifloat<DType::kFloat8E4M3FN>>) {
    // As a float16 it is 2^8 times too small. Only a NaN carries into the exponent's top bit.
    using Half = As<uint16_t, V>;
    Half bits = shift_left<7>(bits_as<uint16_t>(widen<int16_t>(bits_as<int8_t>(raw)))) &
                Half::splat(0xBF80);
    return decode<Float16>(bits | ((bits + Half::splat(0x80)) & Half::splat(0x4000))) *
           As<float, V>::splat(0x1p8);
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
      V low = V::load(from);
      V high = V::load(from + sizeof(V));
      x[2 * k] = every_other<0>(low, high);
      x[2 * k + 1] = every_other<1>(low, high);
    }
  }
  return x;
}

// The leaf lies at rows[lane] + offset. Elements past the first `count` may be left unset.
template <class Format, class V, int kParts, class List>
TENFOLD_INLINE Leaf<V, kParts> load_across(const List& rows, int64_t offset, int count) {
  using T = typename V::Lane;
  Leaf<V, kParts> x{};
  if constexpr (std::is_same_v<Format, BFloat16>) {
    // Transposing pairs halves the shuffles, and each half is one step from a float32.
    auto pairs = load_transposed<uint32_t, kBlockBytes, V::kCount>(rows, offset);
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf / 2; ++i) {
      x[2 * i] = bits_as<float>(shift_left<16>(pairs[i]));
      x[2 * i + 1] = bits_as<float>(pairs[i] & As<uint32_t, V>::splat(0xFFFF0000));
    }
  } else if constexpr (sizeof(T) == 1) {
    auto columns = load_transposed<T, kLeaf>(rows, offset);
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) x[i] = columns[i];
  } else {
    constexpr int kStep = kPerBlock<T>;
    using Stored = typename Format::Stored;
    TENFOLD_UNROLL
    for (int first = 0; first < kLeaf * kParts; first += kStep) {
      if (first > 0 && first >= count * kParts) break;
      const int64_t at = offset + first * static_cast<int64_t>(sizeof(Stored));
      Array<V, kStep> pieces;
      TENFOLD_UNROLL
      for (int i = 0; i < kStep; ++i) {
        pieces[i] = decode<Format>(load_pieces<Stored, kStep, kStep, V::kCount>(rows, i, at));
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
  settle(a, b);  // or each is loaded twice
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

// One leaf of a row, or in a vector with room for two, also that of the row eight further on.
template <class Format, class V, class List>
TENFOLD_INLINE V load_leaves(const List& rows, int row, int64_t offset) {
  if constexpr (V::kCount <= kLeaf) {
    return load_elements<Format, V>(rows[row] + offset);
  } else {
    using Stored = typename Format::Stored;
    return decode<Format>(load_pieces<Stored, kLeaf, kLeaf, V::kCount>(rows, row, offset));
  }
}

// pairwise(Add, term, load_across(...)) for float32. Adding between the shuffles saves half of
// them.
template <class Format, class V, class Term, class List>
TENFOLD_INLINE V add_across(Term term, const List& rows, int64_t offset) {
  // The second four are more rows, or if a vector is one block, the same rows' second halves.
  constexpr int kNextRow = V::kCount == 4 ? 0 : 4;
  constexpr int kNextByte = (4 - kNextRow) * sizeof(typename Format::Stored);
  Array<V, 4> first;
  Array<V, 4> second;
  TENFOLD_UNROLL
  for (int i = 0; i < 4; ++i) {
    first[i] = term(load_leaves<Format, V>(rows, i, offset));
    second[i] = term(load_leaves<Format, V>(rows, kNextRow + i, offset + kNextByte));
  }
  V a = add_blocks(first);
  V b = add_blocks(second);
  if constexpr (V::kCount == 4) {
    return a + b;
  } else if constexpr (V::kCount == 8) {
    const typename V::Tag d;
    return V{hn::ConcatUpperLower(d, b.raw, a.raw)} + V{hn::ConcatLowerUpper(d, b.raw, a.raw)};
  } else {
    return V{hn::OddEvenBlocks(b.raw, a.raw)} +
           V{hn::SwapAdjacentBlocks(hn::OddEvenBlocks(a.raw, b.raw))};
  }
}

// The total of the terms of the leaf at rows[lane] + offset, in the quickest way for its format.
template <class Format, class V, class Term, class List>
TENFOLD_INLINE V sum_across(Term term, const List& rows, int64_t offset) {
  if constexpr (std::is_same_v<Format, BFloat16> || sizeof(typename V::Lane) == 8) {
    return pairwise(Add{}, term, load_across<Format, V, 1>(rows, offset, kLeaf));
  } else {
    return add_across<Format, V>(term, rows, offset);
  }
}

// Rows that lie back to back make a single stream, which cannot keep memory busy. So while a kernel
// passes through one window of memory, it fetches the next window as four streams.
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

}  // namespace tenfold::HWY_NAMESPACE
