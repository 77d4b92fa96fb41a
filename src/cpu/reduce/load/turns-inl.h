// Rows in memory take turns, since one stream cannot keep it busy.

namespace tenfold::HWY_NAMESPACE {

// The kernels that run along a row take a chunk of eight vectors in each turn. With turns so long,
// few streams that look far ahead do best.
inline constexpr int64_t kTurns = cpu::kStreams / 2;

// The rows that take turns with each other. A list has a row from each stream, and then the next of
// each. Rounds follow the same few streams to their ends before they take up others.
class Round {
 public:
  explicit Round(const cpu::Rows& work)
      : count_(work.count),
        repeats_(work.repeats),
        streams_(work.in_one_stream ? 1 : cpu::kStreams) {}

  int64_t rows() const { return std::min({kTurns, streams_, count_ - row}); }
  bool exists() const { return row < count_; }
  int64_t lane() const { return repeat * count_ + row; }

  void advance() {
    if ((row += streams_) < count_) return;
    row &= streams_ - 1;
    if (++repeat < repeats_) return;
    repeat = 0;
    row = row + kTurns < streams_ ? row + kTurns : count_;
  }

  int64_t row_at(int64_t turn) const { return rows() == kTurns ? cpu::stream_in_turn(turn) : turn; }

  int64_t row = 0;
  int64_t repeat = 0;

 private:
  int64_t count_;
  int64_t repeats_;
  int64_t streams_;
};

// For the only stream of a Zen 5; see is_zen5.
template <int64_t kBytes>
TENFOLD_INLINE void prefetch_twice(uintptr_t position, int64_t distance) {
  TENFOLD_UNROLL
  for (uintptr_t line = 0; line < kBytes; line += cpu::kCacheLine) {
    __builtin_prefetch(reinterpret_cast<const void*>(position + distance + line));
    __builtin_prefetch(reinterpret_cast<const void*>(position + distance + cpu::kPageBytes + line));
  }
}

// For streams that take turns, `distance` would suit all of cpu::kStreams at once.
template <class V>
TENFOLD_INLINE void prefetch_chunk(const std::byte* from, int64_t distance, bool in_one_stream) {
  if (in_one_stream)
    return prefetch_twice<kLeaf * sizeof(V)>(reinterpret_cast<uintptr_t>(from), distance);
  for (size_t line = 0; line < kLeaf * sizeof(V); line += cpu::kCacheLine) {
    __builtin_prefetch(from + cpu::kStreams / kTurns * distance + line);
  }
}

// For rows that lie back to back, of which kBytes from `position` are about to be read. They make a
// single stream, which cannot keep most processors' memory busy. So while a kernel passes through
// one window of memory, it fetches the next window as four streams.
template <int64_t kBytes>
TENFOLD_INLINE void prefetch_stream(uintptr_t position) {
  if (cpu::is_zen5) return prefetch_twice<kBytes>(position, 4 * cpu::kPageBytes);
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
