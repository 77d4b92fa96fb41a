// The best k of the keys that are offered to it. Of equal keys, the earlier ones win.
#pragma once

#include <array>
#include <numeric>

#include "cpu/select/reader.h"

namespace tenfold::cpu {

// Keys with their positions.
template <class Key>
struct Entries {
  Entries(Arena& arena, int64_t most)
      : keys(arena.take<Key>(most + kPadding)), positions(arena.take<int64_t>(most + kPadding)) {}

  void copy(int64_t to, const Entries& from, int64_t at) const {
    keys[to] = from.keys[at];
    positions[to] = from.positions[at];
  }

  Key* keys;
  int64_t* positions;
};

// What the candidates of one thread share.
template <class Key>
struct Contest {
  Contest(Arena& arena, const KeyedInput<Key>& keyed, int64_t wanted)
      : input(keyed),
        k(wanted),
        // With less room, the candidates would have to be cut back too often.
        capacity(std::min(std::max<int64_t>(4 * k, 1024), input.plan.length) + kPadding),
        spare(arena, capacity) {}

  const KeyedInput<Key>& input;
  int64_t k;
  int64_t capacity;
  Entries<Key> spare;
};

// It keeps those above a threshold, in their order. When it is full it cuts them back to the best
// k, and the last of those is the new threshold.
template <class Key>
class Best {
 public:
  Best(Arena& arena, const Contest<Key>& contest) : entries_(arena, contest.capacity) {}

  void reset(Key threshold) {
    threshold_ = threshold;
    count_ = 0;
  }

  // Only keys above it can still be among the best.
  Key threshold() const { return threshold_; }
  void raise_threshold(Key threshold) { threshold_ = std::max(threshold_, threshold); }

  int64_t count() const { return count_; }
  const Entries<Key>& entries() const { return entries_; }

  // The run comes after all that were offered before it, and begins at position `first`.
  void offer(const Contest<Key>& contest, const ElementKernels<Key>& kernels, const KeyRule& rule,
             int bytes, Run run, int64_t first) {
    for (int64_t left = run.count; left > 0; left -= run.count) {
      if (contest.capacity - count_ < std::min(left, (contest.capacity - contest.k) / 4))
        cut(contest);
      run.count = std::min(left, contest.capacity - count_);
      count_ += kernels.collect(rule, run, threshold_, first, entries_.keys + count_,
                                entries_.positions + count_);
      run.data += run.count * bytes;
      first += run.count;
    }
  }

  // The same for the candidates of a later part of the row.
  void offer(const Contest<Key>& contest, const Best& later) {
    for (int64_t i = 0; i < later.count_; ++i) {
      if (count_ == contest.capacity) cut(contest);
      entries_.copy(count_, later.entries_, i);
      count_ += later.entries_.keys[i] > threshold_ ? 1 : 0;
    }
  }

  // Leaves at most k. Returns the least of them if there are k, and else the threshold.
  Key cut(const Contest<Key>& contest) {
    if (count_ < contest.k) return threshold_;
    const auto& [keys, slots] = contest.spare;
    const int64_t rank = count_ - contest.k;
    Key least;
    std::copy_n(entries_.keys, count_, keys);
    contest.input.select.select(keys, count_, reinterpret_cast<Key*>(slots), {&rank, 1}, &least);
    const int64_t left =
        contest.input.keys.collect({}, run_of(entries_.keys, count_), least - 1, 0, keys, slots);
    int64_t ties = contest.k;  // that may stay
    if (left > contest.k)
      ties -= left - contest.input.keys.sift({}, run_of(keys, left), least, least, nullptr).inside;
    count_ = 0;
    for (int64_t i = 0; count_ < contest.k; ++i) {
      entries_.keys[count_] = keys[i];
      entries_.positions[count_] = entries_.positions[slots[i]];
      count_ += keys[i] != least || ties-- > 0 ? 1 : 0;
    }
    raise_threshold(least);
    return least;
  }

  // Puts the best first. Nothing can be offered afterwards.
  const Entries<Key>& sort(const Contest<Key>& contest);

 private:
  Entries<Key> entries_;
  Key threshold_ = 0;
  int64_t count_ = 0;
};

template <class Key>
const Entries<Key>& Best<Key>::sort(const Contest<Key>& contest) {
  if (count_ > contest.k) cut(contest);
  const Entries<Key>* from = &entries_;
  const Entries<Key>* to = &contest.spare;
  if (count_ <= kMostRankedByCounting) {
    std::array<Key, kMostRankedByCounting + kPadding> places;
    contest.input.select.rank_by_counting(from->keys, count_, places.data());
    for (int64_t i = 0; i < count_; ++i) to->copy(places[i], *from, i);
    return *to;
  }

  // A radix sort of each key's distance from the greatest. It is stable, which settles the ties.
  using Distance = std::make_unsigned_t<Key>;
  const auto [least, greatest] = std::ranges::minmax(std::span(from->keys, count_));
  const auto distance = [end = static_cast<Distance>(greatest)](Key key) {
    return end - static_cast<Distance>(key);
  };
  for (int shift = 0; shift < static_cast<int>(std::bit_width(distance(least))); shift += 8) {
    const auto digit = [&](int64_t i) { return distance(from->keys[i]) >> shift & 0xFF; };
    std::array<int64_t, 256> starts{};
    for (int64_t i = 0; i < count_; ++i) ++starts[digit(i)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), int64_t{0});
    for (int64_t i = 0; i < count_; ++i) to->copy(starts[digit(i)]++, *from, i);
    std::swap(from, to);
  }
  return *from;
}

}  // namespace tenfold::cpu
