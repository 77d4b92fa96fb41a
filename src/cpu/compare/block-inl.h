// Compares one block of pairs. Included once per target.

namespace tenfold::HWY_NAMESPACE {

using cpu::kPairBlock;
using cpu::kPairLanes;
using cpu::kProducts;

// What a scan leaves of each pair, so that a position is looked for only when it is wanted.
struct Marks {
  using Row = std::array<double, kPairBlock>;

  TENFOLD_INLINE static Doubles get(const Row& row, int64_t i) {
    return Doubles::load(reinterpret_cast<const std::byte*>(&row[i]));
  }
  TENFOLD_INLINE static void put(Row& row, int64_t i, Doubles x) {
    x.store(reinterpret_cast<std::byte*>(&row[i]));
  }

  // These two need such a pair to exist.
  static int64_t first_equal(const Row& row, double value) {
    int64_t i = 0;
    while (in_no_lane(get(row, i) == Doubles::splat(value))) i += Doubles::kCount;
    while (row[i] != value) ++i;
    return i;
  }
  int64_t first_mismatch() const {
    int64_t i = 0;
    while (!(allowed[i] < gap[i])) ++i;
    return i;
  }

  alignas(cpu::kCacheLine) Row gap;
  alignas(cpu::kCacheLine) Row relative;  // -1 where there is none
  alignas(cpu::kCacheLine) Row allowed;   // a pair matches unless its gap is greater
};

struct Findings {
  int64_t mismatches = 0;
  int64_t flushed = 0;
  double gap = -1;
  double relative = -1;
  std::array<cpu::Scaled, kProducts> sums;
  std::array<double, 3> largest{};  // of the finite pairs' gaps, a and b; only a careful scan knows
  bool is_unusual = false;          // a plain scan will not do
};

TENFOLD_INLINE double greatest_lane(Doubles x) {
  return hn::GetLane(hn::MaxOfLanes(Doubles::Tag(), x.raw));
}

TENFOLD_INLINE int64_t total_of_lanes(Along<int64_t> x) {
  return hn::GetLane(hn::SumOfLanes(Along<int64_t>::Tag(), x.raw));
}

// Vectors that are narrower than kPairLanes go over a block several times, for some lanes each.
struct LaneSums {
  TENFOLD_INLINE void keep(int64_t lane, const Array<Doubles, kProducts>& sums) {
    TENFOLD_UNROLL
    for (int i = 0; i < kProducts; ++i)
      sums[i].store(reinterpret_cast<std::byte*>(&lanes[i][lane]));
  }

  TENFOLD_INLINE double total(int product) const {
    const auto& x = lanes[product];
    return ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]));
  }

  std::array<std::array<double, kPairLanes>, kProducts> lanes;
};

inline bool is_in_range(double squares) { return squares > 0x1p-900 && squares < 0x1p900; }

template <DType kA, DType kB>
class PairBlock : Arithmetic<kA, kB> {
  using Math = Arithmetic<kA, kB>;
  using Math::kLeavesRange;

 public:
  // The last few pairs are read from a copy, padded with zeros, which match and add nothing.
  TENFOLD_INLINE PairBlock(const std::byte* a, const std::byte* b, int64_t count)
      : a_(a), b_(b), whole_(count / kPairLanes * kPairLanes), count_(round_up(count, kPairLanes)) {
    if (count == whole_) return;
    last_a_ = {};
    last_b_ = {};
    std::memcpy(last_a_.data(), a + whole_ * size_of(kA), (count - whole_) * size_of(kA));
    std::memcpy(last_b_.data(), b + whole_ * size_of(kB), (count - whole_) * size_of(kB));
  }

  // A plain scan assumes that all is finite and in range, and finds out from its sums if not.
  template <bool kCareful>
  TENFOLD_OUT_OF_LINE Findings scan(const cpu::Tolerance tolerance, Marks& __restrict marks) const {
    const Doubles zero = Doubles::splat(0);
    const Doubles none = Doubles::splat(-1);
    const Doubles rtol = Doubles::splat(tolerance.relative);
    const Doubles atol = Doubles::splat(tolerance.absolute);
    const Doubles for_two_nans = tolerance.equal_nan ? zero : none;
    const Doubles infinity = Doubles::splat(kInfinity);
    Doubles most_gap = none;
    Doubles most_relative = none;
    Doubles all_finite = zero == zero;
    Array<Doubles, 3> largest{zero, zero, zero};
    auto mismatches = Along<int64_t>::splat(0);
    auto flushed = mismatches;
    LaneSums totals;
    int64_t fetched = 0;
    for (int64_t lane = 0; lane < kPairLanes; lane += Doubles::kCount) {
      Array<Doubles, kProducts> sums{zero, zero, zero, zero};
      for (int64_t i = 0; i < count_; i += kPairLanes, fetched += Doubles::kCount) {
        prefetch<kA>(a_, fetched);
        prefetch<kB>(b_, fetched);
        auto [a, b] = load(i, lane);
        Numbers difference = Math::minus(a, b);
        const Doubles b_is_zero = Math::is_zero(b);
        const Doubles size = Math::magnitude(b);
        Doubles gap = Math::magnitude(difference);
        Doubles relative = select(b_is_zero, none, gap / size);
        Doubles allowed = atol + rtol * size;
        flushed = count_in(unless(b_is_zero, Math::is_zero(a)), flushed);
        if constexpr (kCareful) {
          const Doubles b_is_finite = Math::is_finite(b);
          const Doubles is_finite = both(Math::is_finite(a), b_is_finite);
          if constexpr (kLeavesRange) {
            const Doubles overflows = both(is_finite, greater(gap, size) == infinity);
            if (!in_no_lane(overflows)) [[unlikely]] {
              const Doubles quarter = Doubles::splat(0.25);
              const Doubles less = Math::magnitude(Math::times(b, quarter));
              const Numbers closer = Math::minus(Math::times(a, quarter), Math::times(b, quarter));
              relative =
                  select(unless(b_is_zero, overflows), Math::magnitude(closer) / less, relative);
              allowed = select(overflows, atol + rtol * less / quarter, allowed);
            }
            allowed = lesser(allowed, Doubles::splat(std::numeric_limits<double>::max()));
            largest[0] = greater(largest[0], if_else_zero(is_finite, gap));
          }
          const Doubles two_nans = both(Math::has_nan(a), Math::has_nan(b));
          gap = select(is_finite, gap, unless(either(two_nans, Math::equals(a, b)), infinity));
          relative =
              select(is_finite, relative, select(unless(b_is_zero, b_is_finite), infinity, none));
          allowed = select(is_finite, allowed, if_else_zero(two_nans, for_two_nans));
          all_finite = both(all_finite, is_finite);
          a = Math::zero_unless(is_finite, a);
          b = Math::zero_unless(is_finite, b);
          difference = Math::zero_unless(is_finite, difference);
          if constexpr (kLeavesRange) {
            largest[1] = greater(largest[1], Math::larger_part(a));
            largest[2] = greater(largest[2], Math::larger_part(b));
          }
        }
        add_products(sums, difference, a, b);
        mismatches = count_in(allowed < gap, mismatches);
        most_gap = greater(most_gap, gap);
        most_relative = greater(most_relative, relative);
        Marks::put(marks.gap, i + lane, gap);
        Marks::put(marks.relative, i + lane, relative);
        Marks::put(marks.allowed, i + lane, allowed);
      }
      totals.keep(lane, sums);
    }

    Findings found{.mismatches = total_of_lanes(mismatches),
                   .flushed = total_of_lanes(flushed),
                   .gap = greatest_lane(most_gap),
                   .relative = greatest_lane(most_relative),
                   .sums = {}};
    for (int i = 0; i < kProducts; ++i) found.sums[i].value = totals.total(i);
    const auto [gaps, of_a, of_b, cross] = found.sums;
    found.is_unusual = !in_all_lanes(all_finite) || !(of_a.value + of_b.value < kInfinity);
    if constexpr (kLeavesRange) {
      found.is_unusual |= !is_in_range(of_a.value) || !is_in_range(of_b.value) ||
                          !(is_in_range(gaps.value) || found.gap == 0);
      for (int i = 0; i < 3 && kCareful; ++i) found.largest[i] = greatest_lane(largest[i]);
    }
    return found;
  }

  // Redoes the sums of a careful scan if any has left the range, with each operand scaled.
  TENFOLD_OUT_OF_LINE void mend_sums(Findings& found) const {
    std::array<int, 3> exponents{};
    bool is_spoilt = false;
    for (int i = 0; i < 3; ++i) {
      if (found.largest[i] == 0) continue;
      is_spoilt |= !is_in_range(found.sums[i].value);
      exponents[i] = std::clamp(std::ilogb(found.largest[i]), -1000, 1000);
    }
    if (!is_spoilt) return;
    const Doubles zero = Doubles::splat(0);
    const double first = found.largest[0] == kInfinity ? 0.25 : 1;
    const Doubles before = Doubles::splat(first);
    const Doubles after = Doubles::splat(std::ldexp(1 / first, -exponents[0]));
    const Doubles for_a = Doubles::splat(std::ldexp(1.0, -exponents[1]));
    const Doubles for_b = Doubles::splat(std::ldexp(1.0, -exponents[2]));
    LaneSums totals;
    for (int64_t lane = 0; lane < kPairLanes; lane += Doubles::kCount) {
      Array<Doubles, kProducts> sums{zero, zero, zero, zero};
      for (int64_t i = 0; i < count_; i += kPairLanes) {
        auto [a, b] = load(i, lane);
        const Doubles is_finite = both(Math::is_finite(a), Math::is_finite(b));
        a = Math::zero_unless(is_finite, a);
        b = Math::zero_unless(is_finite, b);
        const Numbers difference = Math::minus(Math::times(a, before), Math::times(b, before));
        add_products(sums, Math::times(difference, after), Math::times(a, for_a),
                     Math::times(b, for_b));
      }
      totals.keep(lane, sums);
    }
    for (int i = 0; i < 3; ++i) found.sums[i] = {totals.total(i), 2 * exponents[i]};
    found.sums[cpu::kCrossProducts] = {totals.total(cpu::kCrossProducts),
                                       exponents[1] + exponents[2]};
  }

 private:
  struct Pair {
    Numbers a;
    Numbers b;
  };

  TENFOLD_INLINE Pair load(int64_t i, int64_t lane) const {
    const std::byte* a = i < whole_ ? a_ + i * size_of(kA) : last_a_.data();
    const std::byte* b = i < whole_ ? b_ + i * size_of(kB) : last_b_.data();
    return {load_numbers<kA>(a + lane * size_of(kA)), load_numbers<kB>(b + lane * size_of(kB))};
  }

  template <DType kDType>
  TENFOLD_INLINE static void prefetch(const std::byte* block, int64_t i) {
    constexpr int64_t kAhead = 2 * cpu::kPageBytes;
    const uintptr_t at = reinterpret_cast<uintptr_t>(block) + i * size_of(kDType) + kAhead;
    for (int line = 0; line < Doubles::kCount * size_of(kDType); line += cpu::kCacheLine)
      __builtin_prefetch(reinterpret_cast<const void*>(at + line));
  }

  TENFOLD_INLINE static void add_products(Array<Doubles, kProducts>& sums, Numbers difference,
                                          Numbers a, Numbers b) {
    sums[cpu::kGapSquares] = Math::dot(difference, difference) + sums[cpu::kGapSquares];
    sums[cpu::kSquaresOfA] = Math::dot_plus(a, a, sums[cpu::kSquaresOfA]);
    sums[cpu::kSquaresOfB] = Math::dot_plus(b, b, sums[cpu::kSquaresOfB]);
    sums[cpu::kCrossProducts] = Math::dot_plus(a, b, sums[cpu::kCrossProducts]);
  }

  const std::byte* a_;
  const std::byte* b_;
  int64_t whole_;
  int64_t count_;
  std::array<std::byte, kPairLanes * size_of(kA)> last_a_;
  std::array<std::byte, kPairLanes * size_of(kB)> last_b_;
};

// Clears the differences of the pairs that match, so that the greatest are of mismatches alone.
inline void strike_matches(Marks& marks, int64_t count, Findings& found) {
  const Doubles none = Doubles::splat(-1);
  Doubles most_gap = none;
  Doubles most_relative = none;
  for (int64_t i = 0; i < count && found.mismatches > 0; i += Doubles::kCount) {
    const Doubles fails = Marks::get(marks.allowed, i) < Marks::get(marks.gap, i);
    const Doubles gap = select(fails, Marks::get(marks.gap, i), none);
    const Doubles relative = select(fails, Marks::get(marks.relative, i), none);
    Marks::put(marks.gap, i, gap);
    Marks::put(marks.relative, i, relative);
    most_gap = greater(most_gap, gap);
    most_relative = greater(most_relative, relative);
  }
  found.gap = greatest_lane(most_gap);
  found.relative = greatest_lane(most_relative);
}

inline void take_findings(Findings& found, Marks& marks, int64_t position, int64_t count,
                          bool ranks_mismatches, cpu::Differences& tally) {
  if (tally.mismatches == 0 && found.mismatches > 0)
    tally.first_mismatch = position + marks.first_mismatch();
  tally.mismatches += found.mismatches;
  tally.flushed += found.flushed;
  for (int i = 0; i < kProducts; ++i) tally.sums[i].add(found.sums[i]);
  if (ranks_mismatches) strike_matches(marks, count, found);
  if (found.gap > tally.absolute.value)
    tally.absolute = {found.gap, position + Marks::first_equal(marks.gap, found.gap)};
  if (found.relative > tally.relative.value)
    tally.relative = {found.relative,
                      position + Marks::first_equal(marks.relative, found.relative)};
}

template <DType kA, DType kB>
void compare_run(const cpu::Tolerance& tolerance, cpu::PairRun run, cpu::Differences& tally,
                 int& wariness) {
  constexpr int kWaryBlocks = 8;  // where one block was unusual, the next few are likely to be
  using Math = Arithmetic<kA, kB>;
  Marks marks;
  for (int64_t done = 0; done < run.count; done += kPairBlock) {
    const int64_t count = std::min(kPairBlock, run.count - done);
    const PairBlock<kA, kB> block(run.a + done * size_of(kA), run.b + done * size_of(kB), count);
    Findings found;
    if (wariness == 0) found = block.template scan<false>(tolerance, marks);
    if constexpr (!Math::kAllFinite) {
      if (wariness > 0 || found.is_unusual) {
        found = block.template scan<true>(tolerance, marks);
        wariness = found.is_unusual ? kWaryBlocks : std::max(wariness - 1, 0);
        if constexpr (Math::kLeavesRange) {
          if (found.is_unusual) block.mend_sums(found);
        }
      }
    }
    take_findings(found, marks, run.position + done, count, tolerance.ranks_mismatches, tally);
  }
}

}  // namespace tenfold::HWY_NAMESPACE
