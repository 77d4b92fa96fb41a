// The totals of a quick batch of leaves that lie along rows, with a lane for each row. Adding
// between the shuffles of a transpose saves half of them.

namespace tenfold::HWY_NAMESPACE {

// Whether a cache line of a row is loaded at once. Otherwise a leaf or a block is.
inline constexpr bool kLoadsWholeLines = HWY_TARGET == HWY_AVX3;

#if HWY_TARGET == HWY_AVX3

// In each block, every other lane of a and then of b.
template <int kFirst>
TENFOLD_INLINE Along<float> in_blocks(Along<float> a, Along<float> b) {
  return {{_mm512_shuffle_ps(a.raw.raw, b.raw.raw, kFirst == 0 ? 0x88 : 0xDD)}};
}
template <int kFirst>
TENFOLD_INLINE Along<double> in_blocks(Along<double> a, Along<double> b) {
  const Along<double>::Tag d;
  return {kFirst == 0 ? hn::InterleaveLower(d, a.raw, b.raw)
                      : hn::InterleaveUpper(d, a.raw, b.raw)};
}

// Combines the lanes of each block in adjacent pairs. Lane i of a block gets the outcome for
// load(row + i).
template <int kRows, class Combine, class Load>
TENFOLD_INLINE auto join_within_blocks(Combine combine, const Load& load, int row) {
  if constexpr (kRows == 1) {
    auto x = load(row);
    settle(x);  // or it is loaded twice
    return x;
  } else {
    auto a = join_within_blocks<kRows / 2>(combine, load, row);
    auto b = join_within_blocks<kRows / 2>(combine, load, row + kRows / 2);
    return combine(in_blocks<0>(a, b), in_blocks<1>(a, b));
  }
}

template <class Combine, class V>
TENFOLD_INLINE V join_blocks(Combine combine, V a, V b) {
  return combine(of_blocks<0>(a, b), of_blocks<1>(a, b));
}

// Loads a vector of terms from each row.
template <class Format, class V, class Term, class List>
struct TermsAt {
  TENFOLD_INLINE auto operator()(int row) const {
    if constexpr (std::is_same_v<Format, BFloat16> && std::is_same_v<V, Along<float>>) {
      // Each half of a pair is one step from a float32, so the first addition needs no shuffle.
      auto pairs = Along<uint32_t>::load(rows[row] + offset);
      settle(pairs);
      return term(bits_as<float>(shift_left<16>(pairs))) +
             term(bits_as<float>(pairs & Along<uint32_t>::splat(0xFFFF0000)));
    } else {
      return term(load_elements<Format, V>(rows[row] + offset));
    }
  }

  Term term;
  const List& rows;
  int64_t offset;
};

// Block i has the totals of leaf i of kLeaves, for a block's worth of rows. If they take fewer than
// all the blocks, each is left in as many pieces.
template <class Format, class V, int kLeaves, class Term, class List>
TENFOLD_INLINE V totals_by_block(Term term, const List& rows, int row, int64_t offset) {
  constexpr int64_t kBytes = kLeaves * kLeaf * sizeof(typename Format::Stored);
  if constexpr (kLeaves * kLeaf == V::kCount || std::is_same_v<Format, BFloat16>) {
    return join_within_blocks<kPerBlock<typename V::Lane>>(
        Add{}, TermsAt<Format, V, Term, List>{term, rows, offset}, row);
  } else {
    V left = totals_by_block<Format, V, kLeaves / 2>(term, rows, row, offset);
    return join_blocks(
        Add{}, left, totals_by_block<Format, V, kLeaves / 2>(term, rows, row, offset + kBytes / 2));
  }
}

template <class Format, class V, class Term, class List>
TENFOLD_INLINE Four<V> totals_across(Term term, const List& rows, int64_t offset) {
  using Whole = Along<typename V::Lane>;
  constexpr int kRows = kPerBlock<typename V::Lane>;
  Array<Whole, V::kCount / kRows> x;
  TENFOLD_UNROLL
  for (int i = 0; i < x.kSize; ++i)
    x[i] = totals_by_block<Format, Whole, kQuickBatch>(term, rows, i * kRows, offset);
  // What is left is to transpose the blocks.
  const Whole even = of_blocks<0>(x[0], x[1]);
  const Whole odd = of_blocks<1>(x[0], x[1]);
  if constexpr (x.kSize == 2) {
    const Whole first = of_blocks<0>(even, odd);
    const Whole second = of_blocks<1>(even, odd);
    return {first.lower(), first.upper(), second.lower(), second.upper()};
  } else {
    const Whole more_even = of_blocks<0>(x[2], x[3]);
    const Whole more_odd = of_blocks<1>(x[2], x[3]);
    return {of_blocks<0>(even, more_even), of_blocks<0>(odd, more_odd),
            of_blocks<1>(even, more_even), of_blocks<1>(odd, more_odd)};
  }
}

// The products in float64 of the first four elements of a leaf, and of the last four.
template <class Format, class V, class List>
TENFOLD_INLINE Array<As<double, V>, 2> half_products_across(const List& rows, int64_t offset,
                                                            int row = 0) {
  if constexpr (V::kCount > kLeaf) {
    auto low = half_products_across<Format, Across<float>>(rows, offset);
    auto high = half_products_across<Format, Across<float>>(rows, offset, kLeaf);
    return {{{low[0], high[0]}, {low[1], high[1]}}};
  } else {
    const TermsAt<Format, V, Widened<double, Itself>, List> factors{{}, rows, offset};
    Array<Along<double>, 2> x;
    TENFOLD_UNROLL
    for (int i = 0; i < 2; ++i) {
      auto pairs = join_within_blocks<2>(Multiply{}, factors, row + 4 * i);
      x[i] = join_blocks(Multiply{}, pairs,
                         join_within_blocks<2>(Multiply{}, factors, row + 4 * i + 2));
    }
    return {of_blocks<0>(x[0], x[1]), of_blocks<1>(x[0], x[1])};
  }
}

#else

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

template <class Format, class V, class Term, class List>
TENFOLD_INLINE V total_across(Term term, const List& rows, int64_t offset) {
  if constexpr (std::is_same_v<Format, BFloat16> || sizeof(typename V::Lane) == 8) {
    return pairwise(Add{}, term, load_across<Format, V, 1>(rows, offset, kLeaf));
  } else {
    // The second four are more rows, or if a vector is one block, the same rows' second halves.
    constexpr int kNextRow = V::kCount == 4 ? 0 : 4;
    constexpr int kNextByte = (4 - kNextRow) * sizeof(typename Format::Stored);
    Array<V, 4> first;
    Array<V, 4> second;
    TENFOLD_UNROLL
    for (int i = 0; i < 4; ++i) {
      first[i] = term(load_elements<Format, V>(rows[i] + offset));
      second[i] = term(load_elements<Format, V>(rows[kNextRow + i] + offset + kNextByte));
    }
    V a = add_blocks(first);
    V b = add_blocks(second);
    if constexpr (V::kCount == 4) {
      return a + b;
    } else {
      const typename V::Tag d;
      return V{hn::ConcatUpperLower(d, b.raw, a.raw)} + V{hn::ConcatLowerUpper(d, b.raw, a.raw)};
    }
  }
}

template <class Format, class V, class Term, class List>
TENFOLD_INLINE Four<V> totals_across(Term term, const List& rows, int64_t offset) {
  constexpr int64_t kBytes = kLeaf * sizeof(typename Format::Stored);
  return {total_across<Format, V>(term, rows, offset),
          total_across<Format, V>(term, rows, offset + kBytes),
          total_across<Format, V>(term, rows, offset + 2 * kBytes),
          total_across<Format, V>(term, rows, offset + 3 * kBytes)};
}

// Declared but not defined: code that names it is discarded unless kLoadsWholeLines.
template <class Format, class V, class List>
Array<As<double, V>, 2> half_products_across(const List& rows, int64_t offset);

#endif

}  // namespace tenfold::HWY_NAMESPACE
