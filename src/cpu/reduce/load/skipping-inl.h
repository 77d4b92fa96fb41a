// The loader that skips in registers. It reads floats, and a mask of bytes beside them if there is
// one. It puts the filler in place of each skipped element, and counts what is left.

namespace tenfold::HWY_NAMESPACE {

template <class V>
using BitsOf = As<Signed<sizeof(typename V::Lane)>, V>;

// These cursors move through the mask too. flags_of_leaf()[k] has the flags of element k.
template <class Format, class V>
struct FlaggedDown : LeavesDown<Format, V, 1> {
  using Base = LeavesDown<Format, V, 1>;

  struct Flags {
    TENFOLD_INLINE BitsOf<V> operator[](int k) const {
      using Lane = typename BitsOf<V>::Lane;
      auto bytes = As<uint8_t, V>::load(first + offsets[k]);
      return bits_as<Lane>(widen<Unsigned<sizeof(Lane)>>(bytes));
    }
    const std::byte* first;
    const std::array<int64_t, kLeaf>& offsets;
  };

  TENFOLD_INLINE explicit FlaggedDown(const cpu::Columns& work)
      : Base(work), mask(work.operands[kMask]) {}

  TENFOLD_INLINE bool has_mask() const { return mask.segments != nullptr; }
  TENFOLD_INLINE Flags flags_of_leaf() const { return {row + column, mask.row_offsets}; }

  TENFOLD_INLINE void seek(const cpu::Columns& work, int64_t segment, int64_t leaf) {
    Base::seek(work, segment, leaf);
    if (has_mask()) row = mask.segments[segment] + leaf * mask.leaf_step;
    column = 0;
  }
  TENFOLD_INLINE void next() {
    Base::next();
    column += V::kCount;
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
        mask_step(work.operands[kMask].step) {}

  TENFOLD_INLINE bool has_mask() const { return mask_rows != nullptr; }
  TENFOLD_INLINE Flags flags_of_leaf() const {
    return {load_transposed<Word, kLeaf, V::kCount>(mask_rows, mask_offset)};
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
    if (!has_mask() || most == 0) return most;
    return repeats_with_room(work.operands[kMask], first_row, V::kCount, mask_offset, kLeaf, most);
  }

  // One row's flags with each leaf, so that each has had its turn before its line is used up.
  TENFOLD_INLINE void prefetch(int64_t bytes) const {
    Base::prefetch(bytes);
    if (!has_mask()) return;
    const auto turn = static_cast<uint64_t>(mask_offset) / kLeaf % V::kCount;
    __builtin_prefetch(mask_rows[turn] + mask_offset + this->distance / 2);
  }

  const std::byte* const* mask_rows;
  int64_t mask_offset;
  int64_t mask_step;
};

// Whole numbers from 0 to 8.
template <class V>
TENFOLD_INLINE As<double, V> small_as_double(V n) {
  if constexpr (sizeof(typename V::Lane) < 8) {
    return widen<double>(widen<int32_t>(n));
  } else {  // few processors convert these
    const auto window = As<double, V>::splat(kIntegerWindow);
    return bits_as<double>(n | bits_as<int64_t>(window)) - window;
  }
}

template <class TheFormat, class TheReducer>
struct SkippingLoader {
  using Format = TheFormat;
  using Reducer = TheReducer;
  using Input = typename Reducer::Input;
  using Bits = Signed<sizeof(Input)>;
  using Down = FlaggedDown<Format, Along<Input>>;
  template <class V>
  using Transposed = FlaggedAcross<Format, V>;
  static constexpr bool kBatches = false;
  static constexpr Family kFamily = Family::TENFOLD_FAMILY;

  // In each lane, how many elements were skipped, and how many of those came before any was kept.
  template <class B>
  struct Skipped {
    B all;
    B leading;
  };

  TENFOLD_INLINE explicit SkippingLoader(const Recipe& recipe)
      : reducer(recipe),
        omits(recipe.nan_policy == NanPolicy::kOmit),
        has_two_ends(recipe.op == Op::kMinMax) {
    // Elements are looked at as the reducer reads them, which for a 16-bit sum is as float32.
    top = static_cast<Bits>(FloatFormat(kIsPlain<Format> ? recipe.source : DType::kFloat32).top);
    typename Format::Stored stored;
    std::memcpy(&stored, skipped_bytes(recipe).data(), sizeof(stored));
    filler = bits_as<Bits>(decode_one(Format{}, stored)).value;
  }

  template <bool kMasked, bool kOmits, class Leaves, class V, class B>
  TENFOLD_INLINE void fill(const Leaves& leaves, Leaf<V>& x, int count, Bits with,
                           Skipped<B>& skipped) const {
    Leaf<B> flags;
    if constexpr (kMasked) {
      auto of_leaf = leaves.flags_of_leaf();
      TENFOLD_UNROLL
      for (int k = 0; k < kLeaf; ++k) flags[k] = of_leaf[k];
    }
    B none_kept = B::splat(-1);
    TENFOLD_UNROLL
    for (int k = 0; k < kLeaf; ++k) {
      B bits = bits_as<Bits>(x[k]);
      B skips = kMasked ? is_masked_out(flags[k]) : is_nan(bits, top);
      if constexpr (kMasked && kOmits) skips = either(skips, is_nan(bits, top));
      // stats tells a NaN from the filler by its sign.
      if constexpr (kFamily == Family::kStats)
        bits = select(is_nan(bits, top), B::splat(kAllButSign<Bits>), bits);
      x[k] = bits_as<Input>(select(skips, B::splat(with), bits));
      if (k >= count) continue;
      none_kept = none_kept & skips;
      skipped.all = skipped.all - skips;
      skipped.leading = skipped.leading - none_kept;
    }
  }

  template <class Leaves, class B>
  TENFOLD_INLINE auto filled_state(const Leaves& leaves, Place place, Bits with,
                                   Skipped<B>& skipped) const {
    auto x = leaves.first_elements(place.count);
    skipped = {B::splat(0), B::splat(0)};
    if (!leaves.has_mask()) {
      fill<false, true>(leaves, x, place.count, with, skipped);
    } else if (omits) {
      fill<true, true>(leaves, x, place.count, with, skipped);
    } else {
      fill<true, false>(leaves, x, place.count, with, skipped);
    }
    return padded_state(reducer, x, place);
  }

  template <class Leaves>
  TENFOLD_INLINE auto state(const Leaves& leaves, Place place, TallyLanes tally) const {
    Skipped<BitsOf<typename Leaves::V>> skipped;
    auto state = filled_state(leaves, place, filler, skipped);
    if (tally.tallies.kept != nullptr) count(skipped, place, tally);
    // No one filler serves both ends of minmax, so the greatest is found in a second round.
    if constexpr (requires { reducer.wants_greatest; }) {
      if (has_two_ends) state[1] = filled_state(leaves, place, filler ^ kSignBit<Bits>, skipped)[1];
    }
    return state;
  }

  template <class B>
  TENFOLD_INLINE static void count(Skipped<B> skipped, Place place, TallyLanes tally) {
    using Sums = As<double, B>;
    B kept = B::splat(static_cast<Bits>(place.count)) - skipped.all;
    if (tally.count < B::kCount) kept = kept & first_lanes<B>(static_cast<int>(tally.count));
    auto* totals = reinterpret_cast<std::byte*>(tally.tallies.kept + tally.lane);
    (Sums::load(totals) + small_as_double(kept)).store(totals);
    if constexpr (kFamily == Family::kSearch) {
      using Positions = As<int64_t, B>;
      auto* firsts = reinterpret_cast<std::byte*>(tally.tallies.first + tally.lane);
      Positions before = Positions::load(firsts);
      Positions here = widen<int64_t>(skipped.leading) + Positions::splat(place.position);
      select(widen<int64_t>(kept) == Positions::splat(0), before, lesser(before, here))
          .store(firsts);
    }
  }

  Reducer reducer;
  bool omits;
  bool has_two_ends;
  Bits top;
  Bits filler;
};

// Which reducers get this loader: those that read floats of 16 bits or more, some of them as bits.
template <class Reducer>
inline constexpr bool kReadsFloats =
    std::is_floating_point_v<typename Reducer::Input>&& Reducer::kParts == 1;
template <class T>
inline constexpr bool kReadsFloats<Range<T, true>> = sizeof(T) > 1;
template <class T>
inline constexpr bool kReadsFloats<FloatAbsMax<T>> = sizeof(T) > 1;
template <class T>
inline constexpr bool kReadsFloats<Search<T, true>> = sizeof(T) > 1;
template <class T>
inline constexpr bool kReadsFloats<Count<T>> = sizeof(T) > 1;

}  // namespace tenfold::HWY_NAMESPACE
