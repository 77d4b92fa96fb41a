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

// A list of rows that are a constant step apart.
struct StridedRows {
  TENFOLD_INLINE const std::byte* operator[](int row) const { return first + row * stride; }
  const std::byte* first;
  int64_t stride;
};

// kCount values from rows[row] + offset, and from every kCount-th row after it below kLanes, side
// by side. Only the first kLoaded values of each piece are read, and the others are zeros.
template <class T, int kCount, int kLoaded, int kLanes, class List>
TENFOLD_INLINE Lanes<T, kLanes> load_pieces(const List& rows, int row, int64_t offset) {
  const hn::FixedTag<T, kLanes> d;
  if constexpr (kLanes > kCount) {
    return {hn::Combine(
        d, load_pieces<T, kCount, kLoaded, kLanes / 2>(rows, row + kLanes / 2, offset).raw,
        load_pieces<T, kCount, kLoaded, kLanes / 2>(rows, row, offset).raw)};
  } else if constexpr (kLoaded < kCount) {
    return {hn::ZeroExtendVector(
        d, load_pieces<T, kCount / 2, kLoaded, kLanes / 2>(rows, row, offset).raw)};
  } else {
    return Lanes<T, kLanes>::load(rows[row] + offset);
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
template <class T, int kBytes = kBlockBytes, int kLanes = Across<T>::kCount, class List>
TENFOLD_INLINE Array<Lanes<T, kLanes>, kPerBlock<T>> load_transposed(const List& rows,
                                                                     int64_t offset) {
  Array<Lanes<T, kLanes>, kPerBlock<T>> pieces;
  TENFOLD_UNROLL
  for (int i = 0; i < kPerBlock<T>; ++i) {
    pieces[i] = load_pieces<T, kPerBlock<T>, kBytes / sizeof(T), kLanes>(rows, i, offset);
  }
  return transpose_blocks(pieces);
}

}  // namespace tenfold::HWY_NAMESPACE
