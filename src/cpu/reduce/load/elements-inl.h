// Loads the elements of leaves into vectors, in the type that a reducer reads.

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
    // Loading into both blocks costs nothing extra, and then one shuffle both widens and shifts.
    const hn::Repartition<uint8_t, typename V::Tag> bytes;
    const hn::RebindToUnsigned<typename V::Tag> words;
    alignas(32) static constexpr uint32_t kToUpperHalves[] = {0x01008080, 0x03028080, 0x05048080,
                                                              0x07068080, 0x09088080, 0x0B0A8080,
                                                              0x0D0C8080, 0x0F0E8080};
    const auto to_upper_halves = hn::BitCast(bytes, hn::Load(words, kToUpperHalves));
    const auto twice = hn::LoadDup128(bytes, reinterpret_cast<const uint8_t*>(from));
    return {hn::BitCast(typename V::Tag(), hn::TableLookupBytesOr0(twice, to_upper_halves))};
  }
#elif HWY_TARGET == HWY_AVX3
  if constexpr (std::is_same_v<Format, BFloat16> && sizeof(V) == kVectorBytes) {
    // With AVX-512, one masked shuffle of words both widens and shifts.
    const auto to_upper_halves = hn::ShiftLeft<16>(hn::Iota(Along<uint32_t>::Tag(), 0));
    const auto words = _mm512_castsi256_si512(Raw<Format, V>::load(from).raw.raw);
    return {{_mm512_castsi512_ps(
        _mm512_maskz_permutexvar_epi16(0xAAAAAAAA, to_upper_halves.raw, words))}};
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

#if HWY_TARGET == HWY_AVX3
// Every other block of a and then of b.
template <int kFirst, class V>
TENFOLD_INLINE V of_blocks(V a, V b) {
  const Along<double>::Tag d;
  const hn::Vec512<double> blocks{_mm512_shuffle_f64x2(
      hn::BitCast(d, a.raw).raw, hn::BitCast(d, b.raw).raw, kFirst == 0 ? 0x88 : 0xDD)};
  return {hn::BitCast(typename V::Tag(), blocks)};
}

// Two blocks' worth of elements from each row, with half as many loads as a block at a time takes.
template <class Format, class V, class List>
TENFOLD_INLINE auto load_two_blocks(const List& rows, int64_t offset) {
  using Stored = typename Format::Stored;
  using Piece = Lanes<Stored, V::kCount / 2>;
  constexpr int kStep = kPerBlock<typename V::Lane>;
  Array<Array<V, kStep>, 2> halves;
  TENFOLD_UNROLL
  for (int half = 0; half < 2; ++half) {
    TENFOLD_UNROLL
    for (int i = 0; i < kStep; ++i) {
      const int row = 2 * kStep * half + i;
      halves[half][i] = decode<Format>(Raw<Format, V>{
          hn::Combine(typename Raw<Format, V>::Tag(), Piece::load(rows[row + kStep] + offset).raw,
                      Piece::load(rows[row] + offset).raw)});
    }
    halves[half] = transpose_blocks(halves[half]);
  }
  Array<V, 2 * kStep> x;
  TENFOLD_UNROLL
  for (int i = 0; i < kStep; ++i) {
    x[i] = of_blocks<0>(halves[0][i], halves[1][i]);
    x[kStep + i] = of_blocks<1>(halves[0][i], halves[1][i]);
  }
  return x;
}
#endif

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
    auto columns = load_transposed<T, kLeaf, V::kCount>(rows, offset);
    TENFOLD_UNROLL
    for (int i = 0; i < kLeaf; ++i) x[i] = columns[i];
#if HWY_TARGET == HWY_AVX3
  } else if constexpr (sizeof(V) == kVectorBytes && sizeof(T) >= 4) {
    TENFOLD_UNROLL
    for (int first = 0; first < kLeaf * kParts; first += V::kCount / 2) {
      auto some =
          load_two_blocks<Format, V>(rows, offset + first * sizeof(typename Format::Stored));
      TENFOLD_UNROLL
      for (int i = 0; i < some.kSize; ++i) x[first + i] = some[i];
    }
#endif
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

}  // namespace tenfold::HWY_NAMESPACE
