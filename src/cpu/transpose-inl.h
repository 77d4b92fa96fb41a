// Transposes in registers. Included once per target.

namespace tenfold::HWY_NAMESPACE {

// Shuffles are cheap only within a block of 16 bytes, so vectors are built from such pieces.
inline constexpr int kBlockBytes = 16;

// A lane is a row, and so a stream through memory. More than eight streams with a power-of-two
// stride evict each other from the first-level cache, so transposes stop at 256 bits.
inline constexpr int kTransposeBytes = std::min(kVectorBytes, 32);

template <class T>
using Across = Lanes<T, kTransposeBytes / sizeof(T)>;

template <class T>
inline constexpr int kPerBlock = kBlockBytes / sizeof(T);

// kCount values from each of one or two rows, side by side.
template <class T, int kCount, int kRows>
TENFOLD_INLINE Lanes<T, kCount * kRows> load_pieces(const std::byte* first,
                                                    const std::byte* second) {
  using Piece = Lanes<T, kCount>;
  if constexpr (kRows == 1) {
    return Piece::load(first);
  } else {
    return {hn::Combine(hn::FixedTag<T, 2 * kCount>(), Piece::load(second).raw,
                        Piece::load(first).raw)};
  }
}

// Treats each block on its own: lane j of vector i goes to lane i of vector j.
template <class V, int kCount>
TENFOLD_INLINE Array<V, kCount> transpose_blocks(Array<V, kCount> rows) {
  const typename V::Tag d;
  TENFOLD_UNROLL
  for (int round = 1; round < kCount; round *= 2) {
    Array<V, kCount> mixed;
    TENFOLD_UNROLL
    for (int i = 0; i < kCount / 2; ++i) {
      mixed[2 * i] = {hn::InterleaveLower(d, rows[i].raw, rows[i + kCount / 2].raw)};
      mixed[2 * i + 1] = {hn::InterleaveUpper(d, rows[i].raw, rows[i + kCount / 2].raw)};
    }
    rows = mixed;
  }
  return rows;
}

// Reads kBytes at rows[lane] + offset for each lane. Vector i holds every row's i-th T.
template <class T, int kBytes = kBlockBytes, class Rows>
TENFOLD_INLINE Array<Across<T>, kPerBlock<T>> load_transposed(const Rows& rows, int64_t offset) {
  constexpr int kCount = kPerBlock<T>;
  constexpr int kBlocks = kTransposeBytes / kBlockBytes;
  Array<Across<T>, kCount> pieces;
  TENFOLD_UNROLL
  for (int i = 0; i < kCount; ++i) {
    const std::byte* first = rows[i] + offset;
    const std::byte* second = rows[i + (kBlocks - 1) * kCount] + offset;
    if constexpr (kBytes == kBlockBytes) {
      pieces[i] = load_pieces<T, kCount, kBlocks>(first, second);
    } else {
      using Half = Lanes<T, kCount / 2>;
      const hn::FixedTag<T, kCount> block;
      const auto low = hn::ZeroExtendVector(block, Half::load(first).raw);
      if constexpr (kBlocks == 1) {
        pieces[i] = {low};
      } else {
        const auto high = hn::ZeroExtendVector(block, Half::load(second).raw);
        pieces[i] = {hn::Combine(typename Across<T>::Tag(), high, low)};
      }
    }
  }
  return transpose_blocks(pieces);
}

}  // namespace tenfold::HWY_NAMESPACE
