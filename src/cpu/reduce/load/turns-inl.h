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

// `distance` is chosen for cpu::kStreams streams. Only kTurns take turns here, so it is scaled up.
template <class V>
TENFOLD_INLINE void prefetch_chunk(const std::byte* from, int64_t distance, bool in_one_stream) {
  if (in_one_stream)
    return prefetch_twice<kLeaf * sizeof(V)>(reinterpret_cast<uintptr_t>(from), distance);
  for (size_t line = 0; line < kLeaf * sizeof(V); line += cpu::kCacheLine) {
    __builtin_prefetch(from + cpu::kStreams / kTurns * distance + line);
  }
}

}  // namespace tenfold::HWY_NAMESPACE
