// Windows are ranges of keys around the ranks that are sought. A pass over a slice counts the keys
// in and between them, and keeps those within, or a sample if there are too many.
#pragma once

#include <atomic>
#include <cmath>

#include "cpu/select/picks.h"

namespace tenfold::cpu {

template <class Key>
struct Window {
  // Any thread may call these two.
  void add_to_gap(int64_t more) {
    if (more != 0) std::atomic_ref(gap).fetch_add(more, std::memory_order_relaxed);
  }
  void add(const Key* found, int64_t more) {
    if (more == 0) return;
    const int64_t earlier = std::atomic_ref(count).fetch_add(more, std::memory_order_relaxed);
    const int64_t end = std::min(divide_up(earlier + more, step), capacity);
    for (int64_t slot = divide_up(earlier, step); slot < end && step > 1; ++slot)
      keys[slot] = found[slot * step - earlier];
    if (step == 1 && earlier < end) std::copy_n(found, end - earlier, keys + earlier);
  }

  // The size of its sample. 0 if it has overflowed, since it then holds only the earliest keys.
  int64_t sampled() const { return count <= capacity * step ? divide_up(count, step) : 0; }

  Key low;
  Key high;
  int64_t expected;  // at most this many keys, with luck; 0 if they are all alike

  // It keeps every step-th key, in the order of arrival.
  Key* keys = nullptr;
  Key* spare = nullptr;
  int64_t capacity = 0;
  int64_t step = 1;

  int64_t count = 0;
  int64_t gap = 0;  // how many keys lie between the window before and this one
};

// The windows of one slice, in ascending order.
template <class Key>
class Windows {
 public:
  // An ordinary one and two for ties, around each rank.
  static constexpr int64_t kPerRank = 3;

  explicit Windows(Window<Key>* memory) : windows_(memory) {}

  std::span<Window<Key>> all() const { return {windows_, count_}; }
  void clear() { count_ = 0; }

  // Leaves out what the windows before it cover.
  void add(Key low, Key high, int64_t expected) {
    if (count_ > 0 && windows_[count_ - 1].high >= high) return;
    if (count_ > 0) low = std::max<Key>(low, windows_[count_ - 1].high + 1);
    if (low > high) return;
    windows_[count_++] = {.low = low, .high = high, .expected = low == high ? 0 : expected};
  }

 private:
  Window<Key>* windows_;
  size_t count_ = 0;
};

// A range of keys that holds some ranks, and a sample of them.
template <class Key>
struct Cell {
  Key low;
  Key high;
  Key* sample = nullptr;  // it is used up, with as many spare keys
  Key* spare = nullptr;
  int64_t sampled = 0;
  double each = 0;  // how many of its keys a sampled one stands for
};

// Opens windows where a cell's sample says that its ranks are.
template <class Key>
class Bracketer {
 public:
  Bracketer(Arena& arena, const KeyedInput<Key>& input, int64_t most_ranks)
      : input_(input), ranks_(arena, 4 * most_ranks), brackets_(arena.take<Bracket>(most_ranks)) {}

  // Each rank is given as a share of the cell's keys. They ascend.
  void open(const Cell<Key>& cell, std::span<const double> shares, Windows<Key>& windows) {
    const std::span<const Bracket> brackets = bracket(shares, cell.sampled);
    const auto sampled = [&](int64_t rank) {
      return std::clamp<int64_t>(rank, 0, cell.sampled - 1);
    };
    ranks_.clear();
    for (const Bracket& each : brackets) {
      for (const int64_t rank : {each.before(), each.first, each.last, each.after()})
        ranks_.want(sampled(rank));
    }
    ranks_.select(input_.select, cell.sample, cell.sampled, cell.spare);

    const auto key = [&](int64_t rank) {
      if (rank != sampled(rank)) return rank < 0 ? cell.low : cell.high;
      return std::clamp(ranks_[rank], cell.low, cell.high);
    };
    for (const Bracket& each : brackets) {
      const Key low = key(each.first);
      const Key high = key(each.last);
      // An end that is repeated well beyond the bracket gets a window of its own, which only
      // counts.
      const bool ties_low = each.before() >= 0 && key(each.before()) == low;
      const bool ties_high = each.after() < cell.sampled && key(each.after()) == high && low < high;
      const auto span = static_cast<double>(each.after() - each.before());
      if (ties_low) windows.add(low, low, 0);
      windows.add(low, ties_high ? high - 1 : high,
                  static_cast<int64_t>(cell.each * (span + 3 * std::sqrt(span))) + 1);
      if (ties_high) windows.add(high, high, 0);
    }
  }

 private:
  // Ranks in the sample. They may lie beyond its ends.
  struct Bracket {
    int64_t before() const { return first - (last - first) / 4 - 1; }
    int64_t after() const { return last + (last - first) / 4 + 1; }

    int64_t first;
    int64_t last;
  };

  std::span<const Bracket> bracket(std::span<const double> shares, int64_t sampled) const {
    size_t count = 0;
    for (const double share : shares) {
      const double middle = share * static_cast<double>(sampled);
      const double reach = input_.tuning.bracket_sigmas * (std::sqrt(middle * (1 - share)) + 1);
      Bracket next{static_cast<int64_t>(std::floor(middle - reach)),
                   static_cast<int64_t>(middle + reach)};
      if (count > 0 && next.first <= brackets_[count - 1].last) {
        Bracket& previous = brackets_[count - 1];
        // Joining every overlap would give many ranks one wide window, which would narrow nothing.
        const bool joins = next.last - previous.first <= 2 * (next.last - next.first);
        if (joins) previous.last = std::max(previous.last, next.last);
        if (next.last <= previous.last) continue;
        next.first = previous.last;
      }
      brackets_[count++] = next;
    }
    return {brackets_, count};
  }

  const KeyedInput<Key>& input_;
  Ranks<Key> ranks_;
  Bracket* brackets_;
};

// Deals runs of a slice's elements out to its windows.
template <class Key>
class Sifter {
 public:
  Sifter(Arena& arena, const KeyedInput<Key>& input, int64_t longest_run)
      : input_(input),
        inside_(arena.take<Key>(longest_run + kPadding)),
        keys_(arena.take<Key>(longest_run + kPadding)),
        spare_(arena.take<Key>(longest_run + kPadding)) {}

  // Returns the number of NaNs.
  int64_t sift(const Run& run, std::span<Window<Key>> windows) const {
    if (windows.size() <= kFew) return sift_each(input_.elements, input_.rule, run, windows).nans;
    const int64_t nans = input_.elements.to_keys(input_.rule, run, keys_);
    divide(keys_, run.count, spare_, windows);
    return nans;
  }

 private:
  // For more windows than this, halving the keys is quicker than reading all of them for each.
  static constexpr size_t kFew = 3;

  // The result's `below` is the number of keys up to the end of the last window.
  Sifted sift_each(const ElementKernels<Key>& kernels, const KeyRule& rule, const Run& run,
                   std::span<Window<Key>> windows) const {
    Sifted all{};
    for (Window<Key>& window : windows) {
      const auto [below, inside, nans] =
          kernels.sift(rule, run, window.low, window.high, window.capacity > 0 ? inside_ : nullptr);
      window.add_to_gap(below - all.below);
      window.add(inside_, inside);
      all = {.below = below + inside, .inside = 0, .nans = nans};
    }
    return all;
  }

  // Returns how many of the keys lie above all of the windows.
  int64_t divide(Key* keys, int64_t count, Key* spare, std::span<Window<Key>> windows) const {
    if (count == 0) return 0;
    if (windows.size() <= 2)
      return count - sift_each(input_.keys, {}, run_of(keys, count), windows).below;
    const size_t half = windows.size() / 2;
    const Key low = windows[half].low;
    const auto [left, right] = input_.select.partition(keys, count, low, low - 1, spare);
    windows[half].add_to_gap(divide(keys, left, spare + right, windows.first(half)));
    return divide(spare, right, keys, windows.subspan(half));
  }

  const KeyedInput<Key>& input_;
  Key* inside_;
  Key* keys_;
  Key* spare_;
};

}  // namespace tenfold::cpu
