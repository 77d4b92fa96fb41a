// The column kernel for rows that lie anywhere, and come from a list; see Columns::listed.

namespace tenfold::HWY_NAMESPACE {

// Goes through the list ahead of the kernel, in strips of eight vectors from each of a leaf's rows.
// Memory is quicker if a row's neighbouring lines are asked for together, and the rows one by one.
template <int64_t kStepBytes>
class Scout {
 public:
  TENFOLD_INLINE Scout(const cpu::Columns& work, int64_t vectors)
      : row_bytes_(vectors * kStepBytes), first_(work.operands[kInput].segments[0]) {
    const int64_t ahead = cpu::listed_bytes_ahead(row_bytes_);
    rows_ = work.listed + ahead / row_bytes_ * kLeaf;
    column_ = ahead % row_bytes_ & -kStripBytes;
  }

  TENFOLD_INLINE void prefetch(int64_t row) const {
    const std::byte* from = first_ + column_ + rows_[row];
    const int64_t bytes = std::min(row_bytes_ - column_, kStripBytes);
    TENFOLD_UNROLL
    for (int64_t at = 0; at < kStripBytes; at += cpu::kCacheLine) {
      if (at < bytes) __builtin_prefetch(from + at);
    }
    __builtin_prefetch(from + bytes - 1);  // a row that is not aligned has one more line
  }

  TENFOLD_INLINE void next_strip() {
    if ((column_ += kStripBytes) < row_bytes_) return;
    column_ = 0;
    rows_ += kLeaf;
  }

 private:
  static constexpr int64_t kStripBytes = kLeaf * kStepBytes;

  int64_t row_bytes_;
  const std::byte* first_;
  const int64_t* rows_;
  int64_t column_;
};

// A prefetch of a new page holds up all that follows it, until the page has been looked up. The
// fewer instructions lie between two of them, the more lookups overlap.
template <class Loader>
TENFOLD_OUT_OF_LINE void reduce_listed(const Recipe& recipe, const cpu::Columns& work,
                                       const cpu::Stack& target) {
  using Leaves = typename Loader::Down;
  constexpr int kLanes = Leaves::V::kCount;
  constexpr int64_t kLaneBytes = kStateBytes<typename Loader::Reducer>;
  const Loader loader(recipe);
  const cpu::Stack stack = target;
  const int64_t width = work.width;
  const int64_t vectors = divide_up(width, kLanes);
  const int count = static_cast<int>(std::min<int64_t>(kLeaf, work.rows));
  Scout<Leaves::kStepBytes> scout(work, vectors);
  Leaves leaves(work);
  const int64_t* listed = work.listed;
  for (int64_t leaf = stack.leaves; leaf < stack.leaves + divide_up(work.rows, kLeaf); ++leaf) {
    const Place place{stack.position_of(leaf), count};
    // In this order, the spare lanes of a segment's last vector are overwritten by the next one.
    for (int64_t segment = 0; segment < work.segment_count; ++segment, listed += kLeaf) {
      leaves.seek(work, 0, 0);
      std::copy_n(listed, kLeaf, leaves.offsets.begin());
      TallyLanes tally{stack.tallies, segment * width, width};
      std::byte* lanes = stack.bottom.data + tally.lane * kLaneBytes;
      for (int64_t left = vectors; left > 0; left -= kLeaf, scout.next_strip()) {
        const int64_t some = std::min<int64_t>(left, kLeaf);
        for (int64_t row = some; row < kLeaf; ++row) scout.prefetch(row);
#pragma GCC unroll 1
        for (int64_t row = 0; row < some; ++row) {
          scout.prefetch(row);
          push(loader.reducer, stack, lanes, leaf, loader.state(leaves, place, tally));
          leaves.next();
          lanes += kLanes * kLaneBytes;
          tally = tally.from(kLanes);
        }
      }
    }
  }
}

}  // namespace tenfold::HWY_NAMESPACE
