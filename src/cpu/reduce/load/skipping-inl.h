// The loader that skips in registers. It reads floats, and a mask of bytes beside them if there is
// one. It puts the filler in place of each skipped element, and counts what is left.

namespace tenfold::HWY_NAMESPACE {

// For small counts.
template <class V>
TENFOLD_INLINE As<double, V> small_as_double(V n) {
  if constexpr (sizeof(typename V::Lane) < 8) {
    return widen<double>(widen<int32_t>(n));
  } else {
    return as_float(n);
  }
}

// The term of an element, or 0 for a NaN.
template <class Term>
struct UnlessNan {
  template <class V>
  TENFOLD_INLINE V operator()(V x) const {
    return select(x == x, Term{}(x), V::splat(0));
  }
};

struct One {
  template <class V>
  TENFOLD_INLINE V operator()(V /*x*/) const {
    return V::splat(1);
  }
};

// A quick batch of a sum, whose NaNs are dropped as they are loaded.
template <class Leaves>
struct BatchWithoutNans {
  template <class Term>
  TENFOLD_INLINE auto totals(Term /*term*/) const {
    return leaves.totals(UnlessNan<Term>{});
  }

  const Leaves& leaves;
};

template <class TheFormat, class TheReducer>
struct SkippingLoader {
  using Format = TheFormat;
  using Reducer = TheReducer;
  using Input = typename Reducer::Input;
  using Bits = Signed<sizeof(Input)>;
  using Down = FlaggedDown<Format, Along<Input>>;
  template <class V>
  using Transposed = FlaggedAcross<Format, V>;
  static constexpr bool kSkips = true;
  static constexpr bool kHasQuickBatch = false;
  // The other reducers keep up with memory a leaf at a time.
  static constexpr bool kFillsSheets = is_costly(kFamily);

  // In each lane, how many elements were skipped, and how many of those came before any was kept.
  template <class B>
  struct Skipped {
    B all;
    B leading;
  };

  TENFOLD_INLINE explicit SkippingLoader(const Recipe& recipe)
      : reducer(recipe),
        omits(recipe.nan_policy == NanPolicy::kOmit),
        masks(recipe.masked),
        has_two_ends(recipe.op == Op::kMinMax),
        inversion(recipe.inverts_mask ? -1 : 0) {
    // Elements are looked at as the reducer reads them, which for a 16-bit sum is as float32.
    top = static_cast<Bits>(FloatFormat(kIsPlain<Format> ? recipe.source : DType::kFloat32).top);
    typename Format::Stored stored;
    std::memcpy(&stored, skipped_bytes(recipe).data(), sizeof(stored));
    filler = bits_as<Bits>(decode_one(Format{}, stored)).value;
  }

  // Skips what the mask leaves out, or else the NaNs.
  template <bool kMasked, class Leaves, class V, class B>
  TENFOLD_INLINE void fill(const Leaves& leaves, auto leaf, Leaf<V>& x, int count, Bits with,
                           Skipped<B>& skipped) const {
    Leaf<B> flags;
    if constexpr (kMasked) {
      auto of_leaf = leaves.flags_of(leaf);
      TENFOLD_UNROLL
      for (int k = 0; k < kLeaf; ++k) flags[k] = of_leaf[k];
    }
    B none_kept = B::splat(-1);
    TENFOLD_UNROLL
    for (int k = 0; k < kLeaf; ++k) {
      B bits = bits_as<Bits>(x[k]);
      B skips = kMasked ? is_masked_out(flags[k]) ^ B::splat(inversion) : is_nan(bits, top);
      // stats tells a NaN from the filler by its sign.
      if constexpr (kFamily == Family::kStats)
        bits = select(is_nan(bits, top), B::splat(kAllButSign<Bits>), bits);
      if constexpr (kFamily == Family::kSum) {  // whose filler is 0
        x[k] = bits_as<Input>(unless(skips, bits));
      } else if constexpr (kMasked || kFamily != Family::kMoments) {  // where any NaN will do
        x[k] = bits_as<Input>(select(skips, B::splat(with), bits));
      }
      if (k >= count) continue;
      none_kept = none_kept & skips;
      skipped.all = skipped.all - skips;
      skipped.leading = skipped.leading - none_kept;
    }
  }

  // A leaf from the cursor on, with `with` in place of what is skipped.
  template <class Leaves, class B>
  TENFOLD_INLINE auto filled(const Leaves& leaves, auto leaf, int count, Bits with,
                             Skipped<B>& skipped) const {
    auto x = leaves.elements(leaf, count);
    skipped = {B::splat(0), B::splat(0)};
    if (leaves.has_mask()) {
      fill<true>(leaves, leaf, x, count, omits ? kAllButSign<Bits> : with, skipped);
      if (!omits) return x;
      // What the mask leaves out is now a NaN, and is counted with the others. In a sum it is 0.
      if constexpr (kFamily != Family::kSum) skipped = {B::splat(0), B::splat(0)};
    }
    if constexpr (kFamily != Family::kStats) fill<false>(leaves, leaf, x, count, with, skipped);
    return x;
  }

  template <class Leaves, class B>
  TENFOLD_INLINE auto state(const Leaves& leaves, Place place, Skipped<B>& skipped) const {
    auto x = filled(leaves, 0, place.count, filler, skipped);
    auto state = padded_state(reducer, x, place);
    // No one filler serves both ends of minmax, so the greatest is found in a second round.
    if constexpr (requires { reducer.wants_greatest; }) {
      if (has_two_ends) [[unlikely]] {
        x = filled(leaves, 0, place.count, filler ^ kSignBit<Bits>, skipped);
        state[1] = padded_state(reducer, x, place)[1];
      }
    }
    return state;
  }

  template <class Leaves>
  TENFOLD_INLINE auto state(const Leaves& leaves, Place place, TallyLanes tally) const {
    Skipped<BitsOf<typename Leaves::V>> skipped;
    auto found = state(leaves, place, skipped);
    count(skipped, place, tally);
    return found;
  }

  // Along rows, a sum with no mask adds its elements, and counts them, without a full transpose.
  template <class Leaves, class S>
  requires(kFamily == Family::kSum && Gives<Reducer, Field::kValue>) TENFOLD_INLINE
      bool try_unmasked_batch(const Leaves& leaves, S& state, TallyLanes tally) const {
    if (!reducer.try_batch(BatchWithoutNans<Leaves>{leaves}, state)) [[unlikely]]
      return false;
    if (tally.tallies.kept == nullptr) return true;
    const auto [a, b, c, d] = leaves.totals(UnlessNan<One>{});
    auto* totals = reinterpret_cast<std::byte*>(tally.tallies.kept + tally.lane);
    (S::Item::load(totals) + widen<double>((a + b) + (c + d))).store(totals);
    return true;
  }

  // Steps that skip, and count what they keep. So each must be taken once.
  template <class Steps>
  struct Skipping {
    TENFOLD_INLINE auto operator()(int step) const {
      Skipped<BitsOf<LanesOf<Steps>>> skipped;
      auto x = loader.filled(steps.leaves, steps.reach(step), kLeaf, loader.filler, skipped);
      count(skipped, {0, kLeaf}, tally.from(step * lanes_per_step));
      return x;
    }
    const SkippingLoader& loader;
    const Steps& steps;
    TallyLanes tally;
    int64_t lanes_per_step;
  };

  template <class Steps, class Sheet>
  TENFOLD_INLINE void enter(const Steps& steps, Entries<Sheet> entries, int count, TallyLanes tally,
                            cpu::Pace& pace) const {
    if constexpr (kFamily == Family::kMoments) {
      // Moments leave NaNs out by themselves, and their sheet counts them.
      if (!masks) return enter_in_place(reducer, steps.without_flags(), entries, count, pace);
    }
    const int64_t lanes_per_step = entries.sideways ? LanesOf<Steps>::kCount : 0;
    enter_copies(reducer, Skipping<Steps>{*this, steps, tally, lanes_per_step}, entries, count,
                 pace);
  }

  template <class Sheet>
  TENFOLD_INLINE void close(const Sheet& sheet, int lines, TallyLanes tally) const {
    if constexpr (kFamily == Family::kMoments) {
      if (!masks) count_nans(sheet.nans(), lines, tally);
    }
  }

  template <class B>
  TENFOLD_INLINE static void count_nans(B nans, int leaves, TallyLanes tally) {
    count(Skipped<B>{nans, {}}, {0, leaves * kLeaf}, tally);
  }

  template <class B>
  TENFOLD_INLINE static void count(Skipped<B> skipped, Place place, TallyLanes tally) {
    using Sums = As<double, B>;
    if (tally.tallies.kept == nullptr) return;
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
  bool masks;
  bool has_two_ends;
  Bits inversion;  // all ones if a flag that is set skips its element
  Bits top;
  Bits filler;
};

// Which reducers get this loader: those that read floats of 16 bits or more, some of them as bits.
template <class Reducer>
inline constexpr bool kReadsFloats =
    std::is_floating_point_v<typename Reducer::Input>&& Reducer::kParts == 1;
template <class T>
inline constexpr bool kReadsFloats<Range<T, true>> = sizeof(T) > 1;
template <class T, Field kEnd>
inline constexpr bool kReadsFloats<FloatEnd<T, kEnd>> = true;
template <class T>
inline constexpr bool kReadsFloats<FloatAbsMax<T>> = sizeof(T) > 1;
template <class T, class Measure>
inline constexpr bool kReadsFloats<Search<T, true, Measure>> = sizeof(T) > 1;
template <class T>
inline constexpr bool kReadsFloats<Count<T>> = sizeof(T) > 1;

}  // namespace tenfold::HWY_NAMESPACE
