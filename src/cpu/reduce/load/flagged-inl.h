// The cursors of the loader that skips in registers. They move through a mask of bytes too, if
// there is one, and flags_of(leaf)[k] gives the flags of element k in lanes as wide as the
// elements.

namespace tenfold::HWY_NAMESPACE {

// The flags that lie side by side at `from`.
template <class V>
TENFOLD_INLINE BitsOf<V> load_flags(const std::byte* from) {
  using Lane = typename BitsOf<V>::Lane;
  return bits_as<Lane>(widen<Unsigned<sizeof(Lane)>>(As<uint8_t, V>::load(from)));
}

template <class Format, class V>
struct FlaggedDown : LeavesDown<Format, V, 1> {
  using Base = LeavesDown<Format, V, 1>;

  struct Flags {
    TENFOLD_INLINE BitsOf<V> operator[](int k) const { return load_flags<V>(first + offsets[k]); }
    const std::byte* first;
    const std::array<int64_t, kLeaf>& offsets;
  };

  TENFOLD_INLINE explicit FlaggedDown(const cpu::Columns& work)
      : Base(work), mask(work.operands[kMask]) {}

  TENFOLD_INLINE bool has_mask() const { return mask.segments != nullptr; }
  TENFOLD_INLINE Flags flags_of(Spot spot) const {
    return {row + spot.leaf * mask.leaf_step + column + spot.vector * V::kCount, mask.row_offsets};
  }
  TENFOLD_INLINE Flags flags_of(int leaf) const { return flags_of({leaf, 0}); }

  TENFOLD_INLINE void seek(const cpu::Columns& work, int64_t segment, int64_t leaf) {
    Base::seek(work, segment, leaf);
    if (has_mask()) row = mask.segments[segment] + leaf * mask.leaf_step;
    column = 0;
  }
  TENFOLD_INLINE void next(int64_t vectors = 1) {
    Base::next(vectors);
    column += vectors * V::kCount;
  }

  TENFOLD_INLINE bool would_cross_limit(const cpu::Columns& work, int64_t vectors) const {
    return Base::would_cross_limit(work, vectors) ||
           (has_mask() && cpu::room_before(mask.limit, row + mask.furthest) <
                              static_cast<uintptr_t>(vectors * V::kCount));
  }

  const cpu::Columns::Operand& mask;
  const std::byte* row = nullptr;
  int64_t column = 0;
};

template <class Format, class V>
struct FlaggedAcross : LeavesAcross<Format, V, 1> {
  using Base = LeavesAcross<Format, V, 1>;
  using Word = Unsigned<sizeof(typename V::Lane)>;

  // A row's eight flags are transposed as a few words, and stay where they are in those.
  struct Flags {
    TENFOLD_INLINE BitsOf<V> operator[](int k) const {
      const auto byte = static_cast<Word>(Word{0xFF} << (8 * (k % sizeof(Word))));
      return bits_as<Signed<sizeof(Word)>>(words[k / sizeof(Word)] & As<Word, V>::splat(byte));
    }
    Array<As<Word, V>, kPerBlock<Word>> words;
  };

  TENFOLD_INLINE FlaggedAcross(const cpu::Rows& work, int64_t first_row)
      : Base(work, first_row),
        mask_rows(work.operands[kMask].rows != nullptr ? work.operands[kMask].rows + first_row
                                                       : nullptr),
        mask_offset(work.operands[kMask].offset),
        mask_step(work.operands[kMask].step) {
    if (has_mask() && work.in_one_stream)
      next_flags = Base::stream_after(mask_rows, mask_offset, this->distance);
  }

  TENFOLD_INLINE bool has_mask() const { return mask_rows != nullptr; }
  TENFOLD_INLINE Flags flags_of(int64_t leaf) const {
    return {load_transposed<Word, kLeaf, V::kCount>(mask_rows, mask_offset + leaf * kLeaf)};
  }

  TENFOLD_INLINE void seek(const cpu::Rows& work, int64_t repeat, int64_t leaf) {
    Base::seek(work, repeat, leaf);
    mask_offset = work.operands[kMask].offset + repeat * mask_step + leaf * kLeaf;
  }
  TENFOLD_INLINE void advance(int leaves) {
    Base::advance(leaves);
    mask_offset += leaves * kLeaf;
  }
  TENFOLD_INLINE void next_repeat() {
    Base::next_repeat();
    mask_offset += mask_step;
  }

  TENFOLD_INLINE int64_t repeats_within_limit(const cpu::Rows& work, int64_t first_row,
                                              int64_t most) const {
    most = Base::repeats_within_limit(work, first_row, most);
    if (!has_mask()) return most;
    return repeats_with_room(work.operands[kMask], first_row, V::kCount, mask_offset, kLeaf, most);
  }

  TENFOLD_INLINE void prefetch(int64_t bytes) const {
    Base::prefetch(bytes);
    prefetch_flags(mask_offset);
  }
  TENFOLD_INLINE void prefetch_step(int64_t leaf) const {
    Base::prefetch_step(leaf);
    prefetch_flags(mask_offset + leaf * kLeaf);
  }

  // Each leaf prefetches the flags of one row in turn, which reaches every row once for each cache
  // line.
  TENFOLD_INLINE void prefetch_flags(int64_t at) const {
    if (!has_mask()) return;
    if (next_flags != 0) return prefetch_twice<V::kCount * kLeaf>(next_flags, V::kCount * at);
    const auto turn = static_cast<uint64_t>(at) / kLeaf % V::kCount;
    __builtin_prefetch(mask_rows[cpu::stream_in_turn(turn)] + at + this->distance / 2);
  }

  const std::byte* const* mask_rows;
  int64_t mask_offset;
  int64_t mask_step;
  uintptr_t next_flags = 0;  // as next_rows is
};

// Eight consecutive vectors of one row, which stand for a leaf where the order is free.
template <class V>
struct FlaggedChunk {
  static constexpr int64_t kElements = kLeaf * V::kCount;

  TENFOLD_INLINE Leaf<V> elements(int /*leaf*/, int /*count*/) const {
    Leaf<V> x;
    TENFOLD_UNROLL
    for (int k = 0; k < kLeaf; ++k) x[k] = V::load(from + k * sizeof(V));
    return x;
  }

  TENFOLD_INLINE bool has_mask() const { return flags != nullptr; }
  TENFOLD_INLINE FlaggedChunk flags_of(int /*leaf*/) const { return *this; }
  TENFOLD_INLINE BitsOf<V> operator[](int k) const { return load_flags<V>(flags + k * V::kCount); }

  const std::byte* from;
  const std::byte* flags;
};

// The chunks of one row. The last is read from a copy, whose mask skips what is not in the row.
template <class V>
class FlaggedRow {
 public:
  using Chunk = FlaggedChunk<V>;
  static constexpr int64_t kBytes = sizeof(typename V::Lane);

  TENFOLD_INLINE void open(const cpu::Rows& work, int64_t row, int64_t repeat, bool inverts_mask) {
    whole_ = work.length / Chunk::kElements;
    prefetch_ = work.prefetch;
    const auto& [input, mask] = work.operands;
    first_ = {input.rows[row] + input.offset + repeat * input.step,
              mask.rows != nullptr ? mask.rows[row] + mask.offset + repeat * mask.step : nullptr};
    const int64_t rest = work.length % Chunk::kElements;
    chunks_ = whole_ + (rest > 0 ? 1 : 0);
    padding_ = chunks_ * Chunk::kElements - work.length;
    if (rest == 0) return;
    const Chunk last = in_place(whole_);
    cpu::copy_up_to(last.from + rest * kBytes, last.from, elements_, sizeof(elements_));
    std::memset(flags_, inverts_mask ? 1 : 0, sizeof(flags_));
    last.has_mask() ? std::memcpy(flags_, last.flags, rest) : std::memset(flags_, 1, rest);
  }

  TENFOLD_INLINE int64_t chunks() const { return chunks_; }
  TENFOLD_INLINE int64_t padding() const { return padding_; }

  TENFOLD_INLINE Chunk operator[](int64_t index) const {
    if (index == whole_) return {elements_, flags_};
    const Chunk chunk = in_place(index);
    prefetch_chunk<V>(chunk.from, prefetch_, false);
    return chunk;
  }

 private:
  TENFOLD_INLINE Chunk in_place(int64_t index) const {
    return {first_.from + index * Chunk::kElements * kBytes,
            first_.has_mask() ? first_.flags + index * Chunk::kElements : nullptr};
  }

  Chunk first_;
  int64_t whole_;
  int64_t chunks_;
  int64_t padding_;
  int64_t prefetch_;
  std::byte elements_[Chunk::kElements * kBytes];
  std::byte flags_[Chunk::kElements];
};

}  // namespace tenfold::HWY_NAMESPACE
